#pragma once

#include <string>
#include <vector>
#include "core/plan/profile.h"

namespace stagecraft {

// `nodes` are neighbours, in their order.

/// A text that is the same for stretches of a model that do the same work on tensors of the same shapes.
std::string likeness_of(const Dag& dag, const std::vector<int>& nodes);
/// In an order that stretches which are alike share.
std::vector<int> tensors_made_by(const Dag& dag, const std::vector<int>& nodes);
/// From one stretch to another that is like it.
void copy_costs(Costs& costs, const Dag& dag, const std::vector<int>& from, const std::vector<int>& to);

}  // namespace stagecraft
