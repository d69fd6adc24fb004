#pragma once

// What the kernels share. Each is a struct with its block's size, its shared memory's
// size, and `run(arguments, thread)`. They reach the machine only through `thread`, so the same source runs on a GPU
// (gpu_thread.h) and in the tests' harness:
//
//     index(), block()                     of the thread in its block, and of the block in the grid
//     barrier()                            of the block
//     read<T>(present, data, run, index)   global memory at data + run + index, or zero; T is float or Quad
//     write(present, data, run, index, T)
//     get(address), put(address, value)    global memory, of any type
//     load<T>(index), store(index, T)      shared memory, indexed in floats

#include <bit>
#include <cstdint>

#ifdef __CUDACC__
#define STAGECRAFT_DEVICE __device__ __forceinline__
#define STAGECRAFT_UNROLL _Pragma("unroll")
#else
#define STAGECRAFT_DEVICE inline
#define STAGECRAFT_UNROLL
#endif

namespace stagecraft::kernels::cuda {

inline constexpr int kWarp = 32;

struct Dimensions {
  int x = 1, y = 1, z = 1;
};

/// Four neighbouring floats, moved by one instruction.
struct alignas(16) Quad {
  float at[4];
};

/// Divides numbers below 2^31 by a multiplication and a shift, since a GPU has no instruction for it.
struct Divider {
  Divider() = default;
  explicit Divider(int by) : divisor(by), shift(std::bit_width(static_cast<unsigned>(by - 1))) {
    magic = static_cast<std::uint32_t>((((std::uint64_t{1} << shift) - by) << 32) / by + 1);
  }

  STAGECRAFT_DEVICE int quotient(int n) const {
    const auto bits = static_cast<std::uint32_t>(n);
    return static_cast<int>((static_cast<std::uint32_t>(std::uint64_t{bits} * magic >> 32) + bits) >> shift);
  }

  int divisor = 1;
  int shift = 0;
  std::uint32_t magic = 1;
};

struct Place {
  int sample, row, column;
};

/// Lines up the points of some images, sample by sample and row by row.
struct Lattice {
  STAGECRAFT_DEVICE Place operator[](int point) const {
    const int line = columns.quotient(point), sample = rows.quotient(line);
    return {sample, line - sample * rows.divisor, point - line * columns.divisor};
  }

  Divider rows, columns;
  int points = 0;
};

STAGECRAFT_DEVICE bool within(int index, int size) {
  return static_cast<unsigned>(index) < static_cast<unsigned>(size);
}

/// Runs of channels in global memory, moved by quads where the address and the channel count allow it.
template <class Float>
struct Channels {
  /// Zeros past the run's end, or if the run is not `present`.
  template <class Thread>
  STAGECRAFT_DEVICE Quad read(Thread& thread, int run, int channel, bool present) const {
    if (aligned) return thread.template read<Quad>(present && channel < count, data, run + channel, 0);
    Quad quad;
    STAGECRAFT_UNROLL
    for (int i = 0; i < 4; ++i) {
      quad.at[i] = thread.template read<float>(present && channel + i < count, data, run + channel, i);
    }
    return quad;
  }

  template <class Thread>
  STAGECRAFT_DEVICE void write(Thread& thread, int run, int channel, Quad quad, bool add) const {
    if (add) {
      const Quad before = read(thread, run, channel, true);
      STAGECRAFT_UNROLL
      for (int i = 0; i < 4; ++i) quad.at[i] += before.at[i];
    }
    if (aligned) return thread.write(channel < count, data, run + channel, 0, quad);
    STAGECRAFT_UNROLL
    for (int i = 0; i < 4; ++i) thread.write(channel + i < count, data, run + channel, i, quad.at[i]);
  }

  Float* data = nullptr;
  int count = 0;
  bool aligned = false;
};

template <class Float>
Channels<Float> channels_at(Float* data, int count) {
  return {data, count, count % 4 == 0 && reinterpret_cast<std::uintptr_t>(data) % sizeof(Quad) == 0};
}

/// Where a kernel's sums go. If they are split among blocks, each split has a whole result of its own in the workspace.
struct Destination {
  Channels<float> channels;
  int floats = 0;  ///< of one split
  int splits = 1;
  bool add = false;
};

}  // namespace stagecraft::kernels::cuda
