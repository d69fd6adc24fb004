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
  refuse("target-shape",
         "@data: targets of shape {} do not fit the model's output of shape {}. Check the sizes of both.",
         format_shape(targets.sizes().vec()), format_shape(predictions.sizes().vec()));
}

at::Tensor shaped_like(const at::Tensor& predictions, const at::Tensor& targets) {
  check_target_count(predictions, targets, predictions.numel());
  return targets.to(predictions.scalar_type()).reshape_as(predictions);
}

at::Tensor widened(const at::Tensor& tensor) {
  return tensor.scalar_type() == at::kDouble ? tensor : tensor.to(at::kFloat);
}

/// Without the repeats that fill a micro-batch of a fixed size.
at::Tensor predictions_for(const at::Tensor& output, int samples) {
  return widened(output.size(0) > samples ? output.narrow(0, 0, samples) : output);
}

class CrossEntropy : public LossFunction {
 public:
  explicit CrossEntropy(const Criterion& criterion) : criterion_(criterion) {}

  at::Tensor converted(const at::Tensor& targets) const override {
    return criterion_.probabilities ? targets : targets.to(at::kLong);
  }

  double count(const at::Tensor& targets) const override {
    if (!criterion_.probabilities) return targets.ne(criterion_.ignore_index).sum().item<double>();
    return LossFunction::count(targets) / static_cast<double>(targets.size(criterion_.class_axis));
  }

  at::Tensor sum(const at::Tensor& output, const at::Tensor& targets, int samples,
                 double label_smoothing) const override {
    const auto [logits, classes] = by_position(predictions_for(output, samples), targets);
    return at::cross_entropy_loss(logits, classes, {}, at::Reduction::Sum,
                                  criterion_.probabilities ? kIgnoredTarget : criterion_.ignore_index, label_smoothing);
  }

  at::Tensor score(const at::Tensor& predictions, const at::Tensor& targets) const override {
    auto [logits, classes] = by_position(predictions, targets);
    if (criterion_.probabilities) classes = classes.argmax(1);
    const at::Tensor counts = classes.ne(criterion_.ignore_index);
    const at::Tensor best = std::get<1>(logits.topk(std::min<std::int64_t>(5, logits.size(1))));
    return at::stack({counts.sum(), logits.argmax(1).eq(classes).logical_and(counts).sum(),
                      best.eq(classes.unsqueeze(1)).logical_and(counts.unsqueeze(1)).sum()});
  }

 private:
  /// A row of logits for each position, and its class or its row of probabilities.
  std::pair<at::Tensor, at::Tensor> by_position(const at::Tensor& logits, const at::Tensor& targets) const {
    const int axis = criterion_.class_axis;
    const auto rows = [axis](const at::Tensor& it) { return it.movedim(axis, -1).reshape({-1, it.size(axis)}); };
    if (criterion_.probabilities) return {rows(logits), rows(shaped_like(logits, targets))};
    check_target_count(logits, targets, logits.numel() / logits.size(axis));
    return {rows(logits), targets.flatten()};
  }

  Criterion criterion_;
};

class BinaryCrossEntropy : public LossFunction {
 public:
  explicit BinaryCrossEntropy(const Criterion& criterion) : criterion_(criterion) {}

  at::Tensor converted(const at::Tensor& targets) const override { return widened(targets); }

  double count(const at::Tensor& targets) const override {
    return targets.ne(criterion_.ignore_index).sum().item<double>();
  }

  at::Tensor sum(const at::Tensor& output, const at::Tensor& targets, int samples,
                 double /*label_smoothing*/) const override {
    const at::Tensor predicted = predictions_for(output, samples), wanted = shaped_like(predicted, targets);
    const at::Tensor counts = wanted.ne(criterion_.ignore_index).to(wanted.scalar_type()), labels = wanted.mul(counts);
    return criterion_.after_sigmoid
               ? at::binary_cross_entropy(predicted, labels, counts, at::Reduction::Sum)
               : at::binary_cross_entropy_with_logits(predicted, labels, counts, {}, at::Reduction::Sum);
  }

  at::Tensor score(const at::Tensor& predictions, const at::Tensor& targets) const override {
    const at::Tensor wanted = shaped_like(predictions.to(at::kFloat), targets);
    const at::Tensor counts = wanted.ne(criterion_.ignore_index);
    const at::Tensor said = predictions.gt(criterion_.after_sigmoid ? 0.5 : 0);
    const at::Tensor right = said.eq(wanted.gt(0.5)).logical_and(counts).sum();
    return at::stack({counts.sum(), right, right});
  }

 private:
  Criterion criterion_;
};

class SquaredError : public LossFunction {
 public:
  at::Tensor sum(const at::Tensor& output, const at::Tensor& targets, int samples,
                 double /*label_smoothing*/) const override {
    const at::Tensor predicted = predictions_for(output, samples);
    return at::mse_loss(predicted, shaped_like(predicted, targets), at::Reduction::Sum);
  }
};

/// The model's output is the loss, corrected so that its mean over the samples is the whole batch's.
class OwnLoss : public LossFunction {
 public:
  at::Tensor sum(const at::Tensor& output, const at::Tensor& /*targets*/, int samples,
                 double /*label_smoothing*/) const override {
    return widened(output).mean().mul(samples);
  }
};

}  // namespace

std::unique_ptr<LossFunction> make_loss(const Criterion& criterion) {
  switch (criterion.loss) {
    case Loss::binary_cross_entropy: return std::make_unique<BinaryCrossEntropy>(criterion);
    case Loss::mse: return std::make_unique<SquaredError>();
    case Loss::model: return std::make_unique<OwnLoss>();
    case Loss::automatic:
    case Loss::cross_entropy: break;
  }
  return std::make_unique<CrossEntropy>(criterion);
}

at::Tensor prepare_targets(at::Tensor targets, const LossSpec& spec) {
  if (spec.channels_last_targets) targets = targets.movedim(-1, 1).contiguous();
  targets = make_loss(spec.criterion)->converted(targets);
  return spec.shifts_targets ? at::constant_pad_nd(targets.slice(1, 1), {0, 1}, spec.criterion.ignore_index) : targets;
}

}  // namespace stagecraft
