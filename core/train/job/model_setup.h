#pragma once

#include "core/engine/model.h"
#include "core/hub/hub_model.h"
#include "core/train/fit/loss_choice.h"

namespace stagecraft {

/// Normalises the graph and applies the recipe's loss, weights, freezing and adapters.
Model make_model(const std::string& source, Graph graph, const Recipe& recipe, const LossData& data = {},
                 const HubModel* hub = nullptr);

/// Throws InputError if no parameter would change.
void check_trainable(const Model& model);

}  // namespace stagecraft
