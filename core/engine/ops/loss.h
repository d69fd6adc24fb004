#pragma once

#include <ATen/core/Tensor.h>

#include "core/engine/loss_spec.h"

namespace stagecraft {

struct LossTerms {
  at::Tensor sum;  ///< undefined if this is only a score
  /// In an evaluation of a classifier, three counts: of targets, of those with the highest logit, and of those with one
  /// of the five highest.
  at::Tensor score;
  double score_weight = 1;  ///< below 1 if the samples were repeated to fill the micro-batch
};

/// A batch's targets, on the host, in the form that the functions below take.
at::Tensor prepare_targets(at::Tensor targets, const LossSpec& spec);
/// What the sum of the loss over those is divided by.
double count_targets(const at::Tensor& targets, const Criterion& criterion);

/// Over the first `samples` of the output. `targets` must be on its device.
at::Tensor summed_loss(const Criterion& criterion, const at::Tensor& output, const at::Tensor& targets, int samples,
                       double label_smoothing);
/// See LossTerms. Undefined for a loss that does not classify.
at::Tensor score_of(const Criterion& criterion, const at::Tensor& predictions, const at::Tensor& targets);

}  // namespace stagecraft
