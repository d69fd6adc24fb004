#pragma once

#include <vector>

#include "core/partition/search/load_graph.h"

namespace stagecraft {

/// A stage that starts at a fixed cut, and whose end moves one node at a time.
class OpenStage {
 public:
  /// What a move adds.
  struct Change {
    double seconds = 0;  ///< of the stage's nodes
    double traffic = 0;  ///< of the tensors that enter or leave it
    double sent = 0;     ///< of the tensors that cross its end, which include those that skip it
  };

  /// Empty at first. It starts after the nodes that `stage_of` puts before `stage`.
  OpenStage(const LoadGraph& graph, const Assignment& stage_of, int stage);

  int size() const { return size_; }
  /// The nodes that can join the stage or leave it.
  const std::vector<int>& movable() const { return movable_; }
  Change change_by(int node) const;
  void move(int node);

 private:
  enum class Place : char { kBefore, kInside, kAfter };

  void list(int node);
  void unlist(int node);

  const LoadGraph& graph_;
  std::vector<Place> places_;
  /// Per node: its successors in the stage if it is inside, else its predecessors after the stage.
  std::vector<int> blockers_;
  std::vector<int> readers_inside_;  ///< per tensor; the next likewise
  std::vector<int> readers_after_;
  std::vector<int> movable_;
  std::vector<int> slots_;  ///< per movable node: its position in that list
  int size_ = 0;
};

}  // namespace stagecraft
