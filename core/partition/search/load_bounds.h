#pragma once

#include "core/partition/search/load_graph.h"

namespace stagecraft {

// Lower bounds on the bottleneck. Those with a `floor`, a bound known already, return at least that, and stay true
// when the budget runs out.

/// The nodes' seconds spread evenly, or the longest node on the fastest stage.
double work_bound(const LoadGraph& graph);

/// Every node lies in some stage, which is no lighter than the lightest set around that node.
double node_bound(const LoadGraph& graph, double floor, Budget& budget);

/// Lets nodes be divided freely, but charges each stage the least traffic of any stage at its place in the graph.
double traffic_bound(const LoadGraph& graph, double floor, double ceiling, Budget& budget);

}  // namespace stagecraft
