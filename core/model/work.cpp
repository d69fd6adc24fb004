#include "core/model/work.h"

#include <array>
#include <numeric>
#include <utility>

#include "core/base/indices.h"
#include "core/model/flops.h"

namespace stagecraft {
namespace {

// What the backward pass of an operator needs. Any that is not listed keeps its inputs.
constexpr auto kKeepNothing =
    std::to_array<std::string_view>({"add", "sub", "cat", "stack", "clone", "contiguous", "to", "neg", "mean", "sum",
                                     "pad", "adaptive_avg_pool2d", "dropout", "copy", "fill", "masked_fill"});
constexpr auto kKeepResult =
    std::to_array<std::string_view>({"relu", "softmax", "log_softmax", "sigmoid", "tanh", "exp"});

double bytes_of(const Graph& graph, ValueId id) {
  return id != kNoValue && graph.values[id].is_tensor ? static_cast<double>(graph.values[id].type.bytes()) : 0;
}

/// Of the branches of a condition, the longer counts. Adds operators of unknown cost to `unknown`.
double flops_within(const Graph& graph, const Operation& operation, std::vector<std::string>& unknown) {
  if (operation.blocks.empty()) {
    if (const auto flops = flops_of(graph, operation)) return *flops;
    unknown.push_back(operation.target);
    const ValueId result = operation.results.front();
    return result != kNoValue ? static_cast<double>(graph.values[result].type.elements()) : 0;
  }
  double longest = 0;
  for (const Block& block : operation.blocks) {
    double flops = 0;
    for (const Operation& inner : block.operations) flops += flops_within(graph, inner, unknown);
    longest = std::max(longest, flops);
  }
  return longest;
}

/// Per value: whether it follows from the state alone, as a transposed weight does, and so is no sample's.
std::vector<bool> made_of_state(const Graph& graph) {
  std::vector<bool> flags(graph.values.size());
  for (const State& state : graph.state) flags[state.value] = true;
  for (const Operation& operation : graph.operations) {
    const std::vector<ValueId> reads = reads_of(operation);
    if (reads.empty() || !std::ranges::all_of(reads, [&](ValueId id) { return flags[id]; })) continue;
    for (const ValueId id : operation.results) {
      if (id != kNoValue) flags[id] = true;
    }
  }
  return flags;
}

}  // namespace

void count_work(const Graph& graph, Nodes& nodes) {
  const double samples = std::max(1, graph.example_batch);
  const std::vector<bool> is_state = made_of_state(graph);
  std::vector<ValueId> storage(graph.values.size());  // per value: the first that has its memory
  std::iota(storage.begin(), storage.end(), 0);
  std::vector<int> owner(graph.values.size(), -1);  // per storage that no node has kept yet: the node that made it
  const auto keep = [&](ValueId id) {
    if (const int node = id != kNoValue ? std::exchange(owner[storage[id]], -1) : -1; node >= 0)
      nodes.dag.nodes[node].saved_bytes += bytes_of(graph, storage[id]) / samples;
  };
  for (int index = 0; index < count_of(nodes.dag.nodes); ++index) {
    const Operation& operation = graph.operations[nodes.own_operation[index]];
    DagNode& node = nodes.dag.nodes[index];
    node.flops = flops_within(graph, operation, nodes.dag.unknown_costs) / samples;
    const bool is_view = operation.aliased != kNoValue && !operation.writes;
    const bool keeps_result = contains(kKeepResult, plain_name(operation));
    for (const ValueId id : operation.results) {
      if (id == kNoValue) continue;
      if (operation.aliased != kNoValue) storage[id] = storage[operation.aliased];
      if (operation.aliased == kNoValue) owner[id] = index;
      if (!is_view) node.moved_bytes += bytes_of(graph, id) / samples;
      if (node.backward && keeps_result) keep(id);
    }
    for (const ValueId id : reads_of(operation)) {
      if (is_view || is_state[id]) continue;
      node.moved_bytes += bytes_of(graph, id) / samples;
      if (node.backward && !keeps_result && !contains(kKeepNothing, plain_name(operation))) keep(id);
    }
  }
  sort_unique(nodes.dag.unknown_costs);
  for (int tensor = 0; tensor < count_of(nodes.dag.tensors); ++tensor)
    nodes.dag.tensors[tensor].bytes = bytes_of(graph, nodes.tensor_values[tensor]) / samples;
}

}  // namespace stagecraft
