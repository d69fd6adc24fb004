#pragma once

#include <string>

#include "core/data/dataset.h"
#include "core/engine/loss_spec.h"

namespace stagecraft {

/// What the loss is chosen for.
struct LossData {
  const DataSpec* spec = nullptr;  ///< null where a model is only planned, or will get random samples
  std::string name;
  bool as_version_2 = false;  ///< for a run that began then: see RunRecord
};

struct LossChoice {
  Port output;
  LossSpec spec;  ///< without what the model's own loss needs
};

/// Whether an output may be a loss that the model has computed itself.
bool has_own_loss(const Graph& graph);

/// The output that the recipe names, or the only one that can be meant. Throws InputError if there are several or none.
LossChoice choose_loss(const Graph& graph, const Recipe& recipe, const LossData& data);

/// The one cross-entropy that goes into a model's own loss, if there is exactly one.
std::optional<OwnClassifier> find_classifier(const Graph& graph, ValueId loss);

}  // namespace stagecraft
