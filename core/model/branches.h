#pragma once

#include <vector>

#include "core/model/dag.h"

namespace stagecraft {

/// Lists of nodes that share no edge and no state, so that they can run at once.
using Branches = std::vector<std::vector<int>>;

/// Cuts ascending `nodes` into sections that run one after another, each of one branch or of several.
///
///     a -> b -> c -> e        {{a}}, {{b, c}, {d}}, {{e}}
///      \-> d ------/
std::vector<Branches> find_branches(const Dag& dag, const std::vector<int>& nodes);

}  // namespace stagecraft
