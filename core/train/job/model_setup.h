#pragma once

#include "core/engine/model.h"
#include "core/train/fit/loss_choice.h"

namespace stagecraft {

/// Normalises the graph and applies the recipe's loss, freezing and weights.
Model make_model(const std::string& source, Graph graph, const Recipe& recipe, const LossData& data = {});

/// Throws InputError if no parameter would change.
void check_trainable(const Model& model);

}  // namespace stagecraft
