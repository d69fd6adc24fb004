#include "core/partition/search/open_stage.h"

#include "core/base/indices.h"

namespace stagecraft {

OpenStage::OpenStage(const LoadGraph& graph, const Assignment& stage_of, int stage)
    : graph_(graph),
      places_(graph.nodes(), Place::kBefore),
      blockers_(graph.nodes()),
      readers_inside_(graph.dag.tensors.size()),
      readers_after_(graph.dag.tensors.size()),
      slots_(graph.nodes()) {
  for (int node = 0; node < graph.nodes(); ++node) {
    if (stage_of[node] < stage) continue;
    places_[node] = Place::kAfter;
    for (const int other : graph.adjacency.predecessors[node]) blockers_[node] += stage_of[other] >= stage;
    for (const int tensor : graph.tensors.inputs[node]) ++readers_after_[tensor];
    if (blockers_[node] == 0) list(node);
  }
}

OpenStage::Change OpenStage::change_by(int node) const {
  // Leaving undoes joining, so this counts as if the node were after the stage.
  const int inside = places_[node] == Place::kInside;
  const std::vector<double>& tensor_seconds = graph_.problem.tensor_seconds;
  Change change{.seconds = graph_.problem.node_seconds[node]};
  for (const int tensor : graph_.tensors.outputs[node]) change.sent += tensor_seconds[tensor];
  change.traffic = change.sent;
  for (const int tensor : graph_.tensors.inputs[node]) {
    const bool last = readers_after_[tensor] + inside == 1;
    if (last) change.sent -= tensor_seconds[tensor];
    if (places_[graph_.dag.tensors[tensor].producer] == Place::kBefore) {
      if (readers_inside_[tensor] == inside) change.traffic += tensor_seconds[tensor];
    } else if (last) {
      change.traffic -= tensor_seconds[tensor];
    }
  }
  return inside ? Change{-change.seconds, -change.traffic, -change.sent} : change;
}

void OpenStage::move(int node) {
  const bool joins = places_[node] == Place::kAfter;
  const int step = joins ? 1 : -1;
  places_[node] = joins ? Place::kInside : Place::kAfter;
  size_ += step;
  for (const int tensor : graph_.tensors.inputs[node]) {
    readers_inside_[tensor] += step;
    readers_after_[tensor] -= step;
  }
  const std::vector<int>& predecessors = graph_.adjacency.predecessors[node];
  const std::vector<int>& successors = graph_.adjacency.successors[node];
  for (const int other : joins ? predecessors : successors) {
    if (places_[other] != Place::kBefore && blockers_[other]++ == 0) unlist(other);
  }
  for (const int other : joins ? successors : predecessors) {
    if (places_[other] != Place::kBefore && --blockers_[other] == 0) list(other);
  }
}

void OpenStage::list(int node) {
  slots_[node] = count_of(movable_);
  movable_.push_back(node);
}

void OpenStage::unlist(int node) {
  slots_[movable_.back()] = slots_[node];
  movable_[slots_[node]] = movable_.back();
  movable_.pop_back();
}

}  // namespace stagecraft
