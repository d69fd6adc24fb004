#pragma once

// Both passes of each fused kernel on seeded tensors, with the right results from plain loops in float64. The CPU's
// kernels, the harness and a GPU all run these.

#include <gtest/gtest.h>

#include <functional>
#include <numbers>
#include <string>

#include "kernels/fused.h"
#include "tests/kernels/reference.h"

namespace stagecraft::kernels::reference {

/// All its tensors lie in one buffer. Results and the gaps between tensors start as NaN.
class FusedProblem {
 public:
  using Doubles = std::vector<double>;
  struct Tensor {
    std::size_t start = 0;
    bool bf16 = false;
    Doubles values;  ///< that it has, or must get

    double operator[](std::int64_t i) const { return values[i]; }
    Elements in(float* base) const { return values.empty() ? Elements() : Elements{base + start, bf16}; }
    float* floats(float* base) const { return static_cast<float*>(in(base).data); }
  };

  explicit FusedProblem(std::string name) : name_(std::move(name)) {}

  Tensor given(std::int64_t count, bool bf16, float scale = 1, float offset = 0) {
    Tensor tensor = room(Doubles(count), bf16);
    std::vector<float> values = random_floats(count, random_);
    for (std::int64_t i = 0; i < count; ++i) {
      const float value = Elements{nullptr, bf16}.as_stored(offset + scale * values[i]);
      tensor.values[i] = value;
      const auto bits = with_bits_of<std::uint32_t>(value) >> (bf16 ? 16 : 0);
      std::memcpy(reinterpret_cast<char*>(&memory[tensor.start]) + i * (bf16 ? 2 : 4), &bits, bf16 ? 2 : 4);
    }
    return tensor;
  }

  Tensor room(Doubles values, bool bf16 = false) {
    const std::size_t start = memory.size();
    memory.resize(start + ((values.size() + 1) / (bf16 ? 2 : 1) + 4) / 2 * 2, kPoison);
    gaps_.push_back(memory.size() - 1);
    return {start, bf16, std::move(values)};
  }

  Tensor wanted(Doubles values, bool bf16 = false) { return expect(room(std::move(values), bf16)); }
  Tensor expect(Tensor tensor) { return results_.emplace_back(std::move(tensor)); }

  /// `after` is the buffer once the passes have run on it.
  void check(const std::vector<float>& after) const {
    for (const std::size_t gap : gaps_) EXPECT_TRUE(std::isnan(after[gap])) << name_ << " wrote past a tensor";
    for (const Tensor& it : results_) {
      std::vector<float> values;
      for (std::size_t i = 0; i < it.values.size(); ++i) {
        const auto bits = with_bits_of<std::uint32_t>(after[it.start + (it.bf16 ? i / 2 : i)]);
        values.push_back(with_bits_of<float>(!it.bf16 ? bits : i % 2 == 0 ? bits << 16 : bits & 0xFFFF0000));
      }
      EXPECT_LE(relative_error(values, it.values), it.bf16 ? 0x1p-7 : kTolerance)
          << name_ << ", result " << &it - results_.data();
    }
  }

  std::vector<float> memory;
  /// For a copy of the buffer at that address.
  std::function<std::vector<Fused>(float*)> passes;

 private:
  std::string name_;
  std::mt19937 random_{5};
  std::vector<Tensor> results_;
  std::vector<std::size_t> gaps_;
};

inline FusedProblem::Doubles for_each_index(std::int64_t count, const std::function<double(std::int64_t)>& value) {
  FusedProblem::Doubles values;
  for (std::int64_t i = 0; i < count; ++i) values.push_back(value(i));
  return values;
}

inline double activated(Activation kind, double x) {
  if (kind == Activation::silu) return x / (1 + std::exp(-x));
  if (kind == Activation::gelu) return x * std::erfc(-x / std::numbers::sqrt2) / 2;
  return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
}

inline double slope_of(Activation kind, double x) {
  return (activated(kind, x + 1e-6) - activated(kind, x - 1e-6)) / 2e-6;
}

inline FusedProblem activation_problem(Activation kind, std::int64_t count, bool bf16, bool gated) {
  FusedProblem it("activation");
  const auto x = it.given(count, bf16, 5), factor = it.given(gated ? count : 0, bf16), gradient = it.given(count, bf16);
  const auto times = [&](std::int64_t i) { return gated ? factor[i] : 1; };
  const auto y = it.wanted(for_each_index(count, [&](auto i) { return activated(kind, x[i]) * times(i); }), bf16);
  const auto for_x =
      it.wanted(for_each_index(count, [&](auto i) { return slope_of(kind, x[i]) * times(i) * gradient[i]; }), bf16);
  const auto for_factor =
      it.wanted(for_each_index(gated ? count : 0, [&](auto i) { return activated(kind, x[i]) * gradient[i]; }), bf16);
  it.passes = [=](float* at) {
    return std::vector<Fused>{
        Activate{kind, count, x.in(at), factor.in(at), y.in(at)},
        Activate{kind, count, x.in(at), factor.in(at), {}, gradient.in(at), for_x.in(at), for_factor.in(at)}};
  };
  return it;
}

inline FusedProblem drop_problem(std::int64_t count, bool bf16) {
  FusedProblem it("dropout");
  const auto x = it.given(count, bf16);
  const auto y =
      it.wanted(for_each_index(count, [&](auto i) { return is_dropped(9, i, 0.2F) ? 0 : x[i] / 0.8; }), bf16);
  it.passes = [=](float* at) { return std::vector<Fused>{Drop{{nullptr, count, 9, 0.2F}, x.in(at), y.in(at)}}; };
  return it;
}

/// A residual is in the other type, as autocast has it.
inline FusedProblem norm_problem(std::int64_t rows, int columns, bool bf16, bool centres, bool adds) {
  constexpr float kEpsilon = 0.01F;
  FusedProblem it(centres ? "LayerNorm" : "RMSNorm");
  const std::int64_t count = rows * columns;
  const bool narrow = bf16 && !adds;
  const auto x = it.given(count, bf16, 1, 3), residual = it.given(adds ? count : 0, false),
             gradient = it.given(count, narrow);
  const auto weight = it.given(columns, false), bias = it.given(centres ? columns : 0, false),
             later = it.given(adds ? count : 0, false);
  const auto sums = for_each_index(count, [&](auto i) { return x[i] + (adds ? residual[i] : 0); });
  FusedProblem::Doubles output(count), passed(count), affine(std::size_t{2} * columns);
  for (std::int64_t at = 0; at < count; at += columns) {
    const auto mean_of = [&](const auto& term) {
      double total = 0;
      for (int c = 0; c < columns; ++c) total += term(c) / columns;
      return total;
    };
    const double mean = centres ? mean_of([&](int c) { return sums[at + c]; }) : 0;
    const double deviation = std::sqrt(mean_of([&](int c) { return std::pow(sums[at + c] - mean, 2); }) + kEpsilon);
    const auto normal = [&](int c) { return (sums[at + c] - mean) / deviation; };
    const auto weighted = [&](int c) { return gradient[at + c] * weight[c]; };
    const double level = centres ? mean_of(weighted) : 0,
                 slope = mean_of([&](int c) { return weighted(c) * normal(c); });
    for (int c = 0; c < columns; ++c) {
      output[at + c] = normal(c) * weight[c] + (centres ? bias[c] : 0);
      passed[at + c] = (weighted(c) - level - slope * normal(c)) / deviation + (adds ? later[at + c] : 0);
      affine[c] += gradient[at + c] * normal(c);
      affine[columns + c] += gradient[at + c];
    }
  }
  const auto sum = adds ? it.wanted(sums) : x, y = it.wanted(output, narrow),
             moments = it.room(FusedProblem::Doubles(2 * rows));
  const auto for_x = it.wanted(passed, bf16), for_residual = it.wanted(adds ? passed : FusedProblem::Doubles());
  const auto whole = it.wanted(affine), in_parts = it.room(FusedProblem::Doubles(3 * affine.size()));
  it.passes = [=](float* at) {
    const auto back = [&](const FusedProblem::Tensor& partial_sums, int parts) {
      return NormaliseRowsBack{rows,
                               columns,
                               centres,
                               weight.floats(at),
                               moments.floats(at),
                               sum.in(at),
                               gradient.in(at),
                               later.in(at),
                               for_x.in(at),
                               for_residual.in(at),
                               partial_sums.floats(at),
                               parts};
    };
    return std::vector<Fused>{NormaliseRows{rows, columns, centres, kEpsilon, weight.floats(at), bias.floats(at),
                                            x.in(at), residual.in(at), sum.in(at), y.in(at), moments.floats(at)},
                              back(whole, 1), back(in_parts, 3)};
  };
  return it;
}

/// The tensors are samples by tokens by heads, and the tables are by token alone.
inline FusedProblem rotation_problem(std::int64_t tokens, int half, bool bf16, float sign) {
  constexpr std::int64_t kSamples = 2, kHeads = 3;
  FusedProblem it("rotation");
  const std::int64_t size = std::int64_t{2} * half, count = kSamples * tokens * kHeads * size;
  const auto x = it.given(count, bf16), gradient = it.given(count, false);
  const auto cosines = it.given(tokens * size, false), sines = it.given(tokens * size, false);
  FusedProblem::Doubles output(count), passed(count);
  for (std::int64_t i = 0; i < count; ++i) {
    const bool is_first = i % size < half;
    const std::int64_t other = is_first ? i + half : i - half, place = i / size / kHeads % tokens * size + i % size;
    const double turn = (is_first ? sign : 1) * sines[place];
    output[i] = x[i] * cosines[place] + x[other] * turn;
    passed[i] += gradient[i] * cosines[place];
    passed[other] += gradient[i] * turn;
  }
  const auto y = it.wanted(output), for_x = it.wanted(passed, bf16);
  it.passes = [=](float* at) {
    const auto heads = [&](const FusedProblem::Tensor& tensor) {
      return HeadRows{tensor.in(at), tokens * kHeads * size, size, kHeads * size};
    };
    const auto pass = [&](bool backward, const FusedProblem::Tensor& from, const FusedProblem::Tensor& to) {
      return Rotate{kSamples,
                    kHeads,
                    tokens,
                    half,
                    sign,
                    backward,
                    heads(from),
                    {cosines.in(at), 0, 0, size},
                    {sines.in(at), 0, 0, size},
                    heads(to)};
    };
    return std::vector<Fused>{pass(false, x, y), pass(true, gradient, for_x)};
  };
  return it;
}

inline FusedProblem scaling_problem(std::int64_t pixels, int channels, bool bf16) {
  constexpr std::int64_t kSamples = 3;
  FusedProblem it("scaling");
  const std::int64_t count = kSamples * pixels * channels;
  const auto x = it.given(count, bf16), gradient = it.given(count, bf16), scale = it.given(kSamples * channels, bf16);
  const auto place = [&](std::int64_t i) { return i / channels / pixels * channels + i % channels; };
  FusedProblem::Doubles sums(kSamples * channels);
  for (std::int64_t i = 0; i < count; ++i) sums[place(i)] += gradient[i] * x[i];
  const auto y = it.wanted(for_each_index(count, [&](auto i) { return x[i] * scale[place(i)]; }), bf16);
  const auto for_x = it.wanted(for_each_index(count, [&](auto i) { return gradient[i] * scale[place(i)]; }), bf16);
  const auto for_scale = it.wanted(sums, bf16);
  it.passes = [=](float* at) {
    return std::vector<Fused>{ScaleChannels{kSamples, pixels, channels, x.in(at), scale.in(at), y.in(at)},
                              ScaleChannels{kSamples, pixels, channels, x.in(at), scale.in(at), for_x.in(at),
                                            gradient.in(at), for_scale.in(at)}};
  };
  return it;
}

/// The logits lie far from 0, and every third target is ignored.
inline FusedProblem cross_entropy_problem(std::int64_t rows, int classes, bool bf16, float smoothing) {
  FusedProblem it("cross-entropy");
  const auto logits = it.given(rows * classes, bf16, 8, 100), gradient = it.given(1, false, 1, 2);
  const auto targets = it.room(FusedProblem::Doubles(2 * rows)), log_sums = it.room(FusedProblem::Doubles(2 * rows));
  FusedProblem::Doubles losses(rows), passed(rows * classes);
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t target = row % 3 == 1 ? -100 : (classes - 1 + row * 37) % classes, at = row * classes;
    std::memcpy(&it.memory[targets.start + 2 * row], &target, sizeof(target));
    double sum = 0;
    for (int c = 0; c < classes; ++c) sum += std::exp(logits[at + c]);
    for (int c = 0; target >= 0 && c < classes; ++c) {
      const double share = double{smoothing} / classes + (c == target ? 1 - smoothing : 0);
      losses[row] += share * (std::log(sum) - logits[at + c]);
      passed[at + c] = gradient[0] * (std::exp(logits[at + c]) / sum - share);
    }
  }
  const auto result = it.wanted(losses);
  it.expect({logits.start, bf16, passed});
  it.passes = [=](float* at) {
    const auto pass = [&](const float* scale) {
      return CrossEntropyRows{rows, classes,   logits.in(at),     static_cast<const std::int64_t*>(targets.in(at).data),
                              -100, smoothing, result.floats(at), log_sums.floats(at),
                              scale};
    };
    return std::vector<Fused>{pass(nullptr), pass(gradient.floats(at))};
  };
  return it;
}

/// Every form of every kernel, with `rows` rows of an odd width and of a wide one.
inline std::vector<FusedProblem> fused_problems(std::int64_t rows) {
  std::vector<FusedProblem> all;
  for (const bool bf16 : {false, true}) {
    for (const bool other : {false, true}) {
      const int width = other ? 37 : 600;
      for (const Activation kind : {Activation::gelu, Activation::tanh_gelu, Activation::silu})
        all.push_back(activation_problem(kind, rows * width, bf16, other));
      all.push_back(drop_problem(rows * width, bf16));
      for (const bool adds : {false, true})
        all.push_back(norm_problem(rows, adds == other ? 37 : 600, bf16, other, adds));
      all.push_back(rotation_problem(rows, other ? 3 : 32, bf16, other ? 1 : -1));
      all.push_back(scaling_problem(2 * rows, other ? 37 : 64, bf16));
      all.push_back(cross_entropy_problem(rows, width, bf16, other ? 0.1F : 0));
    }
  }
  return all;
}

}  // namespace stagecraft::kernels::reference
