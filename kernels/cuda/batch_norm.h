#pragma once

// Each pass of a fused BatchNorm is three kernels: blocks sum their part of the rows, a small kernel adds the parts up,
// and the blocks go over their rows again. No block waits for another, so they run beside NCCL and other streams, and
// without atomic additions the results repeat.

#include <algorithm>

#include "kernels/cuda/norm_tile.h"

namespace stagecraft::kernels::cuda {

template <class Pass>
struct NormArguments {
  Pass pass;
  NormTiles tiles;
  float* workspace = nullptr;
};

template <class Pass, int kShared>
struct NormKernel {
  using Arguments = NormArguments<Pass>;
  static constexpr int kThreads = kNormThreads, kResident = 2, kSharedFloats = kShared;
};

/// The rows that a thread asks for before it waits for the first.
inline constexpr int kForwardRows = 6, kBackwardRows = 4;

STAGECRAFT_DEVICE float inverse_deviation(const BatchNorm& norm, float variance) {
  return 1 / sqrtf(variance + static_cast<float>(norm.epsilon));
}

/// The BatchNorm of one word's channels. The backward pass repeats it bit for bit, to tell what the clamp let through.
template <bool kBf16>
struct Normaliser {
  template <class Column>
  STAGECRAFT_DEVICE Normaliser(const BatchNorm& norm, const Column& column)
      : mean(column.per_channel(norm.mean)),
        scale(column.per_channel(norm.weight, 1)),
        shift(column.per_channel(norm.bias)) {
    const Lanes<kBf16> variance = column.per_channel(norm.variance);
    STAGECRAFT_UNROLL
    for (int c = 0; c < Lanes<kBf16>::kCount; ++c) scale.at[c] *= inverse_deviation(norm, variance.at[c]);
  }

  STAGECRAFT_DEVICE float operator()(int lane, float input) const {
    return Lanes<kBf16>::rounded(fmaf(input - mean.at[lane], scale.at[lane], shift.at[lane]));
  }

  Lanes<kBf16> mean, scale, shift;
};

STAGECRAFT_DEVICE bool is_clamped(const BatchNorm& norm, float value) {
  return value <= norm.low || value >= norm.high;
}

/// Each part's mean, and its sum of squares about that.
template <bool kBf16>
struct MomentsKernel : NormKernel<NormForward, 3 * kNormThreads * Lanes<kBf16>::kCount> {
  template <class Thread>
  STAGECRAFT_DEVICE static void run(const NormArguments<NormForward>& a, Thread& thread) {
    using Values = Lanes<kBf16>;
    const NormColumn<kBf16, Thread> column(a.tiles, thread);
    // Squares are taken about a row close by, so that a mean far from 0 does not drown the variance.
    const Values near = Values::of(column.read(a.pass.norm.input, column.top));
    Values sum{}, squares{};
    for (int row = column.first; row < column.end; row += kForwardRows * column.down) {
      Quad inputs[kForwardRows];
      STAGECRAFT_UNROLL
      for (int i = 0; i < kForwardRows; ++i) inputs[i] = column.read(a.pass.norm.input, row + i * column.down);
      STAGECRAFT_UNROLL
      for (int i = 0; i < kForwardRows; ++i) {
        if (row + i * column.down >= column.end) continue;
        const Values input = Values::of(inputs[i]);
        STAGECRAFT_UNROLL
        for (int c = 0; c < Values::kCount; ++c) {
          const float offset = input.at[c] - near.at[c];
          sum.at[c] += offset;
          squares.at[c] += offset * offset;
        }
      }
    }
    column.share(0, sum);
    column.share(1, squares);
    column.share(2, near);
    thread.barrier();
    if (!column.has_channel()) return;
    const float total = column.sum_down(0), offset = total / static_cast<float>(a.tiles.rows_of(thread.block().y));
    column.write_part(a.workspace, thread.template load<float>(2 * column.kPlane + thread.index()) + offset,
                      column.sum_down(1) - total * offset);
  }
};

/// The mean and the variance, and their entry in the log.
struct StatisticsKernel : NormKernel<NormForward, PartSums::kSharedFloats> {
  template <class Thread>
  STAGECRAFT_DEVICE static void run(const Arguments& a, Thread& thread) {
    const int channel = PartSums::channel_of(thread);
    const float near = thread.template read<float>(channel < a.tiles.channels, a.workspace, 0, channel);
    PartSums sums;
    const auto add = [&](int part, float mean, float squares) {
      const float weighted = static_cast<float>(a.tiles.rows_of(part)) * (mean - near);
      sums.one += weighted;
      sums.other += squares + weighted * (mean - near);
    };
    if (!sums.gather(a.tiles, a.workspace, thread, add)) return;
    const auto rows = static_cast<float>(a.tiles.rows);
    const float offset = sums.one / rows, spread = sums.other - sums.one * offset, squares = spread < 0 ? 0 : spread;
    const auto put = [&](float* array, float value) { thread.write(array != nullptr, array, 0, channel, value); };
    put(a.pass.norm.mean, near + offset);
    put(a.pass.norm.variance, squares / rows);
    const NormLog& log = a.pass.log;
    put(log.mean, near + offset);
    put(log.variance, squares / (rows - 1));
    put(log.mean_momentum, log.momentum);
    put(log.variance_momentum, log.momentum);
    if (channel == 0) put(log.count, 1);
  }
};

template <bool kBf16>
struct NormaliseKernel : NormKernel<NormForward, 4> {
  template <class Thread>
  STAGECRAFT_DEVICE static void run(const NormArguments<NormForward>& a, Thread& thread) {
    using Values = Lanes<kBf16>;
    const BatchNorm& norm = a.pass.norm;
    const NormColumn<kBf16, Thread> column(a.tiles, thread);
    const Normaliser<kBf16> normalised(norm, column);
    for (int row = column.last_round(kForwardRows); row >= column.first; row -= kForwardRows * column.down) {
      Quad inputs[kForwardRows], residuals[kForwardRows];
      STAGECRAFT_UNROLL
      for (int i = 0; i < kForwardRows; ++i) {
        inputs[i] = column.read(norm.input, row + i * column.down);
        residuals[i] = column.read(a.pass.residual, row + i * column.down);
      }
      STAGECRAFT_UNROLL
      for (int i = 0; i < kForwardRows; ++i) {
        Values values = Values::of(inputs[i]);
        const Values residual = Values::of(residuals[i]);
        STAGECRAFT_UNROLL
        for (int c = 0; c < Values::kCount; ++c) {
          const float sum = normalised(c, values.at[c]) + residual.at[c];
          values.at[c] = norm.silu         ? activate<Activation::silu>(sum).value
                         : sum < norm.low  ? norm.low
                         : sum > norm.high ? norm.high
                                           : sum;
        }
        column.write(a.pass.output, row + i * column.down, values);
      }
    }
  }
};

/// Each part's sum of what passes the clamp, and of that times the centred input.
template <bool kBf16>
struct PassedKernel : NormKernel<NormBackward, 2 * kNormThreads * Lanes<kBf16>::kCount> {
  template <class Thread>
  STAGECRAFT_DEVICE static void run(const NormArguments<NormBackward>& a, Thread& thread) {
    using Values = Lanes<kBf16>;
    const BatchNorm& norm = a.pass.norm;
    const NormGradients& given = a.pass.gradients;
    const NormColumn<kBf16, Thread> column(a.tiles, thread);
    const Normaliser<kBf16> normalised(norm, column);
    Values sum{}, products{};
    for (int row = column.first; row < column.end; row += kBackwardRows * column.down) {
      Quad inputs[kBackwardRows], gradients[kBackwardRows], outputs[kBackwardRows];
      STAGECRAFT_UNROLL
      for (int i = 0; i < kBackwardRows; ++i) {
        inputs[i] = column.read(norm.input, row + i * column.down);
        gradients[i] = column.read(given.gradient, row + i * column.down);
        outputs[i] = column.read(given.output, row + i * column.down);
      }
      STAGECRAFT_UNROLL
      for (int i = 0; i < kBackwardRows; ++i) {
        const Values input = Values::of(inputs[i]), output = Values::of(outputs[i]);
        Values passed = Values::of(gradients[i]);
        STAGECRAFT_UNROLL
        for (int c = 0; c < Values::kCount; ++c) {
          if (is_clamped(norm, given.output != nullptr ? output.at[c] : normalised(c, input.at[c]))) passed.at[c] = 0;
          if (norm.silu) passed.at[c] *= activate<Activation::silu>(normalised(c, input.at[c])).slope;
          sum.at[c] += passed.at[c];
          products.at[c] += passed.at[c] * (input.at[c] - normalised.mean.at[c]);
        }
        column.write(given.passed, row + i * column.down, passed);
      }
    }
    column.share(0, sum);
    column.share(1, products);
    thread.barrier();
    if (column.has_channel()) column.write_part(a.workspace, column.sum_down(0), column.sum_down(1));
  }
};

/// Adds to the gradients of the weight and the bias. After the workspace's parts it leaves the two means that the
/// input's gradient needs.
struct AffineGradientKernel : NormKernel<NormBackward, PartSums::kSharedFloats> {
  template <class Thread>
  STAGECRAFT_DEVICE static void run(const Arguments& a, Thread& thread) {
    const int channel = PartSums::channel_of(thread), channels = a.tiles.channels;
    const NormGradients& given = a.pass.gradients;
    const auto get = [&](const float* array) {
      return thread.template read<float>(array != nullptr && thread.index() < PartSums::kChannels && channel < channels,
                                         array, 0, channel);
    };
    const float variance = get(a.pass.norm.variance), weight_sum = get(given.weight_sum),
                bias_sum = get(given.bias_sum);
    PartSums sums;
    const auto add = [&](int, float sum, float products) {
      sums.one += sum;
      sums.other += products;
    };
    if (!sums.gather(a.tiles, a.workspace, thread, add)) return;
    const float inverse = inverse_deviation(a.pass.norm, variance), rows = static_cast<float>(a.tiles.rows);
    thread.write(given.weight_sum != nullptr, given.weight_sum, 0, channel, weight_sum + sums.other * inverse);
    thread.write(given.bias_sum != nullptr, given.bias_sum, 0, channel, bias_sum + sums.one);
    thread.write(true, a.workspace, 2 * a.tiles.parts * channels, channel, sums.one / rows);
    thread.write(true, a.workspace, (2 * a.tiles.parts + 1) * channels, channel, sums.other * inverse * inverse / rows);
  }
};

template <bool kBf16>
struct NormInputGradientKernel : NormKernel<NormBackward, 4> {
  template <class Thread>
  STAGECRAFT_DEVICE static void run(const NormArguments<NormBackward>& a, Thread& thread) {
    using Values = Lanes<kBf16>;
    const BatchNorm& norm = a.pass.norm;
    const NormGradients& given = a.pass.gradients;
    const NormColumn<kBf16, Thread> column(a.tiles, thread);
    const Normaliser<kBf16> normalised(norm, column);
    const float* means = a.workspace + std::int64_t{2} * a.tiles.parts * a.tiles.channels;
    const Values level = column.per_channel(means), slope = column.per_channel(means + a.tiles.channels);
    const bool has_passed = given.passed != nullptr;
    for (int row = column.last_round(kBackwardRows); row >= column.first; row -= kBackwardRows * column.down) {
      Quad inputs[kBackwardRows], gradients[kBackwardRows];
      STAGECRAFT_UNROLL
      for (int i = 0; i < kBackwardRows; ++i) {
        inputs[i] = column.read(norm.input, row + i * column.down);
        gradients[i] = column.read(has_passed ? given.passed : given.gradient, row + i * column.down);
      }
      STAGECRAFT_UNROLL
      for (int i = 0; i < kBackwardRows; ++i) {
        const Values input = Values::of(inputs[i]);
        Values values = Values::of(gradients[i]);
        STAGECRAFT_UNROLL
        for (int c = 0; c < Values::kCount; ++c) {
          const float passed = !has_passed && is_clamped(norm, normalised(c, input.at[c])) ? 0 : values.at[c];
          values.at[c] =
              normalised.scale.at[c] * (passed - level.at[c] - slope.at[c] * (input.at[c] - normalised.mean.at[c]));
        }
        column.write(given.input_gradient, row + i * column.down, values);
      }
    }
  }
};

inline bool starts_a_word(const void* address) { return reinterpret_cast<std::uintptr_t>(address) % sizeof(Quad) == 0; }

inline int channels_per_word(const BatchNorm& norm) { return norm.bf16 ? Lanes<true>::kCount : Lanes<false>::kCount; }

/// The kernels move whole words, and count in 32 bits. The backward pass's tensors must start on a word too.
inline bool can_run(const NormForward& pass) {
  const BatchNorm& norm = pass.norm;
  const std::initializer_list<const void*> addresses{norm.input,    norm.weight,   norm.bias,  norm.mean,
                                                     norm.variance, pass.residual, pass.output};
  return norm.channels % channels_per_word(norm) == 0 && norm.channels <= 1 << 18 &&
         norm.rows * norm.channels <= 1 << 30 && std::ranges::all_of(addresses, starts_a_word);
}

/// All blocks are resident at once, unless a row alone needs more.
inline NormTiles tiles_of(const BatchNorm& norm, int multiprocessors) {
  constexpr int kMostWordBits = 4;
  const auto pieces = [](int count, int size) { return (count + size - 1) / size; };
  NormTiles tiles{static_cast<int>(norm.rows), norm.channels, norm.channels / channels_per_word(norm)};
  while (tiles.word_bits < kMostWordBits && 1 << tiles.word_bits < tiles.words) ++tiles.word_bits;
  const int blocks = StatisticsKernel::kResident * multiprocessors;
  const int most_parts = std::max(1, blocks / pieces(tiles.words, 1 << tiles.word_bits));
  const int round = kBackwardRows * (kNormThreads >> tiles.word_bits);
  tiles.part_rows = round * pieces(pieces(tiles.rows, most_parts), round);
  tiles.parts = pieces(tiles.rows, tiles.part_rows);
  return tiles;
}

inline std::size_t workspace_floats(const NormTiles& tiles) {
  return std::size_t{2} * (tiles.parts + 1) * tiles.channels;
}

/// Calls `launch(kernel, grid, arguments)` for each kernel of the pass, in order.
template <class Pass, class Launcher>
void launch_norm(const NormArguments<Pass>& a, const Launcher& launch) {
  const Dimensions rows{((a.tiles.words - 1) >> a.tiles.word_bits) + 1, a.tiles.parts};
  const Dimensions channels{(a.tiles.channels - 1) / PartSums::kChannels + 1};
  const auto in_type = [&]<bool kBf16>(std::bool_constant<kBf16>) {
    if constexpr (std::is_same_v<Pass, NormForward>) {
      launch(MomentsKernel<kBf16>{}, rows, a);
      launch(StatisticsKernel{}, channels, a);
      launch(NormaliseKernel<kBf16>{}, rows, a);
    } else {
      launch(PassedKernel<kBf16>{}, rows, a);
      launch(AffineGradientKernel{}, channels, a);
      if (a.pass.gradients.input_gradient != nullptr) launch(NormInputGradientKernel<kBf16>{}, rows, a);
    }
  };
  a.pass.norm.bf16 ? in_type(std::true_type{}) : in_type(std::false_type{});
}

}  // namespace stagecraft::kernels::cuda
