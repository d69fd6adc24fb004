#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/cpu/routines.h"

namespace stagecraft::kernels::cpu {

struct RowMoments {
  float mean = 0, inverse_deviation = 1;
};

/// The innermost loops of the fused passes and of attention, over one run of floats, for one instruction set. A result
/// may take the place of an operand.
struct RowRoutines {
  int lanes;

  /// By Activation. Either result may be null.
  std::array<void (*)(const float* input, float* values, float* slopes, Index count), 3> activate;
  void (*multiply)(const float* a, const float* b, float* result, Index count);
  void (*add)(const float* a, const float* b, float* result, Index count);
  /// sums += a b
  void (*add_products)(const float* a, const float* b, float* sums, Index count);
  /// result = a b + factor c d
  void (*mix)(const float* a, const float* b, float factor, const float* c, const float* d, float* result, Index count);
  /// result = factor input + shift
  void (*scale)(const float* input, float factor, float shift, float* result, Index count);
  float (*sum)(const float* input, Index count);
  float (*dot)(const float* a, const float* b, Index count);
  /// Leaves out NaN.
  float (*highest)(const float* input, Index count);
  /// result = e^(input - shift). Returns their sum.
  float (*exponentiate)(const float* input, float shift, float* result, Index count);
  /// The elements of a dropout's mask from `first` on, which are 0 or `kept`.
  void (*draw_mask)(std::uint64_t seed, Index first, float probability, float kept, float* mask, Index count);
  /// Sets scores to minus infinity where they are not allowed.
  void (*forbid)(const std::uint8_t* allowed, float* scores, Index count);
  /// result = factor weights (gradient - level)
  void (*softmax_gradient)(const float* weights, const float* gradient, float level, float factor, float* result,
                           Index count);

  RowMoments (*normalise)(const float* input, const float* weight, const float* bias, bool centres, float epsilon,
                          float* output, Index count);
  /// Adds to `sums`, which are the weight's and then the bias's.
  void (*normalise_back)(const float* input, const float* gradient, const float* weight, RowMoments moments,
                         bool centres, float* sums, float* result, Index count);
};

/// Those of the same instruction set.
const RowRoutines& row_routines(const Routines& routines);

}  // namespace stagecraft::kernels::cpu
