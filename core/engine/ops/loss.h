#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include "core/engine/loss_spec.h"

namespace stagecraft {

struct LossTerms {
  at::Tensor sum;  ///< undefined if this is only a score
  /// In an evaluation of a classifier, three counts: of targets, of those with the highest logit, and of those with one
  /// of the five highest.
  at::Tensor score;
  double score_weight = 1;  ///< below 1 if the samples were repeated to fill the micro-batch
  /// If they are kept: the predictions as samples x positions x classes, and any targets as samples x all the rest.
  at::Tensor predictions, targets;
  int micro_batch = 0;
};

/// The arithmetic of one kind of loss. It is kept as a sum and a count until the whole batch has been counted.
class LossFunction {
 public:
  virtual ~LossFunction() = default;

  /// A batch's targets, on the host, in the type that the others take.
  virtual at::Tensor converted(const at::Tensor& targets) const { return targets; }
  /// What the sum over those is divided by.
  virtual double count(const at::Tensor& targets) const { return static_cast<double>(targets.numel()); }
  /// Over the first `samples` of the output. `targets` must be on its device.
  virtual at::Tensor sum(const at::Tensor& output, const at::Tensor& targets, int samples,
                         double label_smoothing) const = 0;
  /// See LossTerms. Undefined for a loss that does not classify.
  virtual at::Tensor score(const at::Tensor& /*predictions*/, const at::Tensor& /*targets*/) const { return {}; }
};

std::unique_ptr<LossFunction> make_loss(const Criterion& criterion);

/// A batch's targets, on the host, as the loss takes them.
at::Tensor prepare_targets(at::Tensor targets, const LossSpec& spec);

}  // namespace stagecraft
