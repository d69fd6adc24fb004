#include "core/model/dag.h"

#include "core/base/indices.h"

namespace stagecraft {

bool is_within(const std::string& module, const std::string& path) {
  return module.starts_with(path) && (module.size() == path.size() || module[path.size()] == '.');
}

std::int64_t kept_bytes(const DagState& state) {
  // A profile need not give the elements.
  const std::int64_t width = state.trained && state.elements > 0 ? state.bytes / state.elements : 0;
  return width == 2 || width == 8 ? state.elements * std::int64_t{sizeof(float)} : state.bytes;
}

Adjacency adjacency_of(const Dag& dag) {
  Adjacency adjacency;
  adjacency.predecessors.resize(dag.nodes.size());
  adjacency.successors.resize(dag.nodes.size());
  for (const DagTensor& tensor : dag.tensors) {
    for (const int reader : tensor.readers) {
      adjacency.predecessors[reader].push_back(tensor.producer);
      adjacency.successors[tensor.producer].push_back(reader);
    }
  }
  for (auto& nodes : adjacency.predecessors) sort_unique(nodes);
  for (auto& nodes : adjacency.successors) sort_unique(nodes);
  return adjacency;
}

const TensorSplit* split_of(const Dag& dag, int degree) {
  const auto found = std::ranges::find(dag.splits, degree, &TensorSplit::degree);
  return found != dag.splits.end() ? &*found : nullptr;
}

int edge_count(const Dag& dag) {
  int edges = 0;
  for (const auto& successors : adjacency_of(dag).successors) edges += count_of(successors);
  return edges;
}

std::int64_t parameter_count(const Dag& dag) {
  std::int64_t count = 0;
  for (const DagState& state : dag.state) count += state.parameter ? state.elements : 0;
  return count;
}

}  // namespace stagecraft
