#pragma once

// Both passes of the GPU's fused BatchNorm on seeded tensors, held against plain loops in float64. A GPU and the
// harness on the CPU run the same cases.

#include <gtest/gtest.h>

#include <array>
#include <string>

#include "kernels/cuda/batch_norm.h"
#include "tests/kernels/fused_problems.h"
#include "tests/kernels/reference.h"

namespace stagecraft::kernels::cuda {

struct NormCase {
  int rows, channels;
  bool bf16;
  bool affine, has_residual;
  float low, high;
  float offset = 0;  ///< of the input
  bool silu = false;
};

/// Each form of the fusion in each type, over these rows and channels.
inline std::vector<NormCase> norm_cases(const std::vector<std::pair<int, int>>& sizes) {
  constexpr float kNone = reference::kPoison;
  std::vector<NormCase> cases;
  for (const auto& [rows, channels] : sizes) {
    for (const bool bf16 : {false, true}) {
      cases.push_back({rows, channels, bf16, false, false, kNone, kNone});
      cases.push_back({rows, channels, bf16, true, true, kNone, kNone});
      cases.push_back({rows, channels, bf16, true, true, 0, kNone});
      cases.push_back({rows, channels, bf16, true, false, -0.5F, 0.75F});
      cases.push_back({rows, channels, bf16, true, false, 0, kNone, 20});
      cases.push_back({rows, channels, bf16, true, false, kNone, kNone, 0, true});
    }
  }
  return cases;
}

/// All tensors lie in one buffer. Results, the workspace and the gaps between them start as NaN.
class NormProblem {
 public:
  NormProblem(const NormCase& form, int multiprocessors)
      : form_(form),
        tiles_(tiles_of({.rows = form.rows, .channels = form.channels, .bf16 = form.bf16}, multiprocessors)) {
    std::mt19937 random(form.rows + form.channels);
    for (int part = 0; part < kParts; ++part) {
      starts_[part] = memory.size();
      std::vector<float> values(count_of(part), reference::kPoison);
      if (part <= kGradient || (part >= kWeight && part <= kBiasSum))
        values = reference::random_floats(std::ssize(values), random);
      for (float& value : values) value += part == kInput ? form.offset : 0;
      for (std::size_t i = 0; i < values.size(); i += is_narrow(part) ? 2 : 1) {
        memory.push_back(is_narrow(part) ? with_bits_of<float>(bf16_bits(values[i]) | bf16_bits(values[i + 1]) << 16)
                                         : values[i]);
      }
      ends_[part] = memory.size();
      memory.resize((memory.size() + 7) / 4 * 4, reference::kPoison);
    }
  }

  NormArguments<NormForward> forward(float* base) const {
    const auto at = [&](Part part) { return base + starts_[part]; };
    const BatchNorm norm{form_.rows,
                         form_.channels,
                         at(kInput),
                         form_.affine ? at(kWeight) : nullptr,
                         form_.affine ? at(kBias) : nullptr,
                         kEpsilon,
                         form_.low,
                         form_.high,
                         at(kMean),
                         at(kVariance),
                         form_.bf16,
                         form_.silu};
    const NormLog log{at(kLoggedMean),       at(kLoggedVariance), at(kMeanMomentum),
                      at(kVarianceMomentum), at(kCount),          kMomentum};
    return {{norm, form_.has_residual ? at(kResidual) : nullptr, at(kOutput), log}, tiles_, at(kWorkspace)};
  }

  NormArguments<NormBackward> backward(float* base) const {
    const auto at = [&](Part part, bool wanted = true) { return wanted ? base + starts_[part] : nullptr; };
    const NormGradients gradients{at(kOutput, keeps_passed() && !form_.silu),
                                  at(kGradient),
                                  at(kPassed, keeps_passed()),
                                  at(kInputGradient),
                                  at(kWeightSum, form_.affine),
                                  at(kBiasSum, form_.affine)};
    return {{forward(base).pass.norm, gradients}, tiles_, at(kWorkspace)};
  }

  /// `after` is the buffer once both passes have run on it.
  void check(const std::vector<float>& after) const {
    SCOPED_TRACE(::testing::Message() << form_.rows << " x " << form_.channels << (form_.bf16 ? " bf16" : " float32")
                                      << (form_.has_residual ? " with a residual" : "") << " from " << form_.low);
    const Expected expected = expected_with(values_of(after, kOutput));
    for (int part = 0; part < kParts; ++part) {
      for (std::size_t i = ends_[part]; i < (part + 1 < kParts ? starts_[part + 1] : after.size()); ++i)
        EXPECT_TRUE(std::isnan(after[i])) << "written past part " << part;
      if (part == kWorkspace || (part == kPassed && !keeps_passed())) continue;
      // An output is rounded twice, by up to 2^-8 of itself. SiLU's slope is that of a rounded value.
      EXPECT_LE(reference::relative_error(values_of(after, part), expected[part]),
                is_narrow(part) || (form_.bf16 && form_.silu) ? 0x1p-7 : reference::kTolerance)
          << "part " << part;
    }
  }

  std::vector<float> memory;

 private:
  // clang-format off
  enum Part {
    kInput, kResidual, kGradient, kOutput, kPassed, kInputGradient,
    kWeight, kBias, kWeightSum, kBiasSum, kMean, kVariance, kLoggedMean, kLoggedVariance, kMeanMomentum, kVarianceMomentum,
    kCount, kWorkspace, kParts
  };
  // clang-format on
  using Expected = std::array<std::vector<double>, kParts>;
  static constexpr double kEpsilon = 1e-2;
  static constexpr float kMomentum = 0.25F;

  bool keeps_passed() const { return form_.silu || (form_.has_residual && !std::isnan(form_.low)); }
  bool is_narrow(int part) const { return form_.bf16 && part <= kInputGradient; }

  std::size_t count_of(int part) const {
    if (part >= kCount) return part == kCount ? 1 : workspace_floats(tiles_);
    return static_cast<std::size_t>(form_.channels) * (part <= kInputGradient ? form_.rows : 1);
  }

  std::vector<float> values_of(const std::vector<float>& buffer, int part) const {
    std::vector<float> values;
    for (std::size_t i = starts_[part]; i < ends_[part]; ++i) {
      const auto bits = with_bits_of<std::uint32_t>(buffer[i]);
      if (is_narrow(part)) values.push_back(with_bits_of<float>(bits << 16));
      values.push_back(with_bits_of<float>(is_narrow(part) ? bits & 0xFFFF0000 : bits));
    }
    return values;
  }

  /// The kernel's own output tells what was clamped, since rounding decides that at the bounds.
  Expected expected_with(const std::vector<float>& output) const {
    Expected it;
    for (int part = 0; part < kParts; ++part) {
      const std::vector<float> start = values_of(memory, part);
      it[part].assign(start.begin(), start.end());
    }
    it[kCount] = {1};
    const double rows = form_.rows;
    for (int c = 0; c < form_.channels; ++c) {
      const auto sum = [&](const auto& term) {
        double total = 0;
        for (std::size_t i = c; i < output.size(); i += form_.channels) total += term(i);
        return total;
      };
      const double mean = sum([&](std::size_t i) { return it[kInput][i]; }) / rows;
      const double squares = sum([&](std::size_t i) { return std::pow(it[kInput][i] - mean, 2); });
      const double deviation = std::sqrt(squares / rows + kEpsilon);
      const double weight = form_.affine ? it[kWeight][c] : 1, bias = form_.affine ? it[kBias][c] : 0;
      const auto normal = [&](std::size_t i) { return (it[kInput][i] - mean) / deviation; };
      const auto passed = [&](std::size_t i) {
        if (form_.silu) return it[kGradient][i] * reference::slope_of(Activation::silu, normal(i) * weight + bias);
        return output[i] <= form_.low || output[i] >= form_.high ? 0 : it[kGradient][i];
      };
      const double for_bias = sum(passed), for_weight = sum([&](std::size_t i) { return passed(i) * normal(i); });
      for (std::size_t i = c; i < output.size(); i += form_.channels) {
        const double value = normal(i) * weight + bias + (form_.has_residual ? it[kResidual][i] : 0);
        it[kOutput][i] = form_.silu ? reference::activated(Activation::silu, value)
                                    : std::fmin(std::fmax(value, form_.low), form_.high);
        it[kPassed][i] = passed(i);
        it[kInputGradient][i] = weight / deviation * (passed(i) - (for_bias + normal(i) * for_weight) / rows);
      }
      it[kWeightSum][c] += form_.affine ? for_weight : 0;
      it[kBiasSum][c] += form_.affine ? for_bias : 0;
      it[kMean][c] = it[kLoggedMean][c] = mean;
      it[kVariance][c] = squares / rows;
      it[kLoggedVariance][c] = squares / (rows - 1);
      it[kMeanMomentum][c] = it[kVarianceMomentum][c] = kMomentum;
    }
    return it;
  }

  NormCase form_;
  NormTiles tiles_;
  std::array<std::size_t, kParts> starts_{}, ends_{};
};

}  // namespace stagecraft::kernels::cuda
