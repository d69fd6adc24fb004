#pragma once

#include <vector>

#include "core/base/indices.h"
#include "core/model/dag.h"

namespace stagecraft {

/// Visits every cut but the empty one once, each after all cuts that it contains, by adding and removing one node at
/// a time. `add(node)` arrives at a new cut and returns whether to go on; `remove(node)` steps back to an earlier one.
/// Returns whether the walk was complete.
template <typename Add, typename Remove>
bool walk_cuts(const Adjacency& adjacency, Add add, Remove remove) {
  std::vector<int> missing;  // per node: predecessors outside the cut
  std::vector<int> ready;    // the nodes with none, in the order in which they became so
  for (const auto& predecessors : adjacency.predecessors) {
    if (predecessors.empty()) ready.push_back(count_of(missing));
    missing.push_back(count_of(predecessors));
  }

  // After ready[i], only entries behind i may join, so each cut has one path. Trying the last entry first puts
  // subsets first.
  std::vector<int> path;
  for (int next = count_of(ready) - 1; next >= 0 || !path.empty();) {
    if (path.empty() || next > path.back()) {
      const int node = ready[next];
      for (const int successor : adjacency.successors[node]) {
        if (--missing[successor] == 0) ready.push_back(successor);
      }
      if (!add(node)) return false;
      path.push_back(next);
      next = count_of(ready) - 1;
    } else {
      const int node = ready[path.back()];
      for (const int successor : adjacency.successors[node]) {
        if (missing[successor]++ == 0) ready.pop_back();
      }
      remove(node);
      next = path.back() - 1;
      path.pop_back();
    }
  }
  return true;
}

}  // namespace stagecraft
