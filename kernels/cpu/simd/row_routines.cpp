// Highway compiles this file once for each instruction set, and the compiler vectorises its loops for that.

#include "kernels/cpu/row_routines.h"

#include <algorithm>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/row_routines.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stagecraft::kernels::cpu::HWY_NAMESPACE {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <Activation kKind>
void activate_run(const float* input, float* values, float* slopes, Index count) {
  if (slopes == nullptr) {
#pragma omp simd
    for (Index i = 0; i < count; ++i) values[i] = activate<kKind>(input[i]).value;
  } else if (values == nullptr) {
#pragma omp simd
    for (Index i = 0; i < count; ++i) slopes[i] = activate<kKind>(input[i]).slope;
  } else {
#pragma omp simd
    for (Index i = 0; i < count; ++i) {
      const float value = activate<kKind>(input[i]).value, slope = activate<kKind>(input[i]).slope;
      values[i] = value;
      slopes[i] = slope;
    }
  }
}

void multiply(const float* a, const float* b, float* result, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) result[i] = a[i] * b[i];
}

void add(const float* a, const float* b, float* result, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) result[i] = a[i] + b[i];
}

void add_products(const float* a, const float* b, float* sums, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) sums[i] += a[i] * b[i];
}

void mix(const float* a, const float* b, float factor, const float* c, const float* d, float* result, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) result[i] = a[i] * b[i] + factor * c[i] * d[i];
}

void scale(const float* input, float factor, float shift, float* result, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) result[i] = factor * input[i] + shift;
}

/// Several sums at once, which hides the latency of an addition and gathers less rounding.
template <typename Term>
HWY_INLINE float sum_of(Index count, const Term& term) {
  constexpr Index kSums = 32;
  float sums[kSums] = {};
  Index first = 0;
  for (; first + kSums <= count; first += kSums) {
#pragma omp simd
    for (Index i = 0; i < kSums; ++i) sums[i] += term(first + i);
  }
  float total = 0;
#pragma omp simd reduction(+ : total)
  for (Index i = first; i < count; ++i) total += term(i);
#pragma omp simd reduction(+ : total)
  for (const float part : sums) total += part;
  return total;
}

float sum(const float* input, Index count) {
  return sum_of(count, [=](Index i) { return input[i]; });
}

float dot(const float* a, const float* b, Index count) {
  return sum_of(count, [=](Index i) { return a[i] * b[i]; });
}

float highest(const float* input, Index count) {
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr hn::ScalableTag<float> kFloats;
  auto best = hn::Set(kFloats, -kInfinity);
  for (Index i = 0; i < count; i += static_cast<Index>(hn::Lanes(kFloats))) {
    const auto next = hn::LoadNOr(best, kFloats, input + i, count - i);
    best = hn::IfThenElse(next > best, next, best);
  }
  return hn::ReduceMax(kFloats, best);
}

float exponentiate(const float* input, float shift, float* result, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) result[i] = flushed_exp(input[i] - shift);
  return sum(result, count);
}

void draw_mask(std::uint64_t seed, Index first, float probability, float kept, float* mask, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) mask[i] = is_dropped(seed, first + i, probability) ? 0 : kept;
}

void forbid(const std::uint8_t* allowed, float* scores, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) scores[i] += allowed[i] != 0 ? 0 : -kInfinity;
}

void softmax_gradient(const float* weights, const float* gradient, float level, float factor, float* result,
                      Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) result[i] = factor * weights[i] * (gradient[i] - level);
}

RowMoments normalise(const float* input, const float* weight, const float* bias, bool centres, float epsilon,
                     float* output, Index count) {
  const auto size = static_cast<float>(count);
  const float mean = centres ? sum(input, count) / size : 0;
  const float squares = sum_of(count, [=](Index i) { return (input[i] - mean) * (input[i] - mean); });
  const float inverse = 1 / std::sqrt(squares / size + epsilon);
#pragma omp simd
  for (Index i = 0; i < count; ++i) output[i] = (input[i] - mean) * inverse * weight[i];
  if (bias != nullptr) add(output, bias, output, count);
  return {mean, inverse};
}

void normalise_back(const float* input, const float* gradient, const float* weight, RowMoments moments, bool centres,
                    float* sums, float* result, Index count) {
  const float mean = moments.mean, inverse = moments.inverse_deviation, size = static_cast<float>(count);
  const float level = centres ? dot(gradient, weight, count) / size : 0;
  const float slope =
      sum_of(count, [=](Index i) { return gradient[i] * weight[i] * (input[i] - mean); }) * inverse / size;
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    const float normal = (input[i] - mean) * inverse, given = gradient[i];
    sums[i] += given * normal;
    sums[count + i] += given;
    result[i] = inverse * (given * weight[i] - level - slope * normal);
  }
}

}  // namespace

RowRoutines routines_for_rows() {
  return {
      .lanes = hwy::HWY_NAMESPACE::MaxLanes(hwy::HWY_NAMESPACE::ScalableTag<float>()),
      .activate = {activate_run<Activation::gelu>, activate_run<Activation::tanh_gelu>, activate_run<Activation::silu>},
      .multiply = multiply,
      .add = add,
      .add_products = add_products,
      .mix = mix,
      .scale = scale,
      .sum = sum,
      .dot = dot,
      .highest = highest,
      .exponentiate = exponentiate,
      .draw_mask = draw_mask,
      .forbid = forbid,
      .softmax_gradient = softmax_gradient,
      .normalise = normalise,
      .normalise_back = normalise_back};
}

}  // namespace stagecraft::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stagecraft::kernels::cpu {

const RowRoutines& row_routines(const Routines& routines) {
  static const std::vector<RowRoutines> kSupported = [] {
    std::vector<RowRoutines> list;
    const std::int64_t supported = hwy::SupportedTargets();
#define STAGECRAFT_ADD_ROWS(target, space) \
  if ((supported & (target)) != 0) list.push_back(space::routines_for_rows());
    HWY_VISIT_TARGETS(STAGECRAFT_ADD_ROWS)
    return list;
  }();
  return *std::ranges::find(kSupported, routines.lanes, &RowRoutines::lanes);
}

}  // namespace stagecraft::kernels::cpu
#endif
