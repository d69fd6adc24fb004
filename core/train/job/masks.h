#pragma once

#include <map>

#include "core/model/graph.h"

namespace stagecraft {

/// Stochastic depth, and some dropouts once decomposed, are exported as arithmetic on random numbers, without a flag
/// that says "training". Finds the values that they scale or shift a tensor by, each with the constant that leaves the
/// tensor as it is.
std::map<ValueId, double> find_masks(const Graph& graph);

}  // namespace stagecraft
