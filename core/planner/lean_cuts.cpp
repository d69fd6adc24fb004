#include "core/planner/lean_cuts.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/indices.h"
#include "core/simulate/memory.h"

namespace stagecraft {
namespace {

// The work grows with the square of the places to cut at.
constexpr int kMostPlaces = 4096;

/// What a node adds to a stage that begins after the node `since`, which would have brought it in already.
struct Share {
  int since = -1;
  double resident = 0;
  double saved = 0;
  double inputs = 0;
};

struct NodeBytes {
  NodeCost cost;
  double made = 0;
  std::vector<Share> shares;
  std::vector<std::pair<int, double>> last_reads;  ///< producers and bytes
};

std::vector<NodeBytes> bytes_by_node(const Profile& profile, const Costs& costs, Precision precision,
                                     const Recipe& recipe) {
  const Dag& dag = profile.dag;
  std::vector<NodeBytes> nodes;
  for (const NodeCost& cost : costs.nodes) nodes.push_back({cost});
  const auto share = [&](const std::vector<int>& readers, Share it) {
    for (const int reader : readers) {
      nodes[reader].shares.push_back(it);
      it.since = reader;
    }
  };
  for (const DagState& state : dag.state)
    share(state.readers, {.resident = resident_bytes(profile, state, precision, recipe)});
  for (int index = 0; index < count_of(dag.tensors); ++index) {
    const DagTensor& tensor = dag.tensors[index];
    if (tensor.readers.empty()) continue;
    share(tensor.readers, {.since = tensor.producer, .inputs = costs.tensor_bytes[index]});
    nodes[tensor.producer].made += costs.tensor_bytes[index];
    nodes[tensor.readers.back()].last_reads.emplace_back(tensor.producer, costs.tensor_bytes[index]);
  }
  return nodes;
}

/// From 0 to the number of nodes. If there are too many, of each run of them the one that the fewest bytes cross.
std::vector<int> places_to_cut(const std::vector<NodeBytes>& nodes, const CutRules& rules, int stages) {
  std::vector<double> crossing{0};
  for (const NodeBytes& node : nodes) {
    crossing.push_back(crossing.back() + node.made);
    for (const auto& [producer, bytes] : node.last_reads) crossing.back() -= bytes;
  }
  std::vector<int> allowed(nodes.size() - 1);
  std::iota(allowed.begin(), allowed.end(), 1);
  if (rules.positions) allowed = *rules.positions;
  const int run = 1 + count_of(allowed) / std::max(kMostPlaces, 2 * stages);
  std::vector<int> places{0};
  for (int index = 0; index < count_of(allowed); ++index) {
    if (index % run == 0) places.push_back(allowed[index]);
    if (crossing[allowed[index]] < crossing[places.back()]) places.back() = allowed[index];
  }
  places.push_back(count_of(nodes));
  return places;
}

/// The bytes of a stage that grows by a node at a time.
struct GrowingStage {
  int first = 0;
  double resident = 0;
  StageBytes bytes;

  void add(const NodeBytes& node, bool goes_back) {
    for (const Share& share : node.shares) {
      if (share.since >= first) continue;
      resident += share.resident;
      bytes.saved += share.saved;
      bytes.inputs += share.inputs;
    }
    resident += node.cost.packed_bytes;
    bytes.saved += node.cost.saved_bytes;
    bytes.scratch = std::max(bytes.scratch, node.cost.scratch_bytes);
    bytes.backward = std::max(bytes.backward, bytes.saved + node.cost.scratch_bytes);
    bytes.sent += node.made;
    for (const auto& [producer, size] : node.last_reads) bytes.sent -= producer >= first ? size : 0;
    bytes.goes_back |= goes_back;
  }
};

double peak_of(const StageBytes& bytes, bool recompute, int in_flight) {
  if (!bytes.goes_back) return bytes.inputs + bytes.scratch;
  const double saved = recompute ? 0 : bytes.saved;
  return in_flight * bytes.inputs + (in_flight - 1) * saved + std::max(saved, bytes.backward);
}

}  // namespace

std::optional<LeanCuts> lean_cuts(const Profile& profile, const Plan& layout, const Recipe& recipe,
                                  const CutRules& rules, const std::vector<StageUse>& uses, double bound) {
  const Costs costs = costs_at(profile, divide_up(layout.batch, layout.micro_batches));
  const std::vector<NodeBytes> nodes = bytes_by_node(profile, costs, layout.precision, recipe);
  const int stages = count_of(uses);
  const std::vector<int> places = places_to_cut(nodes, rules, stages);
  struct Best {
    double peak = 0;
    int from = -1;  ///< where its last stage begins
  };
  // Per place and number of stages before it.
  std::vector<std::vector<Best>> best(places.size(), std::vector<Best>(stages + 1, {bound}));
  best[0][0].peak = 0;
  for (int from = 0; from + 1 < count_of(places); ++from) {
    std::vector<int> open;
    for (int stage = 0; stage < stages; ++stage) {
      if (best[from][stage].peak < bound) open.push_back(stage);
    }
    GrowingStage growing{.first = places[from]};
    for (int to = from + 1; to < count_of(places) && !open.empty(); ++to) {
      for (int node = places[to - 1]; node < places[to]; ++node)
        growing.add(nodes[node], profile.dag.nodes[node].backward);
      if (growing.resident + (growing.bytes.goes_back ? growing.bytes.saved : 0) >= bound) break;
      const StageBytes plain = on_device(growing.bytes, profile, costs.samples, from == 0, false),
                       recomputed = on_device(growing.bytes, profile, costs.samples, from == 0, true);
      for (const int stage : open) {
        const bool recompute = layout.stages[stage].recompute;
        const double own = growing.resident + peak_of(recompute ? recomputed : plain, recompute, uses[stage].in_flight);
        const double peak = std::max(best[from][stage].peak, own * uses[stage].sharing);
        if (peak < best[to][stage + 1].peak) best[to][stage + 1] = {peak, from};
      }
    }
  }
  if (best.back()[stages].from < 0) return std::nullopt;
  LeanCuts cuts{std::vector<int>(nodes.size()), best.back()[stages].peak};
  for (int stage = stages - 1, to = count_of(places) - 1; stage >= 0; --stage) {
    const int from = best[to][stage + 1].from;
    std::fill(cuts.stage_of.begin() + places[from], cuts.stage_of.begin() + places[to], stage);
    to = from;
  }
  return cuts;
}

}  // namespace stagecraft
