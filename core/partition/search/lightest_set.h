#pragma once

#include <vector>

#include "core/partition/search/load_graph.h"

namespace stagecraft {

/// Finds the lightest set of nodes that holds some nodes and lacks others, as a minimum cut of a flow network.
/// Any set counts, whether or not it lies between two cuts, so no stage that meets the conditions is lighter.
class LightestSet {
 public:
  /// A set weighs the seconds of the tensors that enter or leave it, plus `node_share` of its nodes' seconds.
  LightestSet(const LoadGraph& graph, double node_share);

  /// Stops early, with a value that is too small, if the budget runs out.
  double weigh(const std::vector<int>& inside, const std::vector<int>& outside, Budget& budget);

 private:
  struct Arc {
    int head;
    int next;  ///< the tail's next arc, or -1
    double capacity;
  };

  void connect(int tail, int head, double capacity);
  double augment(const std::vector<int>& inside, Budget& budget);

  std::vector<Arc> arcs_;  ///< arc a is the reverse of arc a ^ 1
  std::vector<int> first_arc_;
  std::vector<double> spare_;    ///< per arc: the capacity that is left
  std::vector<bool> drains_;     ///< per vertex: whether flow ends there
  std::vector<int> entered_by_;  ///< per vertex, during a search: the arc that led to it
};

}  // namespace stagecraft
