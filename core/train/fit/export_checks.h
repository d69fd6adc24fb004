#pragma once

#include <string>
#include <vector>

#include "core/engine/model.h"

namespace stagecraft {

// An export holds one forward pass, in one mode. These throw InputError where the model's code would give another
// result than that, or may.

void check_gradients_survive(const Model& model);
void check_evaluation_mode(const Model& model, bool in_training);

/// The inputs that the model never reads, by their index.
std::vector<int> unread_inputs(const Graph& graph);

/// The parameters that ask for a gradient, and can get none but 0.
std::vector<std::string> parameters_without_gradient(const Model& model);

}  // namespace stagecraft
