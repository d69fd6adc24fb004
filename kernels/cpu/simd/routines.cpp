// Highway compiles this file once for each instruction set, and with it the loops that it includes.

#include "kernels/cpu/routines.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/routines.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stagecraft::kernels::cpu::HWY_NAMESPACE {
namespace {

#include "kernels/cpu/simd/vectors.inc"
// This needs the above.
#include "kernels/cpu/simd/bf16.inc"
// These need both.
#include "kernels/cpu/simd/batch_norm.inc"
#include "kernels/cpu/simd/depthwise.inc"
#include "kernels/cpu/simd/matrix.inc"
#include "kernels/cpu/simd/winograd.inc"
// This needs the products' last step.
#include "kernels/cpu/simd/packed.inc"

// It works on a copy of its argument, which no store can change, so the compiler vectorises it.
void update(const Update& given, Index begin, Index end) {
  const Update local = given;
  const float clip = clip_factor(local);
#pragma omp simd
  for (Index i = begin; i < end; ++i) update_element(local, clip, i);
}

}  // namespace

Routines routines() {
  const bool has_bf16 = kHasPairInstruction && __builtin_cpu_supports("avx512bf16") != 0;
  return {.name = hwy::TargetName(HWY_TARGET),
          .lanes = kLanes,
          .registers = kRegisters,
          .copy = copy_rows,
          .add = add_rows,
          .transpose = transpose_rows,
          .widen = widen,
          .narrow = narrow,
          .round = round_to_bf16,
          .pair = pair,
          .multiply = multiply,
          .panel_width = kPanelWidth,
          .multiply_floats = multiply_packed<false>,
          .multiply_pairs = has_bf16 || !kHasPairInstruction ? multiply_packed<true> : nullptr,
          .has_bf16 = has_bf16,
          .winograd_2 = winograd_routines<Winograd2>(),
          .winograd_4 = winograd_routines<Winograd4>(),
          .depthwise = depthwise,
          .add_depthwise_gradient = add_depthwise_gradient,
          .add_moments = add_moments,
          .normalise = normalise,
          .pass_gradient = pass_gradient,
          .input_gradient = input_gradient,
          .update = update};
}

}  // namespace stagecraft::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stagecraft::kernels::cpu {

const std::vector<Routines>& supported_routines() {
  static const std::vector<Routines> kSupported = [] {
    std::vector<Routines> list;
    const std::int64_t supported = hwy::SupportedTargets();
#define STAGECRAFT_ADD_TARGET(target, space) \
  if ((supported & (target)) != 0) list.push_back(space::routines());
    HWY_VISIT_TARGETS(STAGECRAFT_ADD_TARGET)
    std::ranges::stable_sort(list, std::greater(), &Routines::lanes);
    return list;
  }();
  return kSupported;
}

}  // namespace stagecraft::kernels::cpu
#endif
