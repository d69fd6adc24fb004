#pragma once

#include <string>

#include "core/data/dataset.h"
#include "core/engine/loss_spec.h"

namespace stagecraft {

/// How one output of a model can be held against the data's targets.
struct TargetFit {
  LossSpec spec;
  bool same_classes = false;  ///< the output has as many as the data
  Diagnostic misfit;          ///< why it cannot, with the remedy; empty if it can
};

/// Under the recipe's loss, which is not the model's own. Throws InputError if the class axis cannot be known, unless
/// the `last_axis` that fits is to be taken.
TargetFit fit_targets(const Graph& graph, ValueId output, const Recipe& recipe, const DataSpec& data, bool last_axis);

/// Where there is no data: for targets that would fit.
LossSpec loss_without_targets(const Graph& graph, ValueId output, const Recipe& recipe);

}  // namespace stagecraft
