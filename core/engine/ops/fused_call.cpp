#include "core/engine/ops/fused_call.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>
#include <torch/csrc/autograd/saved_variable.h>

#include <cmath>

#include "core/engine/ops/autograd_node.h"
#include "core/engine/runtime/layer_streams.h"
#include "core/engine/state/stage_state.h"

namespace stagecraft {
namespace {

constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

float* floats_in(const at::Tensor& tensor) { return tensor.defined() ? tensor.data_ptr<float>() : nullptr; }

void* elements_of(const at::Tensor& tensor) { return tensor.defined() ? tensor.data_ptr() : nullptr; }

/// In channels_last, and at an address that a GPU's kernels take.
at::Tensor in_rows(const at::Tensor& tensor) {
  const bool aligned = tensor.is_cpu() || reinterpret_cast<std::uintptr_t>(tensor.data_ptr()) % 16 == 0;
  return aligned ? tensor.contiguous(kChannelsLast) : tensor.clone(kChannelsLast);
}

struct FusedBackward : torch::autograd::Node {
  using Node::Node;

  torch::autograd::variable_list apply(torch::autograd::variable_list&& gradients) override {
    if (!gradients[0].defined()) return torch::autograd::variable_list(num_outputs());
    const at::Tensor samples = input.unpack(), result = output.unpack();
    const at::Tensor gradient = in_rows(std::exchange(gradients[0], {}));
    const auto fresh = [&] { return at::empty_like(samples, kChannelsLast); };
    // Writing over a tensor that has just been read saves fetching another from memory. On a GPU, a stream may have yet
    // to read one that the host has let go of.
    const auto reused = [&](const at::Tensor& tensor) {
      return tensor.is_cpu() && tensor.use_count() == 1 && tensor.storage().use_count() == 1 ? tensor : fresh();
    };
    const bool has_edges = num_outputs() > 0, to_input = has_edges && should_compute_output(0),
               to_residual = has_edges && should_compute_output(1);
    // A GPU repeats the clamp sooner than it writes and reads a tensor.
    const bool keeps_passed = !std::isnan(norm.low) && (samples.is_cpu() || result.defined());
    const at::Tensor passed = keeps_passed ? reused(gradient) : at::Tensor();
    at::Tensor input_gradient;
    if (to_input) input_gradient = to_residual ? fresh() : keeps_passed ? passed : reused(gradient);
    norm.input = elements_of(samples);
    this_stream().run(kernels::NormBackward{norm,
                                            {elements_of(result), elements_of(gradient), elements_of(passed),
                                             elements_of(input_gradient), floats_in(weight_sum), floats_in(bias_sum)}});
    if (!has_edges) return {};
    return {input_gradient, !to_residual ? at::Tensor() : keeps_passed ? passed : gradient};
  }

  void release_variables() override {
    input.reset_data();
    output.reset_data();
  }

  kernels::BatchNorm norm;
  torch::autograd::SavedVariable input, output;
  at::Tensor moments;  ///< what `norm` points into
  at::Tensor weight_sum, bias_sum;
};

class FusedNorm {
 public:
  FusedNorm(const Fusion& fusion, StageState& state, std::vector<Statistics::Entry> entries)
      : fusion_(fusion), state_(state), entries_(std::move(entries)) {}

  bool operator()(Frame& frame, const PassContext& pass) const {
    const Operation& operation = *fusion_.norm;
    const auto given = [&](ValueId id) { return id != kNoValue ? frame[id].toTensor() : at::Tensor(); };
    const at::Tensor input = given(operation.value_of("input")), residual = given(fusion_.residual);
    const auto suits = [&](const at::Tensor& it) {
      return it.scalar_type() == input.scalar_type() && it.sizes() == input.sizes() && it.is_contiguous(kChannelsLast);
    };
    const bool bf16 = input.scalar_type() == at::kBFloat16;
    if (!bf16 && input.scalar_type() != at::kFloat) return false;
    if (pass.mode == Mode::evaluate || input.dim() != 4 || !suits(input) || (residual.defined() && !suits(residual)))
      return false;
    const std::int64_t channels = input.size(1);
    const ValueId weight = operation.value_of("weight"), bias = operation.value_of("bias");
    const auto per_channel = [&](const at::Tensor& it) {
      return !it.defined() || (it.numel() == channels && it.is_contiguous());
    };
    if (input.numel() <= channels || !per_channel(given(weight)) || !per_channel(given(bias)) ||
        !per_channel(given(operation.value_of("running_mean"))) ||
        !per_channel(given(operation.value_of("running_var"))))
      return false;

    const at::Tensor moments = at::empty({2 * channels}, input.options().dtype(at::kFloat));
    const kernels::BatchNorm norm{input.numel() / channels,
                                  static_cast<int>(channels),
                                  elements_of(input),
                                  floats_in(given(weight)),
                                  floats_in(given(bias)),
                                  *operation.find("eps")->as<double>(),
                                  fusion_.low,
                                  fusion_.high,
                                  floats_in(moments),
                                  floats_in(moments) + channels,
                                  bf16};
    const at::Tensor output = at::empty(input.sizes(), input.options(), kChannelsLast);
    const kernels::NormForward forward{norm, elements_of(residual), elements_of(output), log_of(pass)};
    if (!this_stream().can_run(forward)) return false;
    this_stream().run(forward);

    const bool trains = state_.bucket_of(weight) >= 0 || state_.bucket_of(bias) >= 0;
    const bool passes_on = torch::autograd::compute_requires_grad(input, residual);
    if (c10::GradMode::is_enabled() && !operation.no_grad && (trains || passes_on)) {
      // Autograd makes its caller wait for the stream of a node only if that has no edges.
      auto edges = passes_on ? torch::autograd::collect_next_edges(input, residual) : torch::autograd::edge_list();
      const auto node = make_autograd_node<FusedBackward>(std::move(edges));
      node->norm = norm;
      node->input = {input.detach(), false};
      if (residual.defined() && !std::isnan(norm.low)) node->output = {output.detach(), false};
      node->moments = moments;
      node->weight_sum = state_.gradient(weight);
      node->bias_sum = state_.gradient(bias);
      torch::autograd::set_history(output, node);
    }
    for (const ValueId id : fusion_.results) frame[id] = output;
    return true;
  }

 private:
  kernels::NormLog log_of(const PassContext& pass) const {
    if (pass.mode != Mode::train || entries_.empty()) return {};
    const Statistics::Entry& it = entries_[pass.micro_batch];
    return {floats_in(it.mean),          floats_in(it.variance),
            floats_in(it.mean_momentum), floats_in(it.variance_momentum),
            floats_in(it.count),         static_cast<float>(*fusion_.norm->find("momentum")->as<double>())};
  }

  Fusion fusion_;
  StageState& state_;
  std::vector<Statistics::Entry> entries_;  ///< per micro-batch; none without running statistics
};

}  // namespace

FusedCall make_fused_call(const Fusion& fusion, StageState& state) {
  if (!state.model().kernels || !state.model().channels_last) return {};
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
