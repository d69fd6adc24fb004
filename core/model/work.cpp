#include "core/model/work.h"

#include <array>
#include <numeric>
#include <utility>

#include "core/base/indices.h"
#include "core/model/flops.h"
#include "core/model/fusion/fusion.h"
#include "core/model/operators.h"
#include "core/model/products.h"

namespace stagecraft {
namespace {

// What the backward pass of an operator needs. Any that is not listed keeps its inputs.
constexpr auto kKeepNothing = std::to_array<std::string_view>(
    {"add", "sub", "cat", "stack", "clone", "contiguous", "to", "neg", "mean", "sum", "pad", "adaptive_avg_pool2d",
     "dropout", "copy", "fill", "masked_fill", "reshape", "flatten"});
constexpr auto kKeepResult =
    std::to_array<std::string_view>({"relu", "softmax", "log_softmax", "sigmoid", "tanh", "exp"});

double bytes_of(const Graph& graph, ValueId id) {
  return id != kNoValue && graph.values[id].is_tensor ? static_cast<double>(graph.values[id].type.bytes()) : 0;
}

/// Of the branches of a condition, the longer counts. Adds operators of unknown cost to `unknown`.
double flops_within(const Graph& graph, const Operation& operation, std::vector<std::string>& unknown) {
  if (operation.when == When::evaluation) return 0;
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

/// The argument whose memory the results do share. Some operators that may return theirs make a copy.
ValueId shared_with(const Graph& graph, const Operation& operation) {
  const ValueId source = operation.aliased;
  if (source == kNoValue || operation.writes || operation.results.at(0) == kNoValue) return source;
  const Value &given = graph.values[source], &made = graph.values[operation.results[0]];
  const std::string_view name = plain_name(operation);
  const bool gathers = (name == "reshape" || name == "contiguous" || name == "flatten") && !given.strides.empty() &&
                       made.strides.empty();
  const bool drops = name == "dropout" && dropout_of(operation, "p") > 0;
  return gathers || drops || (name == "to" && given.type.dtype != made.type.dtype) ? kNoValue : source;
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

/// A BatchNorm's fusion is left out, since the estimates of images are fitted as a whole.
void mark_fused(const Graph& graph, Nodes& nodes) {
  std::vector<int> operations;
  for (const std::vector<int>& own : nodes.operations) operations.insert(operations.end(), own.begin(), own.end());
  sort_unique(operations);
  for (const Fusion& fusion : find_fusions(graph, operations, std::array{nodes.output})) {
    const auto* norm = std::get_if<RowNormFusion>(&fusion.form);
    const int priced =
        std::holds_alternative<HeadFusion>(fusion.form) ? fusion.operations.front() : fusion.operations.back();
    for (const int member : fusion.operations) {
      const auto node = std::ranges::lower_bound(nodes.own_operation, member);
      if (member == priced || node == nodes.own_operation.end() || *node != member ||
          std::holds_alternative<BatchNormFusion>(fusion.form) ||
          (norm != nullptr && contains(norm->sums, graph.operations[member].results[0])))
        continue;
      nodes.dag.nodes[node - nodes.own_operation.begin()].fused = true;
    }
  }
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
    node.product = product_shape_of(graph, operation, node.flops * samples);
    const ValueId shared = shared_with(graph, operation);
    const bool is_view = shared != kNoValue && !operation.writes;
    const bool keeps_result = contains(kKeepResult, plain_name(operation));
    for (const ValueId id : operation.results) {
      if (id == kNoValue) continue;
      if (shared != kNoValue) storage[id] = storage[shared];
      if (shared == kNoValue) owner[id] = index;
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
  mark_fused(graph, nodes);
  for (int tensor = 0; tensor < count_of(nodes.dag.tensors); ++tensor)
    nodes.dag.tensors[tensor].bytes = bytes_of(graph, nodes.tensor_values[tensor]) / samples;
}

}  // namespace stagecraft
