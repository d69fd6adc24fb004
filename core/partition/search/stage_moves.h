#pragma once

#include <vector>

#include "core/partition/search/draws.h"
#include "core/partition/search/load_graph.h"

namespace stagecraft {

/// A random topological order that takes the stages one after another, and mostly follows a branch to its end.
std::vector<int> random_order(const LoadGraph& graph, const Assignment& stage_of, Random& random);

struct Annealed {
  Assignment best;  ///< the smallest bottleneck on the way
  Assignment last;  ///< where it came to rest
};

/// Simulated annealing that moves one node at a time to another stage. `heat` is about the share of the bottleneck by
/// which early moves may raise a load.
Annealed anneal(const LoadGraph& graph, const Assignment& start, int moves, double heat, Random& random,
                Budget& budget);

}  // namespace stagecraft
