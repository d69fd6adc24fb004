#pragma once

// The fused passes on a GPU. Neighbouring threads take neighbouring elements, so any size and alignment will do. Sums
// are added in a fixed order.

#include <algorithm>

#include "kernels/cuda/thread.h"
#include "kernels/fused.h"

namespace stagecraft::kernels::cuda {

inline constexpr int kFusedThreads = 256;

template <class Pass>
struct FusedArguments {
  Pass pass;
  int blocks = 1;
};

template <class Pass>
struct FusedKernel {
  using Arguments = FusedArguments<Pass>;
  static constexpr int kThreads = kFusedThreads, kResident = 2, kSharedFloats = kThreads + kWarp;

  template <class Thread>
  STAGECRAFT_DEVICE static float get(Thread& thread, Elements tensor, std::int64_t i) {
    if (!tensor.bf16) return thread.get(static_cast<const float*>(tensor.data) + i);
    return with_bits_of<float>(std::uint32_t{thread.get(static_cast<const std::uint16_t*>(tensor.data) + i)} << 16);
  }

  template <class Thread>
  STAGECRAFT_DEVICE static void put(Thread& thread, Elements tensor, std::int64_t i, float value) {
    if (!tensor.bf16) return thread.put(static_cast<float*>(tensor.data) + i, value);
    thread.put(static_cast<std::uint16_t*>(tensor.data) + i,
               static_cast<std::uint16_t>(with_bits_of<std::uint32_t>(rounded_to_bf16(value)) >> 16));
  }

  template <class Thread, class Work>
  STAGECRAFT_DEVICE static void for_elements(const Arguments& a, Thread& thread, std::int64_t count, const Work& work) {
    for (std::int64_t i = std::int64_t{thread.block().x} * kThreads + thread.index(); i < count;
         i += std::int64_t{a.blocks} * kThreads)
      work(i);
  }

  /// Joins a value of each of the block's threads, and gives all of them the result.
  template <class Thread, class Join>
  STAGECRAFT_DEVICE static float over_block(Thread& thread, float value, const Join& join) {
    thread.store(thread.index(), value);
    thread.barrier();
    if (thread.index() < kWarp) {
      for (int i = thread.index() + kWarp; i < kThreads; i += kWarp)
        value = join(value, thread.template load<float>(i));
      thread.store(kThreads + thread.index(), value);
    }
    thread.barrier();
    value = thread.template load<float>(kThreads);
    for (int i = 1; i < kWarp; ++i) value = join(value, thread.template load<float>(kThreads + i));
    return value;
  }

  template <class Thread>
  STAGECRAFT_DEVICE static float block_sum(Thread& thread, float value) {
    return over_block(thread, value, [](float a, float b) { return a + b; });
  }
};

struct ActivateKernel : FusedKernel<Activate> {
  template <class Thread>
  STAGECRAFT_DEVICE static void run(const Arguments& a, Thread& thread) {
    const Activate& it = a.pass;
    for_elements(a, thread, it.count, [&](std::int64_t i) {
      const float x = get(thread, it.input, i), factor = it.factor ? get(thread, it.factor, i) : 1;
      const Activated y = it.kind == Activation::gelu   ? activate<Activation::gelu>(x)
                          : it.kind == Activation::silu ? activate<Activation::silu>(x)
                                                        : activate<Activation::tanh_gelu>(x);
      if (!it.gradient) return put(thread, it.output, i, it.input.as_stored(y.value) * factor);
      const float gradient = get(thread, it.gradient, i);
      put(thread, it.input_gradient, i, y.slope * factor * gradient);
      if (it.factor) put(thread, it.factor_gradient, i, it.input.as_stored(y.value) * gradient);
    });
  }
};

struct DropKernel : FusedKernel<Drop> {
  template <class Thread>
  STAGECRAFT_DEVICE static void run(const Arguments& a, Thread& thread) {
    const Drop& it = a.pass;
    const std::uint64_t seed = seed_in(it.draw);
    const float kept = it.input.as_stored(1 / (1 - it.draw.probability));
    for_elements(a, thread, it.draw.count, [&](std::int64_t i) {
      put(thread, it.output, i, get(thread, it.input, i) * (is_dropped(seed, i, it.draw.probability) ? 0 : kept));
    });
  }
};

/// A block for each row. A thread reads again only what it has written itself.
struct NormaliseRowsKernel : FusedKernel<NormaliseRows> {
  template <class Thread>
  STAGECRAFT_DEVICE static void run(const Arguments& a, Thread& thread) {
    const NormaliseRows& it = a.pass;
    const Elements input = it.residual ? it.sum : it.input;
    const auto size = static_cast<float>(it.columns);
    for (std::int64_t row = thread.block().x; row < it.rows; row += a.blocks) {
      const std::int64_t at = row * it.columns;
      float sum = 0, squares = 0;
      for (int c = thread.index(); c < it.columns; c += kThreads) {
        float value = get(thread, it.input, at + c);
        if (it.residual) {
          value = it.sum.as_stored(value + get(thread, it.residual, at + c));
          put(thread, it.sum, at + c, value);
        }
        sum += value;
      }
      const float mean = it.centres ? block_sum(thread, sum) / size : 0;
      for (int c = thread.index(); c < it.columns; c += kThreads) {
        const float centred = get(thread, input, at + c) - mean;
        squares += centred * centred;
      }
      const float inverse = 1 / sqrtf(block_sum(thread, squares) / size + it.epsilon);
      for (int c = thread.index(); c < it.columns; c += kThreads) {
        const float value = (get(thread, input, at + c) - mean) * inverse * thread.get(it.weight + c);
        put(thread, it.output, at + c, it.bias != nullptr ? value + thread.get(it.bias + c) : value);
      }
      if (thread.index() < 2) thread.put(it.moments + 2 * row + thread.index(), thread.index() == 0 ? mean : inverse);
    }
  }
};

/// A block for each part.
struct NormaliseRowsBackKernel : FusedKernel<NormaliseRowsBack> {
  template <class Thread>
  STAGECRAFT_DEVICE static void run(const Arguments& a, Thread& thread) {
    const NormaliseRowsBack& it = a.pass;
    const auto size = static_cast<float>(it.columns);
    float* const weight_sums = it.partial_sums + std::int64_t{2} * thread.block().x * it.columns;
    float* const bias_sums = weight_sums + it.columns;
    for (int c = thread.index(); c < it.columns; c += kThreads) {
      thread.put(weight_sums + c, 0.0F);
      thread.put(bias_sums + c, 0.0F);
    }
    for (std::int64_t row = thread.block().x; row < it.rows; row += it.parts) {
      const std::int64_t at = row * it.columns;
      const float mean = thread.get(it.moments + 2 * row), inverse = thread.get(it.moments + 2 * row + 1);
      float level = 0, slope = 0;
      for (int c = thread.index(); c < it.columns; c += kThreads) {
        const float weighted = get(thread, it.gradient, at + c) * thread.get(it.weight + c);
        level += weighted;
        slope += weighted * (get(thread, it.sum, at + c) - mean);
      }
      level = it.centres ? block_sum(thread, level) / size : 0;
      slope = block_sum(thread, slope) * inverse / size;
      for (int c = thread.index(); c < it.columns; c += kThreads) {
        const float normal = (get(thread, it.sum, at + c) - mean) * inverse, given = get(thread, it.gradient, at + c);
        thread.put(weight_sums + c, thread.get(weight_sums + c) + given * normal);
        thread.put(bias_sums + c, thread.get(bias_sums + c) + given);
        const float result = inverse * (given * thread.get(it.weight + c) - level - slope * normal) +
                             (it.sum_gradient ? get(thread, it.sum_gradient, at + c) : 0);
        put(thread, it.input_gradient, at + c, result);
        if (it.residual_gradient) put(thread, it.residual_gradient, at + c, result);
      }
    }
  }
};

/// A thread takes an element of each half.
struct RotateKernel : FusedKernel<Rotate> {
  template <class Thread>
  STAGECRAFT_DEVICE static void run(const Arguments& a, Thread& thread) {
    const Rotate& it = a.pass;
    for_elements(a, thread, it.samples * it.tokens * it.heads * it.half, [&](std::int64_t i) {
      const std::int64_t row = i / it.half, line = row / it.heads, sample = line / it.tokens;
      const auto place = [&](const HeadRows& rows, int half) {
        return rows.start(sample, row - line * it.heads, line - sample * it.tokens) + (i - (row - half) * it.half);
      };
      const auto read = [&](const HeadRows& rows, int half) { return get(thread, rows.elements, place(rows, half)); };
      const int first = it.backward ? 1 : 0, second = 1 - first;
      const float one = read(it.input, first), other = read(it.input, second);
      put(thread, it.output.elements, place(it.output, first),
          one * read(it.cosines, first) + it.sign * other * read(it.sines, 0));
      put(thread, it.output.elements, place(it.output, second),
          other * read(it.cosines, second) + one * read(it.sines, 1));
    });
  }
};

/// A block takes a warp's width of one sample's channels, and its warps share the pixels.
struct ScaleChannelsKernel : FusedKernel<ScaleChannels> {
  template <class Thread>
  STAGECRAFT_DEVICE static void run(const Arguments& a, Thread& thread) {
    const ScaleChannels& it = a.pass;
    const int strips = (it.channels + kWarp - 1) / kWarp;
    const std::int64_t sample = thread.block().x / strips;
    const int channel = thread.block().x % strips * kWarp + thread.index() % kWarp;
    const bool present = channel < it.channels;
    const float scale = present ? get(thread, it.scale, sample * it.channels + channel) : 0;
    float sum = 0;
    for (std::int64_t pixel = thread.index() / kWarp; present && pixel < it.pixels; pixel += kThreads / kWarp) {
      const std::int64_t at = (sample * it.pixels + pixel) * it.channels + channel;
      const float input = get(thread, it.input, at), scaled = it.gradient ? get(thread, it.gradient, at) : input;
      sum += scaled * input;
      put(thread, it.output, at, scaled * scale);
    }
    if (!it.gradient) return;
    thread.store(thread.index(), sum);
    thread.barrier();
    if (thread.index() >= kWarp || !present) return;
    for (int i = thread.index() + kWarp; i < kThreads; i += kWarp) sum += thread.template load<float>(i);
    put(thread, it.scale_gradient, sample * it.channels + channel, sum);
  }
};

/// A block for each row.
struct CrossEntropyKernel : FusedKernel<CrossEntropyRows> {
  template <class Thread>
  STAGECRAFT_DEVICE static void run(const Arguments& a, Thread& thread) {
    const CrossEntropyRows& it = a.pass;
    for (std::int64_t row = thread.block().x; row < it.rows; row += a.blocks) {
      const std::int64_t target = thread.get(it.targets + row);
      const bool counts = target != it.ignored && it.is_class(target);
      if (it.gradient != nullptr) {
        write_gradients(it, thread, row, counts ? target : -1);
      } else if (counts) {
        write_loss(it, thread, row, target);
      } else if (thread.index() == 0) {
        thread.put(it.losses + row, target == it.ignored ? 0.0F : NAN);
      }
    }
  }

  template <class Thread>
  STAGECRAFT_DEVICE static void write_loss(const CrossEntropyRows& it, Thread& thread, std::int64_t row,
                                           std::int64_t target) {
    const std::int64_t at = row * it.classes;
    float highest = -INFINITY, exponentials = 0, all = 0;
    for (int c = thread.index(); c < it.classes; c += kThreads)
      highest = fmaxf(highest, get(thread, it.logits, at + c));
    highest = over_block(thread, highest, [](float one, float other) { return fmaxf(one, other); });
    for (int c = thread.index(); c < it.classes; c += kThreads) {
      const float logit = get(thread, it.logits, at + c) - highest;
      exponentials += flushed_exp(logit);
      all += logit;
    }
    const float log_sum = logf(block_sum(thread, exponentials));
    if (it.smoothing > 0) all = block_sum(thread, all);
    if (thread.index() > 0) return;
    thread.put(it.log_sums + 2 * row, highest);
    thread.put(it.log_sums + 2 * row + 1, log_sum);
    thread.put(it.losses + row, it.loss_of(get(thread, it.logits, at + target) - highest, all, log_sum));
  }

  /// A row with a negative target gets zeros.
  template <class Thread>
  STAGECRAFT_DEVICE static void write_gradients(const CrossEntropyRows& it, Thread& thread, std::int64_t row,
                                                std::int64_t target) {
    const float scale = thread.get(it.gradient), spread = it.smoothing / static_cast<float>(it.classes);
    const float highest = thread.get(it.log_sums + 2 * row), share = expf(-thread.get(it.log_sums + 2 * row + 1));
    for (int c = thread.index(); c < it.classes; c += kThreads) {
      const std::int64_t at = row * it.classes + c;
      const float chance = flushed_exp(get(thread, it.logits, at) - highest) * share;
      put(thread, it.logits, at, target < 0 ? 0 : scale * (chance - spread - (c == target ? 1 - it.smoothing : 0)));
    }
  }
};

/// Calls `launch(kernel, grid, arguments)` for the pass's one kernel.
template <class Launcher>
void launch_fused(const Fused& fused, const Launcher& launch) {
  const auto start = [&]<class K, class Pass>(K kernel, const Pass& pass, std::int64_t blocks) {
    launch(kernel, Dimensions{static_cast<int>(blocks)}, FusedArguments<Pass>{pass, static_cast<int>(blocks)});
  };
  const auto at_most = [](std::int64_t blocks) { return std::clamp<std::int64_t>(blocks, 1, 1 << 13); };
  const auto for_elements = [&](std::int64_t count) { return at_most((count + kFusedThreads - 1) / kFusedThreads); };
  if (const auto* it = std::get_if<Activate>(&fused)) start(ActivateKernel{}, *it, for_elements(it->count));
  if (const auto* it = std::get_if<Drop>(&fused)) start(DropKernel{}, *it, for_elements(it->draw.count));
  if (const auto* it = std::get_if<NormaliseRows>(&fused)) start(NormaliseRowsKernel{}, *it, at_most(it->rows));
  if (const auto* it = std::get_if<NormaliseRowsBack>(&fused)) start(NormaliseRowsBackKernel{}, *it, it->parts);
  if (const auto* it = std::get_if<Rotate>(&fused))
    start(RotateKernel{}, *it, for_elements(it->samples * it->heads * it->tokens * it->half));
  if (const auto* it = std::get_if<ScaleChannels>(&fused))
    start(ScaleChannelsKernel{}, *it, it->samples * ((it->channels + kWarp - 1) / kWarp));
  if (const auto* it = std::get_if<CrossEntropyRows>(&fused)) start(CrossEntropyKernel{}, *it, at_most(it->rows));
}

}  // namespace stagecraft::kernels::cuda
