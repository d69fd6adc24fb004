#pragma once

#include "core/partition/search/load_graph.h"

namespace stagecraft {

/// For graphs with too many cuts to try them all. Returns an assignment no worse than `start`, once the budget is
/// spent or the bottleneck is down to `floor`.
Assignment search_locally(const LoadGraph& graph, const Assignment& start, double floor, Budget& budget);

}  // namespace stagecraft
