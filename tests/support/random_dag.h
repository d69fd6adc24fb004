#pragma once

#include <fmt/format.h>

#include <random>
#include <utility>
#include <vector>

#include "core/model/dag.h"

namespace stagecraft::testing {

/// Nodes "n0", "n1", ... with one tensor each; an edge's first node comes before its second.
inline Dag dag_of(int nodes, const std::vector<std::pair<int, int>>& edges) {
  Dag dag;
  for (int node = 0; node < nodes; ++node) {
    dag.nodes.push_back({.name = fmt::format("n{}", node)});
    dag.tensors.push_back({.producer = node});
  }
  for (const auto& [from, to] : edges) dag.tensors[from].readers.push_back(to);
  return dag;
}

inline Dag chain_dag(int nodes) {
  Dag dag = dag_of(nodes, {});
  for (int node = 1; node < nodes; ++node) dag.tensors[node - 1].readers.push_back(node);
  return dag;
}

/// Each node makes one to three tensors, which each of the next `reach` nodes reads with a chance that is drawn once.
/// So the graphs range from disconnected to nearly a chain.
inline Dag random_dag(std::mt19937& random, int nodes, int reach = kMaxNodes) {
  Dag dag = dag_of(nodes, {});
  dag.tensors.clear();
  const auto percent = 5 + random() % 50;
  for (int node = 0; node < nodes; ++node) {
    for (auto count = random() % 3 == 0 ? 2 + random() % 2 : 1; count > 0; --count) {
      DagTensor& tensor = dag.tensors.emplace_back(DagTensor{.producer = node});
      for (int reader = node + 1; reader < nodes && reader <= node + reach; ++reader) {
        if (random() % 100 < percent) tensor.readers.push_back(reader);
      }
    }
  }
  return dag;
}

}  // namespace stagecraft::testing
