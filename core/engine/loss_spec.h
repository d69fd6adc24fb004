#pragma once

#include <optional>
#include <vector>

#include "core/model/batch/batch_factors.h"
#include "core/settings/recipe.h"

namespace stagecraft {

/// How predictions are held against targets.
struct Criterion {
  Loss loss = Loss::cross_entropy;  ///< never `automatic`
  int class_axis = 1;               ///< of the predictions, under cross-entropy
  bool probabilities = false;       ///< the targets have a share for each class, rather than the index of one
  bool after_sigmoid = false;       ///< the predictions of a binary cross-entropy are probabilities, not logits
  std::int64_t ignore_index = kIgnoredTarget;
};

/// The classification within a model's own loss.
struct OwnClassifier {
  int operation = 0;  ///< that reads the next two
  ValueId predictions = kNoValue;
  ValueId targets = kNoValue;
  Criterion criterion;
};

/// All that the loss needs beyond the model's output.
struct LossSpec {
  Criterion criterion;
  bool channels_last_targets = false;  ///< they are N,H,W,C for an output of N,C,H,W
  bool shifts_targets = false;         ///< each position is to predict the target of the next

  // Of the model's own loss.
  int next_token_input = -1;  ///< the input that takes a text's targets, in a model that does not shift its labels
  std::vector<BatchFactor> factors;
  std::optional<OwnClassifier> classifier;
};

}  // namespace stagecraft
