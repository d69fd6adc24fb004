#pragma once

#include <stop_token>
#include <vector>

#include "core/api/snapshot.h"
#include "core/partition/cut.h"

namespace stagecraft::gui {

/// The DAG of cuts and the dynamic programming table over it, for people to look at. A wide graph has too many cuts for
/// that; it then holds a path through the plan's boundaries and the cuts near a focus.
///
///     best(B, k) = min over cuts A within B of  max(best(A, k - 1), load of a stage from A to B)
struct CutTable {
  struct State {
    Cut cut;
    int size = 0;  ///< in nodes
    std::vector<int> antichain;
    double sent_bytes = 0;
    std::vector<int> successors;  ///< the states with one more node
    std::vector<double> best;  ///< per number of stages less 1: the smallest bottleneck that reaches it, or kUnlimited
    std::vector<int> from;     ///< likewise: where the last of those stages begins, or -1
  };

  std::vector<State> states;  ///< by size, from the empty cut to the full one
  std::vector<int> path;      ///< states from the first to the last, through the plan's boundaries
  std::vector<int> ends;      ///< per stage of the plan, the state where it ends
  bool complete = false;      ///< whether these are all the cuts

  /// -1 if it is not in the table.
  int find(const Cut& cut) const;
  /// Per stage, where it ends in the partition with the smallest bottleneck.
  std::vector<int> best_ends() const;
};

/// The result is of no use once `stop` has been requested.
CutTable make_cut_table(const Snapshot& snapshot, const Cut& focus, const std::stop_token& stop = {});

}  // namespace stagecraft::gui
