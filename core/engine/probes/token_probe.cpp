#include "core/engine/probes/token_probe.h"

#include "core/engine/ops/tensors.h"
#include "core/engine/probes/host_pass.h"

namespace stagecraft {
namespace {

/// Added to the weights, since a layer that starts at zero would hide what it will come to see.
constexpr double kProbeNoise = 0.05;

/// Each token from `first` up to `end` becomes another that the model has.
at::Tensor with_other_tokens(const at::Tensor& tokens, std::int64_t first, std::int64_t end) {
  at::Tensor changed = tokens.clone();
  const at::Tensor part = changed.slice(1, first, end);
  part.copy_(part.div(2, "floor").masked_fill(part.le(0), 1));
  return changed;
}

}  // namespace

TokenSight probe_tokens(const Model& model, Batch batch, int tokens, int labels) {
  std::vector<at::Tensor> inputs;
  for (HostTensor& input : batch.inputs) {
    const bool is_mask = model.graph.inputs[inputs.size()].name == "attention_mask";
    inputs.push_back(to_tensor(std::move(input)));
    if (is_mask) inputs.back().fill_(1);
  }
  const std::int64_t length = inputs[tokens].size(1), at = (length - 1) / 2;
  std::vector<std::vector<at::Tensor>> trials;
  for (const auto& [first, end] : {std::pair(at, at), {0, at}, {at, at + 1}, {at + 1, length}}) {
    trials.push_back(inputs);
    trials.back()[tokens] = with_other_tokens(inputs[tokens], first, end);
    if (labels < 0) continue;
    trials.push_back(trials.back());
    trials.back()[labels] = with_other_tokens(inputs[labels], 0, at + 1);
  }
  const ValueId output = model.nodes.output;
  const std::vector<Frame> frames = HostPass(model, {output}, kProbeNoise).run(trials);
  const auto result = [&](std::size_t trial) { return frames[trial][output].toTensor().to(at::kDouble); };

  // What other labels up to a position do to the loss depends only on the predictions for those.
  const auto seen = [&](std::size_t trial) {
    if (labels >= 0) return result(2 * trial).sub(result(2 * trial + 1)).mean();
    return result(trial).select(model.loss.criterion.class_axis == 1 ? 2 : 1, at);
  };
  const bool is_narrow = model.graph.values[output].type.dtype < DType::float32;
  const double rounding = (is_narrow ? 2e-2 : labels >= 0 ? 5e-6 : 1e-4) * result(0).abs().max().item<double>();
  const auto differs = [&](std::size_t trial) {
    return seen(trial).sub(seen(0)).abs().max().item<double>() > rounding;
  };
  return {labels < 0 && differs(1), differs(2), differs(3)};
}

}  // namespace stagecraft
