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
/// Branches of which one has more than `most_share` of the operations count as one.
std::vector<Branches> find_branches(const Dag& dag, const std::vector<int>& nodes, double most_share = 1);

/// On the CPU a branch has fewer cores for its small operators. That pays only if no one branch has more of the work.
inline constexpr double kMostShareOnCpu = 0.8;

}  // namespace stagecraft
