#pragma once

#include <optional>
#include <vector>

#include "core/partition/partition.h"

namespace stagecraft {

/// Where boundaries must and may lie.
struct CutRules {
  /// Per node, how many pinned boundaries lie before it; empty if none is pinned.
  std::vector<int> section_of;
  /// If set, a boundary that is not pinned lies before one of these nodes, in the graph's own order. Ascending.
  std::optional<std::vector<int>> positions;

  bool allow_any_cut() const { return section_of.empty() && !positions; }
  int fewest_stages() const;
  int most_stages(int nodes) const;
};

/// `partition` under the rules, which must allow its number of stages. Its lower bound holds without them.
Partition partition_by_rules(const Dag& dag, const PartitionProblem& problem, const CutRules& rules,
                             const std::stop_token& stop = {});

}  // namespace stagecraft
