#include "core/engine/ops/loss.h"

#include <ATen/core/Reduction.h>
#include <ATen/ops/binary_cross_entropy.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/mse_loss.h>
#include <ATen/ops/stack.h>

#include "core/base/error.h"

namespace stagecraft {
namespace {

/// Sizes that follow the inputs' are known only now.
void check_target_count(const at::Tensor& predictions, const at::Tensor& targets, std::int64_t wanted) {
  if (targets.numel() == wanted) return;
  reject("--data: targets of shape {} do not fit the model's output of shape {}. Check the sizes of both.",
         format_shape(targets.sizes().vec()), format_shape(predictions.sizes().vec()));
}

at::Tensor shaped_like(const at::Tensor& predictions, const at::Tensor& targets) {
  check_target_count(predictions, targets, predictions.numel());
  return targets.to(predictions.scalar_type()).reshape_as(predictions);
}

/// A row of logits for each position, and its class or its row of probabilities.
std::pair<at::Tensor, at::Tensor> by_position(const Criterion& criterion, const at::Tensor& logits,
                                              const at::Tensor& targets) {
  const auto rows = [axis = criterion.class_axis](const at::Tensor& it) {
    return it.movedim(axis, -1).reshape({-1, it.size(axis)});
  };
  if (criterion.probabilities) return {rows(logits), rows(shaped_like(logits, targets))};
  check_target_count(logits, targets, logits.numel() / logits.size(criterion.class_axis));
  return {rows(logits), targets.flatten()};
}

}  // namespace

at::Tensor prepare_targets(at::Tensor targets, const LossSpec& spec) {
  const Criterion& criterion = spec.criterion;
  if (spec.channels_last_targets) targets = targets.movedim(-1, 1).contiguous();
  if (criterion.loss == Loss::cross_entropy && !criterion.probabilities) targets = targets.to(at::kLong);
  if (criterion.loss == Loss::binary_cross_entropy && targets.scalar_type() != at::kDouble)
    targets = targets.to(at::kFloat);
  if (spec.shifts_targets) targets = at::constant_pad_nd(targets.slice(1, 1), {0, 1}, criterion.ignore_index);
  return targets;
}

double count_targets(const at::Tensor& targets, const Criterion& criterion) {
  const auto all = static_cast<double>(targets.numel());
  if (criterion.loss == Loss::mse) return all;
  if (criterion.probabilities) return all / static_cast<double>(targets.size(criterion.class_axis));
  return targets.ne(criterion.ignore_index).sum().item<double>();
}

at::Tensor summed_loss(const Criterion& criterion, const at::Tensor& output, const at::Tensor& targets, int samples,
                       double label_smoothing) {
  const at::Tensor wide = output.scalar_type() == at::kDouble ? output : output.to(at::kFloat);
  if (criterion.loss == Loss::model) return wide.mean().mul(samples);
  const at::Tensor predicted = wide.size(0) > samples ? wide.narrow(0, 0, samples) : wide;
  if (criterion.loss == Loss::cross_entropy) {
    const auto [logits, classes] = by_position(criterion, predicted, targets);
    return at::cross_entropy_loss(logits, classes, {}, at::Reduction::Sum,
                                  criterion.probabilities ? kIgnoredTarget : criterion.ignore_index, label_smoothing);
  }
  const at::Tensor wanted = shaped_like(predicted, targets);
  if (criterion.loss == Loss::mse) return at::mse_loss(predicted, wanted, at::Reduction::Sum);
  const at::Tensor counts = wanted.ne(criterion.ignore_index).to(wanted.scalar_type()), labels = wanted.mul(counts);
  return criterion.after_sigmoid
             ? at::binary_cross_entropy(predicted, labels, counts, at::Reduction::Sum)
             : at::binary_cross_entropy_with_logits(predicted, labels, counts, {}, at::Reduction::Sum);
}

at::Tensor score_of(const Criterion& criterion, const at::Tensor& predictions, const at::Tensor& targets) {
  if (criterion.loss == Loss::binary_cross_entropy) {
    const at::Tensor wanted = shaped_like(predictions.to(at::kFloat), targets),
                     counts = wanted.ne(criterion.ignore_index);
    const at::Tensor said = predictions.gt(criterion.after_sigmoid ? 0.5 : 0);
    const at::Tensor right = said.eq(wanted.gt(0.5)).logical_and(counts).sum();
    return at::stack({counts.sum(), right, right});
  }
  if (criterion.loss != Loss::cross_entropy) return {};
  auto [logits, classes] = by_position(criterion, predictions, targets);
  if (criterion.probabilities) classes = classes.argmax(1);
  const at::Tensor counts = classes.ne(criterion.ignore_index);
  const at::Tensor best = std::get<1>(logits.topk(std::min<std::int64_t>(5, logits.size(1))));
  return at::stack({counts.sum(), logits.argmax(1).eq(classes).logical_and(counts).sum(),
                    best.eq(classes.unsqueeze(1)).logical_and(counts.unsqueeze(1)).sum()});
}

}  // namespace stagecraft
