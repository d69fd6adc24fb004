#include "core/partition/boundaries.h"

#include <cmath>
#include <limits>

#include "core/base/indices.h"

namespace stagecraft {

// Only nodes of the two stages change sides. That unites the cut with the boundary before and intersects it with the
// one after, and unions and intersections of cuts are cuts.
std::optional<StageOf> with_boundary_moved(StageOf stage_of, int boundary, const Cut& cut) {
  for (int node = 0; node < count_of(stage_of); ++node) {
    if (stage_of[node] == boundary || stage_of[node] == boundary + 1) stage_of[node] = boundary + (cut[node] ? 0 : 1);
  }
  if (!contains(stage_of, boundary) || !contains(stage_of, boundary + 1)) return std::nullopt;
  return stage_of;
}

std::optional<StageOf> with_stage_split(StageOf stage_of, int stage, const Cut& cut) {
  for (int& other : stage_of) {
    if (other > stage) ++other;
  }
  return with_boundary_moved(std::move(stage_of), stage, cut);
}

StageOf with_boundary_removed(StageOf stage_of, int boundary) {
  for (int& stage : stage_of) {
    if (stage > boundary) --stage;
  }
  return stage_of;
}

std::optional<StageOf> with_nodes_moved(const Dag& dag, StageOf stage_of, int first, int end, int stage) {
  const int stages = std::ranges::max(stage_of) + 1;
  if (stage < 0 || stage >= stages) return std::nullopt;
  std::fill(stage_of.begin() + first, stage_of.begin() + end, stage);
  // The nodes are in a topological order, so ancestors lie before the range and descendants after it.
  const Adjacency adjacency = adjacency_of(dag);
  for (int node = first - 1; node >= 0; --node) {
    for (const int reader : adjacency.successors[node]) stage_of[node] = std::min(stage_of[node], stage_of[reader]);
  }
  for (int node = end; node < count_of(stage_of); ++node) {
    for (const int input : adjacency.predecessors[node]) stage_of[node] = std::max(stage_of[node], stage_of[input]);
  }
  StageOf used = stage_of;
  sort_unique(used);
  if (count_of(used) < stages) return std::nullopt;
  return stage_of;
}

Cut cut_of(const StageOf& stage_of, int boundary) {
  Cut cut;
  for (const int stage : stage_of) cut.push_back(stage <= boundary);
  return cut;
}

std::vector<int> crossing_tensors(const Dag& dag, const Cut& cut) {
  std::vector<int> tensors;
  for (int index = 0; index < count_of(dag.tensors); ++index) {
    const DagTensor& tensor = dag.tensors[index];
    if (cut[tensor.producer] && std::ranges::any_of(tensor.readers, [&](int reader) { return !cut[reader]; })) {
      tensors.push_back(index);
    }
  }
  return tensors;
}

int nearest_boundary(const StageOf& stage_of, const Cut& cut) {
  std::pair best(count_of(cut) + 1, -1);
  for (int boundary = std::ranges::max(stage_of) - 1; boundary >= 0; --boundary) {
    const auto moved = with_boundary_moved(stage_of, boundary, cut);
    if (!moved) continue;
    int changes = 0;
    for (int node = 0; node < count_of(cut); ++node)
      changes += static_cast<int>(cut[node] != (stage_of[node] <= boundary));
    best = std::min(best, {changes, boundary});
  }
  return best.second;
}

Cut middle_cut(const StageOf& stage_of, int stage, const std::vector<double>& node_seconds) {
  std::vector<int> members;
  double excess = 0;  // of the second half over the first
  for (int node = 0; node < count_of(stage_of); ++node) {
    if (stage_of[node] != stage) continue;
    members.push_back(node);
    excess += node_seconds[node];
  }
  int last = members.front();
  double best = std::numeric_limits<double>::infinity();
  members.pop_back();
  for (const int node : members) {
    excess -= 2 * node_seconds[node];
    if (std::abs(excess) > best) break;
    best = std::abs(excess);
    last = node;
  }
  Cut cut(stage_of.size());
  std::fill_n(cut.begin(), last + 1, true);
  return cut;
}

}  // namespace stagecraft
