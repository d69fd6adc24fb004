#include "core/partition/search/condense.h"

#include <numeric>

#include "core/base/indices.h"

namespace stagecraft {
namespace {

/// Per node: itself, or the earlier node that it joins. Nodes that send nothing go first, so that a tuple's unused
/// elements no longer count as its readers.
std::vector<int> choose_hosts(const LoadGraph& graph) {
  const std::vector<double>& tensor_seconds = graph.problem.tensor_seconds;
  std::vector<int> host(graph.nodes());
  std::iota(host.begin(), host.end(), 0);
  std::vector<int> readers;  // per tensor: those that have not joined its producer
  for (const DagTensor& tensor : graph.dag.tensors) readers.push_back(count_of(tensor.readers));
  std::vector<double> sent(graph.nodes());  // per node: the seconds of what its guests send
  for (const bool leaves : {true, false}) {
    for (int node = graph.nodes() - 1; node >= 0; --node) {
      const std::vector<int>& predecessors = graph.adjacency.predecessors[node];
      if (host[node] != node || graph.problem.node_seconds[node] > 0 || predecessors.size() != 1) continue;
      double out = sent[node];
      for (const int tensor : graph.tensors.outputs[node]) out += readers[tensor] > 0 ? tensor_seconds[tensor] : 0;
      double in = 0;
      for (const int tensor : graph.tensors.inputs[node]) in += readers[tensor] == 1 ? tensor_seconds[tensor] : 0;
      if (out > (leaves ? 0 : in)) continue;
      host[node] = predecessors.front();
      sent[host[node]] += out;
      for (const int tensor : graph.tensors.inputs[node]) --readers[tensor];
    }
  }
  return host;
}

}  // namespace

Condensed merge_nodes(const Dag& dag, const PartitionProblem& problem, std::vector<int> group_of) {
  const int groups = std::ranges::max(group_of) + 1;
  Condensed result{.problem = problem, .group_of = std::move(group_of)};
  result.dag.nodes.resize(groups);
  for (const auto column :
       {&PartitionProblem::node_seconds, &PartitionProblem::node_bytes, &PartitionProblem::saved_bytes}) {
    if ((problem.*column).empty()) continue;
    (result.problem.*column).assign(groups, 0);
    for (int node = 0; node < count_of(dag.nodes); ++node) {
      if (const int group = result.group_of[node]; group >= 0)
        (result.problem.*column)[group] += (problem.*column)[node];
    }
  }
  result.problem.tensor_seconds.clear();
  for (int index = 0; index < count_of(dag.tensors); ++index) {
    DagTensor tensor{.producer = result.group_of[dag.tensors[index].producer]};
    for (const int reader : dag.tensors[index].readers) tensor.readers.push_back(result.group_of[reader]);
    sort_unique(tensor.readers);
    std::erase(tensor.readers, tensor.producer);
    const bool leaves = std::erase(tensor.readers, -1) > 0;
    if (tensor.producer < 0 ? !tensor.readers.empty() : leaves)
      result.problem.node_seconds[tensor.producer < 0 ? tensor.readers.front() : tensor.producer] +=
          problem.tensor_seconds[index];
    if (tensor.producer < 0) continue;
    result.dag.tensors.push_back(std::move(tensor));
    result.problem.tensor_seconds.push_back(problem.tensor_seconds[index]);
  }
  return result;
}

Condensed condense(const LoadGraph& graph) {
  const std::vector<int> host = choose_hosts(graph);
  PartitionProblem relaxed = graph.problem;
  std::vector<int> group_of;
  for (int node = 0, groups = 0; node < graph.nodes(); ++node) {
    group_of.push_back(host[node] == node ? groups++ : group_of[host[node]]);
    if (host[node] != node && !relaxed.memory.empty()) relaxed.node_bytes[node] = relaxed.saved_bytes[node] = 0;
  }
  return merge_nodes(graph.dag, relaxed, std::move(group_of));
}

}  // namespace stagecraft
