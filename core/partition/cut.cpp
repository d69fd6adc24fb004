#include "core/partition/cut.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/partition/cut_walk.h"

namespace stagecraft {
namespace {

std::vector<int> nodes_named(const Dag& dag, const std::string& name, Prefer prefer) {
  const auto found = std::ranges::find(dag.nodes, name, &DagNode::name);
  std::vector<int> nodes;
  for (int node = 0; node < count_of(dag.nodes); ++node) {
    if (!name.empty() && is_within(dag.nodes[node].module, name)) nodes.push_back(node);
  }
  if (!nodes.empty() && (prefer == Prefer::module || found == dag.nodes.end())) return nodes;
  if (found == dag.nodes.end()) {
    refuse("unknown-cut", "Cannot cut after '{}': the model has no module or node of that name. Check its spelling.",
           name);
  }
  return {static_cast<int>(found - dag.nodes.begin())};
}

}  // namespace

Cut cut_through(const Dag& dag, const std::vector<int>& nodes) {
  const Adjacency adjacency = adjacency_of(dag);
  Cut cut(dag.nodes.size());
  for (const int node : nodes) cut[node] = true;
  for (int node = count_of(cut) - 1; node >= 0; --node) {
    if (!cut[node]) continue;
    for (const int predecessor : adjacency.predecessors[node]) cut[predecessor] = true;
  }
  return cut;
}

Cut cut_after(const Dag& dag, const std::vector<std::string>& names, Prefer prefer) {
  std::vector<int> nodes;
  for (const std::string& name : names) std::ranges::copy(nodes_named(dag, name, prefer), std::back_inserter(nodes));
  return cut_through(dag, nodes);
}

std::vector<int> antichain(const Dag& dag, const Cut& cut) {
  Cut last = cut;
  for (const DagTensor& tensor : dag.tensors) {
    if (std::ranges::any_of(tensor.readers, [&](int reader) { return cut[reader]; })) last[tensor.producer] = false;
  }
  std::vector<int> nodes;
  for (int node = 0; node < count_of(last); ++node) {
    if (last[node]) nodes.push_back(node);
  }
  return nodes;
}

std::vector<int> augmented_antichain(const Dag& dag, const Cut& cut) {
  std::vector<int> nodes;
  for (const DagTensor& tensor : dag.tensors) {
    if (cut[tensor.producer] && !std::ranges::all_of(tensor.readers, [&](int reader) { return cut[reader]; })) {
      nodes.push_back(tensor.producer);
    }
  }
  sort_unique(nodes);
  return nodes;
}

std::optional<std::int64_t> count_cuts(const Dag& dag, std::int64_t limit) {
  if (dag.nodes.empty()) return 0;
  std::int64_t count = -1;  // the walk visits the full cut too
  if (!walk_cuts(adjacency_of(dag), [&](int) { return ++count <= limit; }, [](int) {})) return std::nullopt;
  return count;
}

}  // namespace stagecraft
