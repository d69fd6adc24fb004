#include "kernels/cpu/fused.h"

#include <cmath>
#include <limits>

#include "kernels/cpu/row_routines.h"
#include "kernels/cpu/staging.h"

namespace stagecraft::kernels::cpu {
namespace {

/// The elements that go through all of a pass's loops at a time, within the first-level cache.
constexpr Index kRun = 512;
/// Fewer are not worth waking another thread for.
constexpr Index kShare = 1 << 14;

class FusedRunner {
 public:
  explicit FusedRunner(const Cores& cores) : cores_(cores), loops_(row_routines(*cores.routines)) {}

  void operator()(const Activate& pass) const {
    const auto activate = loops_.activate.at(static_cast<std::size_t>(pass.kind));
    for_runs(pass.count, [&](const Staging& it, Index at, Index count) {
      const float* input = it.read(pass.input, at, count, 0);
      const float* factor = pass.factor ? it.read(pass.factor, at, count, 1) : nullptr;
      float* values = pass.gradient ? it.slot(2) : it.room(pass.output, at, 2);
      activate(input, pass.gradient && !pass.factor ? nullptr : values, pass.gradient ? it.slot(3) : nullptr, count);
      if (pass.factor && pass.input.bf16) cores_.routines->round(values, values, count);
      if (!pass.gradient) {
        if (pass.factor) loops_.multiply(values, factor, values, count);
        return it.write(pass.output, at, count, values);
      }
      const float* gradient = it.read(pass.gradient, at, count, 4);
      if (pass.factor) {
        loops_.multiply(it.slot(3), factor, it.slot(3), count);
        write_product(it, values, gradient, pass.factor_gradient, at, count, 2);
      }
      write_product(it, it.slot(3), gradient, pass.input_gradient, at, count, 3);
    });
  }

  void operator()(const Drop& pass) const {
    const float kept = pass.input.as_stored(1 / (1 - pass.draw.probability));
    for_runs(pass.draw.count, [&](const Staging& it, Index at, Index count) {
      loops_.draw_mask(seed_in(pass.draw), at, pass.draw.probability, kept, it.slot(0), count);
      write_product(it, it.slot(0), it.read(pass.input, at, count, 1), pass.output, at, count, 0);
    });
  }

  void operator()(const NormaliseRows& pass) const {
    const Index count = pass.columns;
    for_rows(pass.rows, count, [&](const Staging& it, Index row) {
      const Index at = row * count;
      const float* input = it.read(pass.input, at, count, 0);
      if (pass.residual) {
        float* sum = it.room(pass.sum, at, 0);
        loops_.add(input, it.read(pass.residual, at, count, 1), sum, count);
        it.write(pass.sum, at, count, sum);
        input = it.read(pass.sum, at, count, 0);
      }
      float* output = it.room(pass.output, at, 1);
      const RowMoments moments =
          loops_.normalise(input, pass.weight, pass.bias, pass.centres, pass.epsilon, output, count);
      it.write(pass.output, at, count, output);
      pass.moments[2 * row] = moments.mean;
      pass.moments[2 * row + 1] = moments.inverse_deviation;
    });
  }

  void operator()(const NormaliseRowsBack& pass) const {
    const Index count = pass.columns;
    share_out(cores_, pass.parts, 1, [&](Range parts) {
      const Staging it(*cores_.routines, count);
      for (Index part = parts.begin; part < parts.end; ++part) {
        float* sums = pass.partial_sums + 2 * part * count;
        std::fill_n(sums, 2 * count, 0.0F);
        for (Index row = pass.rows * part / pass.parts; row < pass.rows * (part + 1) / pass.parts; ++row) {
          const Index at = row * count;
          float* result = it.room(pass.input_gradient, at, 2);
          loops_.normalise_back(it.read(pass.sum, at, count, 0), it.read(pass.gradient, at, count, 1), pass.weight,
                                {pass.moments[2 * row], pass.moments[2 * row + 1]}, pass.centres, sums, result, count);
          if (pass.sum_gradient) loops_.add(result, it.read(pass.sum_gradient, at, count, 1), result, count);
          it.write(pass.input_gradient, at, count, result);
          if (pass.residual_gradient) it.write(pass.residual_gradient, at, count, result);
        }
      }
    });
  }

  void operator()(const Rotate& pass) const {
    const Index half = pass.half;
    for_rows(pass.samples * pass.tokens * pass.heads, 2 * half, [&](const Staging& it, Index row) {
      const auto start = [&](const HeadRows& rows) {
        return rows.start(row / pass.heads / pass.tokens, row % pass.heads, row / pass.heads % pass.tokens);
      };
      const auto read = [&](const HeadRows& rows, int slot) {
        return it.read(rows.elements, start(rows), 2 * half, slot);
      };
      const float *input = read(pass.input, 0), *cosines = read(pass.cosines, 1), *sines = read(pass.sines, 2);
      float* output = it.room(pass.output.elements, start(pass.output), 3);
      const Index first = pass.backward ? half : 0, second = half - first;
      loops_.mix(input + first, cosines + first, pass.sign, input + second, sines, output + first, half);
      loops_.mix(input + second, cosines + second, 1, input + first, sines + half, output + second, half);
      it.write(pass.output.elements, start(pass.output), 2 * half, output);
    });
  }

  void operator()(const ScaleChannels& pass) const {
    const Index count = pass.channels;
    for_rows(
        pass.samples, count,
        [&](const Staging& it, Index sample) {
          const float* scale = it.read(pass.scale, sample * count, count, 0);
          float* sums = it.slot(1);
          std::fill_n(sums, count, 0.0F);
          for (Index at = sample * pass.pixels * count; at < (sample + 1) * pass.pixels * count; at += count) {
            const float* input = it.read(pass.input, at, count, 2);
            const float* scaled = pass.gradient ? it.read(pass.gradient, at, count, 3) : input;
            if (pass.gradient) loops_.add_products(scaled, input, sums, count);
            write_product(it, scaled, scale, pass.output, at, count, 2);
          }
          if (pass.gradient) it.write(pass.scale_gradient, sample * count, count, sums);
        },
        pass.pixels);
  }

  void operator()(const CrossEntropyRows& pass) const {
    for_rows(pass.rows, pass.classes, [&](const Staging& it, Index row) {
      pass.gradient != nullptr ? write_logit_gradients(pass, it, row) : write_loss(pass, it, row);
    });
  }

 private:
  template <typename Work>
  void for_runs(Index count, const Work& work) const {
    share_out(cores_, count, kShare, [&](Range range) {
      const Staging staging(*cores_.routines, kRun);
      for (Index at = range.begin; at < range.end; at += kRun) work(staging, at, std::min(kRun, range.end - at));
    });
  }

  /// Each row is `runs` runs of `floats`.
  template <typename Work>
  void for_rows(Index rows, Index floats, const Work& work, Index runs = 1) const {
    share_out(cores_, rows, pieces_of(kShare, floats * runs), [&](Range range) {
      const Staging staging(*cores_.routines, floats);
      for (Index row = range.begin; row < range.end; ++row) work(staging, row);
    });
  }

  void write_product(const Staging& it, const float* a, const float* b, Elements to, Index at, Index count,
                     int slot) const {
    float* result = it.room(to, at, slot);
    loops_.multiply(a, b, result, count);
    it.write(to, at, count, result);
  }

  void write_loss(const CrossEntropyRows& pass, const Staging& it, Index row) const {
    const std::int64_t target = pass.targets[row];
    pass.losses[row] = target == pass.ignored ? 0 : std::numeric_limits<float>::quiet_NaN();
    if (target == pass.ignored || !pass.is_class(target)) return;
    const float* logits = it.read(pass.logits, row * pass.classes, pass.classes, 0);
    const float highest = loops_.highest(logits, pass.classes);
    double exponentials = 0, all = 0;
    for (Index at = 0; at < pass.classes; at += kRun) {
      const Index count = std::min(kRun, pass.classes - at);
      exponentials += loops_.exponentiate(logits + at, highest, it.slot(1), count);
      if (pass.smoothing > 0) all += loops_.sum(logits + at, count) - static_cast<double>(count) * highest;
    }
    pass.log_sums[2 * row] = highest;
    pass.log_sums[2 * row + 1] = static_cast<float>(std::log(exponentials));
    pass.losses[row] = pass.loss_of(logits[target] - highest, static_cast<float>(all), pass.log_sums[2 * row + 1]);
  }

  void write_logit_gradients(const CrossEntropyRows& pass, const Staging& it, Index row) const {
    const std::int64_t target = pass.targets[row];
    const bool counts = target != pass.ignored && pass.is_class(target);
    const float scale = *pass.gradient, factor = counts ? scale * std::exp(-pass.log_sums[2 * row + 1]) : 0;
    for (Index first = 0; first < pass.classes; first += kRun) {
      const Index count = std::min(kRun, pass.classes - first), at = row * pass.classes + first;
      float* result = it.room(pass.logits, at, 0);
      if (counts) {
        loops_.exponentiate(it.read(pass.logits, at, count, 0), pass.log_sums[2 * row], result, count);
        loops_.scale(result, factor, -scale * pass.smoothing / static_cast<float>(pass.classes), result, count);
        if (target >= first && target < first + count) result[target - first] -= scale * (1 - pass.smoothing);
      } else {
        std::fill_n(result, count, 0.0F);
      }
      it.write(pass.logits, at, count, result);
    }
  }

  const Cores& cores_;
  const RowRoutines& loops_;
};

}  // namespace

void run(const Cores& cores, const Fused& pass) { std::visit(FusedRunner(cores), pass); }

}  // namespace stagecraft::kernels::cpu
