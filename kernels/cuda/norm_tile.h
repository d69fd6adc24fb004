#pragma once

// How BatchNorm's kernels share a tensor among their threads. A word is 16 bytes of a row: 4 floats or 8 bfloat16s.
//
//                 block x = 0     block x = 1
//     part 0    [ t0 t1 t2 t3 ] [ t0 t1 t2 t3 ]    A thread keeps to one column of words, so the numbers of its
//               [ t4 t5 t6 t7 ] [ t4 t5 t6 t7 ]    channels stay in registers.
//               [ t0 t1 t2 t3 ] [ t0 t1 t2 t3 ]
//     part 1    [ t0 t1 t2 t3 ] ...

#include <cmath>
#include <cstring>

#include "kernels/batch_norm.h"
#include "kernels/cuda/thread.h"
#include "kernels/functions.h"

#ifdef __CUDACC__
#include <cuda_bf16.h>
#endif

namespace stagecraft::kernels::cuda {

inline constexpr int kNormThreads = 256;

struct NormTiles {
  STAGECRAFT_DEVICE int rows_of(int part) const { return part + 1 < parts ? part_rows : rows - part * part_rows; }

  int rows = 0;
  int channels = 0;
  int words = 0;      ///< of a row
  int word_bits = 0;  ///< a block is 2 to the power of this many words wide
  int parts = 1;      ///< blocks along the rows
  int part_rows = 0;  ///< of each but the last
};

/// The bits of the nearest bfloat16.
STAGECRAFT_DEVICE std::uint32_t bf16_bits(float value) {
#ifdef __CUDA_ARCH__
  return __bfloat16_as_ushort(__float2bfloat16_rn(value));
#else
  const auto bits = with_bits_of<std::uint32_t>(value);
  return std::isnan(value) ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
#endif
}

/// A float for each channel of a word.
template <bool kBf16>
struct Lanes {
  static constexpr int kCount = kBf16 ? 8 : 4;

  STAGECRAFT_DEVICE static Lanes of(const Quad& word) {
    Lanes lanes;
    STAGECRAFT_UNROLL
    for (int i = 0; i < 4; ++i) {
      if constexpr (kBf16) {
        const auto pair = with_bits_of<std::uint32_t>(word.at[i]);
        lanes.at[2 * i] = with_bits_of<float>(pair << 16);
        lanes.at[2 * i + 1] = with_bits_of<float>(pair & 0xFFFF0000);
      } else {
        lanes.at[i] = word.at[i];
      }
    }
    return lanes;
  }

  STAGECRAFT_DEVICE Quad word() const {
    Quad word;
    STAGECRAFT_UNROLL
    for (int i = 0; i < 4; ++i) {
      if constexpr (kBf16) {
        word.at[i] = with_bits_of<float>(bf16_bits(at[2 * i]) | bf16_bits(at[2 * i + 1]) << 16);
      } else {
        word.at[i] = at[i];
      }
    }
    return word;
  }

  /// As a tensor would hold it.
  STAGECRAFT_DEVICE static float rounded(float value) {
    return kBf16 ? with_bits_of<float>(bf16_bits(value) << 16) : value;
  }

  float at[kCount];
};

/// One thread's share of the tensors.
template <bool kBf16, class Thread>
struct NormColumn {
  using Values = Lanes<kBf16>;
  static constexpr int kLanes = Values::kCount;
  /// The shared memory that `sum_down` needs for each sum.
  static constexpr int kPlane = kNormThreads * kLanes;

  STAGECRAFT_DEVICE NormColumn(const NormTiles& tiles, Thread& thread)
      : tiles(tiles),
        thread(thread),
        word((thread.block().x << tiles.word_bits) + (thread.index() & ((1 << tiles.word_bits) - 1))),
        down(kNormThreads >> tiles.word_bits),
        top(thread.block().y * tiles.part_rows),
        first(top + (thread.index() >> tiles.word_bits)),
        end(word < tiles.words ? top + tiles.rows_of(thread.block().y) : 0) {}

  /// Zeros past the end, and for a null tensor.
  STAGECRAFT_DEVICE Quad read(const void* tensor, int row) const {
    return thread.template read<Quad>(tensor != nullptr && row < end, static_cast<const float*>(tensor), 0,
                                      4 * (row * tiles.words + word));
  }

  STAGECRAFT_DEVICE void write(void* tensor, int row, const Values& values) const {
    thread.write(tensor != nullptr && row < end, static_cast<float*>(tensor), 0, 4 * (row * tiles.words + word),
                 values.word());
  }

  /// Of an array with a float for each channel.
  STAGECRAFT_DEVICE Values per_channel(const float* array, float if_null = 0) const {
    Values values;
    STAGECRAFT_UNROLL
    for (int i = 0; i < kLanes; i += 4) {
      const Quad quad = thread.template read<Quad>(array != nullptr && end > 0, array, 0, kLanes * word + i);
      STAGECRAFT_UNROLL
      for (int j = 0; j < 4; ++j) values.at[i + j] = array != nullptr ? quad.at[j] : if_null;
    }
    return values;
  }

  /// Where its last round of `count` rows starts. A second pass goes up from there, since the cache still has what the
  /// first read last.
  STAGECRAFT_DEVICE int last_round(int count) const {
    return first + (tiles.rows_of(thread.block().y) - 1) / (count * down) * (count * down);
  }

  STAGECRAFT_DEVICE void share(int plane, const Values& values) const {
    STAGECRAFT_UNROLL
    for (int i = 0; i < kLanes; i += 4) {
      thread.store(plane * kPlane + thread.index() * kLanes + i,
                   Quad{{values.at[i], values.at[i + 1], values.at[i + 2], values.at[i + 3]}});
    }
  }

  // Once the block has shared its values, each of its first threads takes one channel.
  STAGECRAFT_DEVICE int width() const { return kLanes << tiles.word_bits; }
  STAGECRAFT_DEVICE int channel() const { return thread.block().x * width() + thread.index(); }
  STAGECRAFT_DEVICE bool has_channel() const { return thread.index() < width() && channel() < tiles.channels; }

  STAGECRAFT_DEVICE float sum_down(int plane) const {
    float sum = 0;
    for (int i = thread.index(); i < kPlane; i += width()) sum += thread.template load<float>(plane * kPlane + i);
    return sum;
  }

  /// The workspace is [part][2][channel].
  STAGECRAFT_DEVICE void write_part(float* workspace, float one, float other) const {
    thread.write(true, workspace, 2 * thread.block().y * tiles.channels, channel(), one);
    thread.write(true, workspace, (2 * thread.block().y + 1) * tiles.channels, channel(), other);
  }

  const NormTiles& tiles;
  Thread& thread;
  int word;
  int down;        ///< from one of its rows to the next
  int top;         ///< the block's first row
  int first, end;  ///< of its rows
};

/// Adds up the workspace's parts in a fixed order. A block has a few channels, and teams of threads share the parts.
struct PartSums {
  static constexpr int kChannels = 8, kTeams = kNormThreads / kChannels, kSharedFloats = 2 * kNormThreads;

  template <class Thread>
  STAGECRAFT_DEVICE static int channel_of(const Thread& thread) {
    return thread.block().x * kChannels + thread.index() % kChannels;
  }

  /// `add(part, one, other)` adds a part to this. Returns whether the thread is the one with its channel's totals.
  template <class Thread, class Add>
  STAGECRAFT_DEVICE bool gather(const NormTiles& tiles, const float* workspace, Thread& thread, const Add& add) {
    constexpr int kAtOnce = 9;
    const int channel = channel_of(thread);
    for (int start = thread.index() / kChannels; start < tiles.parts; start += kAtOnce * kTeams) {
      float ones[kAtOnce], others[kAtOnce];
      STAGECRAFT_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        const int part = start + i * kTeams;
        const bool present = part < tiles.parts && channel < tiles.channels;
        ones[i] = thread.template read<float>(present, workspace, 0, 2 * part * tiles.channels + channel);
        others[i] = thread.template read<float>(present, workspace, 0, (2 * part + 1) * tiles.channels + channel);
      }
      STAGECRAFT_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        if (start + i * kTeams < tiles.parts) add(start + i * kTeams, ones[i], others[i]);
      }
    }
    thread.store(thread.index(), one);
    thread.store(kNormThreads + thread.index(), other);
    thread.barrier();
    if (thread.index() >= kChannels || channel >= tiles.channels) return false;
    for (int i = thread.index() + kChannels; i < kNormThreads; i += kChannels) {
      one += thread.template load<float>(i);
      other += thread.template load<float>(kNormThreads + i);
    }
    return true;
  }

  float one = 0, other = 0;
};

}  // namespace stagecraft::kernels::cuda
