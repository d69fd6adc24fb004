#pragma once

#include <optional>

#include "core/partition/antichain_dag.h"
#include "core/partition/search/load_graph.h"

namespace stagecraft {

struct SearchResult {
  std::optional<Assignment> stage_of;  ///< the best found below the ceiling
  double lower_bound = 0;
};

/// Finds the smallest bottleneck between `floor`, a known lower bound, and `ceiling`, over all chains of nested cuts.
/// Unless the budget runs out, the lower bound ends at that bottleneck, or at the ceiling if there is none below it.
/// `empty_stages` relaxes the problem: any stage may hold nothing.
SearchResult search_cuts(const LoadGraph& graph, const AntichainDag& cuts, double floor, double ceiling,
                         bool empty_stages, Budget& budget);

}  // namespace stagecraft
