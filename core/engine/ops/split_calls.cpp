#include "core/engine/ops/split_calls.h"

#include <ATen/ops/embedding.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/where.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>
#include "core/engine/ops/autograd_node.h"
#include "core/engine/ops/collective_call.h"
#include "core/engine/ops/divisions.h"
#include "core/model/batch/axes.h"
#include "core/model/split/tensor_parallel.h"

namespace stagecraft {
namespace {

/// As a logit it has no probability, and unlike minus infinity it makes no NaN.
constexpr double kNoChance = -1e30;

void take_own_part(const Operation& operation, Frame& frame) {
  const c10::IValue& whole = frame[operation.value_of("self")];
  // What belongs to the other mode is not there.
  if (whole.isTensor())
    frame[operation.results[0]] = own_part(whole.toTensor(), with_length(*operation.division, frame));
}

void add_once(const Operation& operation, Frame& frame) {
  const at::Tensor& sum = frame[operation.value_of("self")].toTensor();
  frame[operation.results[0]] = operation.division->rank == 0
                                    ? sum.add(frame[operation.value_of("other")].toTensor().to(sum.scalar_type()))
                                    : sum;
}

// An index beyond either end of the whole table is left to fail, on the first or the last rank.
void look_up_own_rows(const Operation& operation, Frame& frame) {
  const Division& rows = *operation.division;
  const std::int64_t first = rows.start_of(rows.rank), count = rows.own_size();
  const at::Tensor indices = frame[operation.value_of("indices")].toTensor().sub(first);
  at::Tensor elsewhere = rows.rank > 0 ? indices.lt(0) : indices.ge(count);
  if (rows.rank > 0 && rows.rank + 1 < rows.degree) elsewhere = elsewhere.logical_or(indices.ge(count));
  const auto padding = static_cast<std::int64_t>(number_in(operation, "padding_idx").value_or(-1)) - first;
  frame[operation.results[0]] =
      at::embedding(frame[operation.value_of("weight")].toTensor(), indices.masked_fill(elsewhere, 0),
                    padding >= 0 && padding < count ? padding : -1)
          .masked_fill(elsewhere.unsqueeze(-1), 0);
}

struct CondenseBackward : torch::autograd::Node {
  explicit CondenseBackward(const at::Tensor& logits)
      : Node(torch::autograd::collect_next_edges(logits)), type(logits.scalar_type()) {}

  torch::autograd::variable_list apply(torch::autograd::variable_list&& gradients) override {
    if (!gradients[0].defined()) return {at::Tensor()};
    const at::Tensor all = std::exchange(powers, {}).mul_(gradients[0].narrow(1, 1, 1).div(sums));
    return {all.scatter_add_(1, places, gradients[0].narrow(1, 0, 1).masked_fill(elsewhere, 0).to(all.scalar_type()))
                .to(type)};
  }

  at::ScalarType type;
  at::Tensor powers, sums, places, elsewhere;
};

void condense_logits(const Operation& operation, Frame& frame) {
  const Division& classes = *operation.division;
  const at::Tensor logits = frame[operation.value_of("self")].toTensor(),
                   targets = frame[operation.value_of("target")].toTensor();
  const auto node = make_autograd_node<CondenseBackward>(logits);
  const at::Tensor own = targets.sub(classes.start_of(classes.rank)).unsqueeze(1);
  node->places = own.clamp(0, classes.own_size() - 1);
  node->elsewhere = own.ne(node->places);
  const at::Tensor others =
      logits.detach().to(at::promote_types(logits.scalar_type(), at::kFloat), false, /*copy=*/true);
  const at::Tensor picked = others.gather(1, node->places);
  others.scatter_(1, node->places, picked.masked_fill(node->elsewhere.logical_not(), kNoChance));
  const at::Tensor highest = others.amax(1, true).clamp_min(kNoChance);
  node->powers = others.sub_(highest).exp_();
  node->sums = node->powers.sum(1, true).clamp_min(1);
  const at::Tensor pairs = at::stack({picked.masked_fill(node->elsewhere, kNoChance), highest.add(node->sums.log())}, 1)
                               .flatten(1)
                               .variable_data();
  if (c10::GradMode::is_enabled() && logits.requires_grad()) torch::autograd::set_history(pairs, node);
  frame[operation.results[0]] = pairs;
  // The inverse of `start_of`. A target beyond the classes stays beyond the pairs.
  const at::Tensor unit = targets.div(classes.size / classes.units, "floor");
  frame[operation.results[1]] =
      at::where(targets.lt(0), targets, unit.add(1).mul(classes.degree).sub(1).div(classes.units, "floor").mul(2));
}

}  // namespace

Call make_split_call(const Operation& operation) {
  if (collective_kind(operation)) return make_collective_call(operation);
  const auto run = operation.target == kOwnPart          ? take_own_part
                   : operation.target == kAddOnce        ? add_once
                   : operation.target == kEmbeddingPart  ? look_up_own_rows
                   : operation.target == kCondenseLogits ? condense_logits
                                                         : nullptr;
  if (run == nullptr) return {};
  return [&operation, run](Frame& frame, const PassContext&) { run(operation, frame); };
}

}  // namespace stagecraft
