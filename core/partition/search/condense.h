#pragma once

#include <vector>

#include "core/partition/search/load_graph.h"

namespace stagecraft {

struct Condensed {
  Dag dag;
  PartitionProblem problem;
  std::vector<int> group_of;  ///< per node of the original: its node here
};

/// Makes a node of each group. Groups are numbered in a topological order; the nodes of group -1 are left out, and a
/// tensor to or from them adds to the seconds of its producer or first reader.
Condensed merge_nodes(const Dag& dag, const PartitionProblem& problem, std::vector<int> group_of);

/// Merges a node into its predecessor if it takes no time, has no other, and sends on no more than it alone is sent:
/// a view, or an element taken from a tuple. Moving it to that predecessor's stage raises no load, so if stages may be
/// empty the best bottleneck stays the same. Each such node on a side branch would double the number of cuts.
Condensed condense(const LoadGraph& graph);

}  // namespace stagecraft
