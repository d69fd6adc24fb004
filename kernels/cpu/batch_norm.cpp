#include "kernels/cpu/batch_norm.h"

#include <cmath>

#include "kernels/cpu/row_routines.h"
#include "kernels/cpu/work.h"

namespace stagecraft::kernels::cpu {
namespace {

/// Sums run in float32 over this many rows, and in float64 beyond.
constexpr Index kSummedRows = 128;
/// Fewer are not worth waking another thread for.
constexpr Index kFloatsPerThread = 1 << 14;

/// Two per channel.
using Sums = std::vector<double>;

int threads_for(const Cores& cores, const BatchNorm& norm) {
  return static_cast<int>(std::clamp<Index>(norm.rows * norm.channels / kFloatsPerThread, 1, cores.threads));
}

Range rows_of(const BatchNorm& norm, int part, int parts) {
  return {norm.rows * part / parts, norm.rows * (part + 1) / parts};
}

/// `add` gets some rows, two cleared float32 sums for each channel, and its thread's totals to put them into.
template <typename Add>
Sums sum_rows(const Cores& cores, const BatchNorm& norm, const Add& add) {
  const int parts = threads_for(cores, norm);
  const Index floats = 2 * Index{norm.channels};
  std::vector<Sums> totals(parts);
  in_parallel(parts, [&](int part) {
    totals[part].resize(floats);
    float* sums = scratch(Buffer::result, floats);
    for_pieces(rows_of(norm, part, parts), kSummedRows, 4, [&](Range rows) {
      std::fill_n(sums, floats, 0.0F);
      add(rows, sums, totals[part].data());
    });
  });
  for (int part = 1; part < parts; ++part)
    std::ranges::transform(totals[0], totals[part], totals[0].begin(), std::plus());
  return std::move(totals[0]);
}

/// What the routines need for each channel.
struct Coefficients {
  explicit Coefficients(const BatchNorm& norm) : norm(norm), scale(norm.channels), shift(norm.channels) {
    for (int c = 0; c < norm.channels; ++c) {
      scale[c] = static_cast<float>((norm.weight != nullptr ? norm.weight[c] : 1) / deviation(c));
      shift[c] = norm.bias != nullptr ? norm.bias[c] : 0;
    }
  }

  double deviation(int channel) const { return std::sqrt(norm.variance[channel] + norm.epsilon); }

  NormBlock block(Range rows, const float* input) const {
    return {rows.size(), norm.channels, input, norm.low, norm.high, norm.mean, scale.data(), shift.data(), norm.bf16};
  }

  const BatchNorm& norm;
  std::vector<float> scale, shift;
};

/// Calls `work` on each thread's rows, last first: those were read last, and are the likeliest to be in the cache.
template <typename Work>
void revisit_rows(const Cores& cores, const BatchNorm& norm, const Work& work) {
  const int parts = threads_for(cores, norm);
  const Index piece = round_up(pieces_of(Index{1} << (norm.bf16 || norm.silu ? 13 : 16), norm.channels), 4);
  in_parallel(parts, [&](int part) {
    const Range rows = rows_of(norm, part, parts);
    for (Index end = rows.end; end > rows.begin; end -= piece) work(Range{std::max(rows.begin, end - piece), end});
  });
}

/// Some rows of the tensors as float32: in place, or for bf16 in the thread's buffers. A null tensor stays null.
struct Window {
  const float* read(const void* tensor, Buffer buffer) const {
    if (tensor == nullptr) return nullptr;
    if (!norm.bf16) return static_cast<const float*>(tensor) + start();
    float* wide = scratch(buffer, count());
    cores.routines->widen(static_cast<const std::uint16_t*>(tensor) + start(), wide, count());
    return wide;
  }

  template <typename Fill>
  void write(void* tensor, const Fill& fill) const {
    if (tensor == nullptr) return fill(nullptr);
    if (!norm.bf16) return fill(static_cast<float*>(tensor) + start());
    float* wide = scratch(Buffer::sums, count());
    fill(wide);
    cores.routines->narrow(wide, static_cast<std::uint16_t*>(tensor) + start(), count());
  }

  const float* input() const { return read(norm.input, Buffer::left); }
  Index start() const { return rows.begin * norm.channels; }
  Index count() const { return rows.size() * norm.channels; }

  const Cores& cores;
  const BatchNorm& norm;
  Range rows;
};

auto silu_in(const Cores& cores) {
  return row_routines(*cores.routines).activate[static_cast<std::size_t>(Activation::silu)];
}

/// A few rows at a time, whose slopes stay in the first-level cache.
void pass_through_silu(const Cores& cores, const NormBlock& block, const float* gradient, float* passed) {
  for_pieces({0, block.rows}, pieces_of(Index{1} << 11, block.channels), 4, [&](Range rows) {
    const Index at = rows.begin * block.channels, count = rows.size() * block.channels;
    NormBlock part = block;
    part.rows = rows.size();
    part.input += at;
    float* slopes = scratch(Buffer::discard, count);
    cores.routines->normalise(part, nullptr, slopes);
    silu_in(cores)(slopes, nullptr, slopes, count);
    row_routines(*cores.routines).multiply(slopes, gradient + at, passed + at, count);
  });
}

void write_log(const BatchNorm& norm, const NormLog& log) {
  const double unbiased = static_cast<double>(norm.rows) / static_cast<double>(norm.rows - 1);
  std::copy_n(norm.mean, norm.channels, log.mean);
  std::transform(norm.variance, norm.variance + norm.channels, log.variance,
                 [&](float variance) { return static_cast<float>(variance * unbiased); });
  std::fill_n(log.mean_momentum, norm.channels, log.momentum);
  std::fill_n(log.variance_momentum, norm.channels, log.momentum);
  if (log.count != nullptr) *log.count = 1;
}

}  // namespace

void run_forward(const Cores& cores, const BatchNorm& norm, const void* residual, void* output, const NormLog& log) {
  const int channels = norm.channels;
  const float* first = Window{cores, norm, {0, 1}}.read(norm.input, Buffer::right);
  // Squares are taken about a row close by, so that a mean far from 0 does not drown the variance.
  const Sums moments = sum_rows(cores, norm, [&](Range rows, float* sums, double* totals) {
    const float* near = Window{cores, norm, rows}.input();
    cores.routines->add_moments({.rows = rows.size(), .channels = channels, .input = near, .mean = near}, sums,
                                sums + channels);
    const auto count = static_cast<double>(rows.size());
    for (int c = 0; c < channels; ++c) {
      const double offset = static_cast<double>(near[c]) - first[c];
      totals[c] += sums[c] + count * offset;
      totals[channels + c] += sums[channels + c] + offset * (2 * sums[c] + count * offset);
    }
  });
  const auto count = static_cast<double>(norm.rows);
  for (int c = 0; c < channels; ++c) {
    const double offset = moments[c] / count, variance = moments[channels + c] / count - offset * offset;
    norm.mean[c] = static_cast<float>(first[c] + offset);
    norm.variance[c] = static_cast<float>(variance < 0 ? 0 : variance);
  }
  if (log.mean != nullptr) write_log(norm, log);
  const Coefficients coefficients(norm);
  revisit_rows(cores, norm, [&](Range rows) {
    const Window it{cores, norm, rows};
    it.write(output, [&](float* result) {
      cores.routines->normalise(coefficients.block(rows, it.input()), it.read(residual, Buffer::right), result);
      if (norm.silu) silu_in(cores)(result, result, nullptr, it.count());
    });
  });
}

void run_backward(const Cores& cores, const BatchNorm& norm, const NormGradients& gradients) {
  const int channels = norm.channels;
  Coefficients coefficients(norm);
  const Sums totals = sum_rows(cores, norm, [&](Range rows, float* sums, double* into) {
    const Window it{cores, norm, rows};
    it.write(gradients.passed, [&](float* passed) {
      const NormBlock block = coefficients.block(rows, it.input());
      const float* gradient = it.read(gradients.gradient, Buffer::right);
      if (norm.silu) pass_through_silu(cores, block, gradient, passed);
      cores.routines->pass_gradient(block, it.read(gradients.output, Buffer::discard), norm.silu ? passed : gradient,
                                    norm.silu ? nullptr : passed, sums, sums + channels);
    });
    for (int i = 0; i < 2 * channels; ++i) into[i] += sums[i];
  });
  std::vector<float> slope(channels);
  const auto count = static_cast<double>(norm.rows);
  for (int c = 0; c < channels; ++c) {
    const double deviation = coefficients.deviation(c), for_weight = totals[channels + c] / deviation;
    if (gradients.weight_sum != nullptr) gradients.weight_sum[c] += static_cast<float>(for_weight);
    if (gradients.bias_sum != nullptr) gradients.bias_sum[c] += static_cast<float>(totals[c]);
    slope[c] = static_cast<float>(-coefficients.scale[c] * for_weight / deviation / count);
    coefficients.shift[c] = static_cast<float>(-coefficients.scale[c] * totals[c] / count);
  }
  if (gradients.input_gradient == nullptr) return;
  const void* passed = gradients.passed != nullptr ? gradients.passed : gradients.gradient;
  revisit_rows(cores, norm, [&](Range rows) {
    const Window it{cores, norm, rows};
    it.write(gradients.input_gradient, [&](float* result) {
      cores.routines->input_gradient(coefficients.block(rows, it.input()), slope.data(), it.read(passed, Buffer::right),
                                     result);
    });
  });
}

}  // namespace stagecraft::kernels::cpu
