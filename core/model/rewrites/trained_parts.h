#pragma once

#include <string>
#include <vector>
#include "core/model/graph.h"

namespace stagecraft {

struct Recipe;

// Each throws InputError for a glob that matches no parameter.

/// Leaves trainable what the recipe trains in full. Under LoRA and `train_only`, that includes the `head`.
void choose_trained(Graph& graph, const Recipe& recipe, const std::vector<std::string>& head);
/// Has each BatchNorm of a normalised graph that the recipe has frozen run as in eval mode.
void freeze_statistics(Graph& graph, const Recipe& recipe);
/// Sets each parameter's share of the learning rate, and whether it decays.
void form_groups(Graph& graph, const Recipe& recipe);

}  // namespace stagecraft
