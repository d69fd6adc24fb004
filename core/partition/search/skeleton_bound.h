#pragma once

#include <cstdint>

#include "core/partition/search/load_graph.h"

namespace stagecraft {

/// A lower bound on the bottleneck, from all chains of cuts of a skeleton that has at most `max_cuts`. The dropped
/// links' seconds may be divided freely, and memory is left out. Returns from `floor`, a bound known already, up to
/// `ceiling`, and stays true when the budget runs out.
double skeleton_bound(const LoadGraph& graph, double floor, double ceiling, std::int64_t max_cuts, Budget& budget);

}  // namespace stagecraft
