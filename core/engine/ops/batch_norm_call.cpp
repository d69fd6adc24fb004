#include "core/engine/ops/batch_norm_call.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>

#include <cmath>

#include "core/engine/ops/own_backward.h"
#include "core/engine/runtime/layer_streams.h"
#include "core/engine/state/stage_state.h"

namespace stagecraft {
namespace {

constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

void* address_of(const at::Tensor& tensor) { return elements_of(tensor).data; }

/// In channels_last, and at an address that a GPU's kernels take.
at::Tensor in_rows(const at::Tensor& tensor) {
  const bool aligned = tensor.is_cpu() || reinterpret_cast<std::uintptr_t>(tensor.data_ptr()) % 16 == 0;
  return aligned ? tensor.contiguous(kChannelsLast) : tensor.clone(kChannelsLast);
}

/// Where a BatchNorm's backward pass leaves its results.
struct NormTargets {
  at::Tensor weight_sum, bias_sum;
  bool to_input = false, to_residual = false;
};

/// `result` is undefined unless there was both a sum and a clamp.
Tensors norm_gradients(kernels::BatchNorm norm, const NormTargets& targets, const at::Tensor& samples,
                       const at::Tensor& result, at::Tensor given) {
  const at::Tensor gradient = in_rows(std::exchange(given, {}));
  const auto fresh = [&] { return at::empty_like(samples, kChannelsLast); };
  // Writing over a tensor that has just been read saves fetching another from memory. On a GPU, a stream may have yet
  // to read one that the host has let go of.
  const auto reused = [&](const at::Tensor& tensor) {
    return tensor.is_cpu() && tensor.use_count() == 1 && tensor.storage().use_count() == 1 ? tensor : fresh();
  };
  // A GPU repeats the clamp sooner than it writes and reads a tensor.
  const bool keeps_passed = norm.silu || (!std::isnan(norm.low) && (samples.is_cpu() || result.defined()));
  const at::Tensor passed = keeps_passed ? reused(gradient) : at::Tensor();
  at::Tensor input_gradient;
  if (targets.to_input) input_gradient = targets.to_residual ? fresh() : keeps_passed ? passed : reused(gradient);
  norm.input = address_of(samples);
  this_stream().run(
      kernels::NormBackward{norm,
                            {address_of(result), address_of(gradient), address_of(passed), address_of(input_gradient),
                             floats_in(targets.weight_sum), floats_in(targets.bias_sum)}});
  return {input_gradient, !targets.to_residual ? at::Tensor() : keeps_passed ? passed : gradient};
}

class FusedNorm {
 public:
  FusedNorm(const BatchNormFusion& fusion, StageState& state, std::vector<Statistics::Entry> entries)
      : fusion_(fusion), state_(state), entries_(std::move(entries)) {}

  at::Tensor operator()(Frame& frame, const PassContext& pass) const {
    const Operation& operation = *fusion_.norm;
    const auto given = [&](ValueId id) { return id != kNoValue ? frame[id].toTensor() : at::Tensor(); };
    const at::Tensor input = given(operation.value_of("input")), residual = given(fusion_.residual);
    const auto suits = [&](const at::Tensor& it) {
      return it.scalar_type() == input.scalar_type() && it.sizes() == input.sizes() && it.is_contiguous(kChannelsLast);
    };
    const bool bf16 = input.scalar_type() == at::kBFloat16;
    if (!bf16 && input.scalar_type() != at::kFloat) return {};
    if (pass.mode == Mode::evaluate || input.dim() != 4 || !suits(input) || (residual.defined() && !suits(residual)))
      return {};
    const std::int64_t channels = input.size(1);
    const ValueId weight = operation.value_of("weight"), bias = operation.value_of("bias");
    const auto per_channel = [&](const at::Tensor& it) {
      return !it.defined() || (it.numel() == channels && it.is_contiguous());
    };
    if (input.numel() <= channels || !per_channel(given(weight)) || !per_channel(given(bias)) ||
        !per_channel(given(operation.value_of("running_mean"))) ||
        !per_channel(given(operation.value_of("running_var"))))
      return {};

    const at::Tensor moments = at::empty({2 * channels}, input.options().dtype(at::kFloat));
    const kernels::BatchNorm norm{input.numel() / channels,
                                  static_cast<int>(channels),
                                  address_of(input),
                                  floats_in(given(weight)),
                                  floats_in(given(bias)),
                                  *operation.find("eps")->as<double>(),
                                  fusion_.low,
                                  fusion_.high,
                                  floats_in(moments),
                                  floats_in(moments) + channels,
                                  bf16,
                                  fusion_.silu};
    at::Tensor output = at::empty(input.sizes(), input.options(), kChannelsLast);
    const kernels::NormForward forward{norm, address_of(residual), address_of(output), log_of(pass)};
    if (!this_stream().can_run(forward)) return {};
    this_stream().run(forward);

    const NormTargets targets{state_.gradient(weight), state_.gradient(bias), input.requires_grad(),
                              residual.defined() && residual.requires_grad()};
    set_backward(
        {input, residual}, {output},
        {input, residual.defined() && !std::isnan(norm.low) ? output : at::Tensor(), moments},
        [norm, targets](const Tensors& saved, Tensors gradients) {
          return norm_gradients(norm, targets, saved[0], saved[1], std::move(gradients[0]));
        },
        targets.weight_sum.defined() || targets.bias_sum.defined());
    return output;
  }

 private:
  kernels::NormLog log_of(const PassContext& pass) const {
    if (pass.mode != Mode::train || entries_.empty()) return {};
    const Statistics::Entry& it = entries_[pass.micro_batch];
    return {floats_in(it.mean),          floats_in(it.variance),
            floats_in(it.mean_momentum), floats_in(it.variance_momentum),
            floats_in(it.count),         static_cast<float>(*fusion_.norm->find("momentum")->as<double>())};
  }

  BatchNormFusion fusion_;
  StageState& state_;
  std::vector<Statistics::Entry> entries_;  ///< per micro-batch; none without running statistics
};

}  // namespace

FusedKernel make_batch_norm_call(const BatchNormFusion& fusion, StageState& state) {
  const Operation& norm = *fusion.norm;
  for (const ValueId id : {norm.value_of("weight"), norm.value_of("bias")}) {
    if (id != kNoValue && !state.is_stable_float32(id)) return {};
  }
  std::vector<Statistics::Entry> entries = state.statistics_entries(norm);
  if (entries.empty() && (norm.value_of("running_mean") != kNoValue || norm.value_of("running_var") != kNoValue))
    return {};
  return FusedNorm(fusion, state, std::move(entries));
}

}  // namespace stagecraft
