#pragma once

// Functions of one number, for the CPU's loops and the GPU's threads. They have no branches or calls, so that a loop
// over them becomes vector instructions.

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define STAGECRAFT_ANYWHERE __host__ __device__
#else
#define STAGECRAFT_ANYWHERE __attribute__((always_inline))
#endif

namespace stagecraft::kernels {

template <class To, class From>
STAGECRAFT_ANYWHERE inline To with_bits_of(From from) {
  To to;
  memcpy(&to, &from, sizeof(to));
  return to;
}

/// The nearest bfloat16, with ties to the even one.
STAGECRAFT_ANYWHERE inline float rounded_to_bf16(float value) {
  const auto bits = with_bits_of<std::uint32_t>(value);
  const std::uint32_t nearest = (bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000;
  return with_bits_of<float>((bits & 0x7FFFFFFF) > 0x7F800000 ? 0x7FC00000U : nearest);
}

/// e^x, but 0 below e^-60 and infinite above e^60. Smaller numbers would become subnormal ones in later products, which
/// some processors take a hundred times as long for.
STAGECRAFT_ANYWHERE inline float flushed_exp(float x) {
  constexpr float kReach = 60, kToInteger = 12582912;  // 1.5 * 2^23, whose last place is 1
  const float shifted = x * 1.44269504F + kToInteger, twos = shifted - kToInteger;
  const float r = x - twos * 0.693359375F + twos * 2.12194440e-4F;  // ln 2 in two parts
  const float series =
      1 + r * (1 + r * (1.0F / 2 +
                        r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720 + r * (1.0F / 5040)))))));
  const float value = series * with_bits_of<float>((with_bits_of<std::uint32_t>(shifted) + 127) << 23);
  return x < -kReach ? 0 : x > kReach ? INFINITY : value;
}

enum class Activation { gelu, tanh_gelu, silu };

struct Activated {
  float value, slope;
};

template <Activation kKind>
STAGECRAFT_ANYWHERE inline Activated activate(float x) {
  if constexpr (kKind == Activation::gelu) {
    // The normal distribution's tail by formula 7.1.26 of Abramowitz and Stegun, to within 1e-7.
    const float t = 1 / (1 + 0.23164189F * fabsf(x)), bell = flushed_exp(-0.5F * x * x);
    const float tail =
        0.5F * bell * t *
        (0.254829592F + t * (-0.284496736F + t * (1.421413741F + t * (-1.453152027F + t * 1.061405429F))));
    const float share = x < 0 ? tail : 1 - tail;
    return {x * share, share + 0.39894228F * x * bell};
  } else {
    // Both are x sigmoid(u), since (1 + tanh v) / 2 = sigmoid(2 v).
    constexpr float kLinear = kKind == Activation::silu ? 1 : 1.59576912F, kCubic = 0.0713548163F;
    const float bend = kKind == Activation::silu ? 0 : kCubic * x * x;
    const float share = 1 / (1 + flushed_exp(-x * (kLinear + bend)));
    return {x * share, share + x * share * (1 - share) * (kLinear + 3 * bend)};
  }
}

}  // namespace stagecraft::kernels
