#include "core/model/split/tensor_parallel.h"

#include "core/base/indices.h"
#include "core/model/operators.h"
#include "core/model/split/rules.h"

namespace stagecraft {
namespace {

RankGraph written_once(const Graph& graph, const Nodes& nodes, Families& families, int degree, int rank) {
  RankWriter writer(graph, nodes, families, degree, rank);
  for (int index = 0; index < count_of(graph.operations); ++index) {
    const Operation& operation = graph.operations[index];
    writer.begin(index);
    if (writer.pass_view(operation) || write_split_layer(operation, writer) || carry_split(operation, writer)) continue;
    Operation plain = operation;
    for_each_ref(plain, [&](ValueId& id) {
      const bool is_aliased = id == operation.aliased;
      id = writer.whole(id);
      if (is_aliased) plain.aliased = id;
    });
    writer.emit(std::move(plain), {});
  }
  return writer.finish(nodes.output);
}

TensorSplit summary_of(const RankGraph& last, int degree) {
  const Graph& graph = last.graph;
  TensorSplit split{degree, last.shares};
  for (const auto& it : last.state)
    split.state.push_back(it ? static_cast<double>(it->own_size()) / static_cast<double>(it->size) : 1);
  const std::vector<bool> trains = requires_gradient(graph, passes_gradient);
  for (int index = 0; index < count_of(graph.operations); ++index) {
    const Operation& it = graph.operations[index];
    const auto kind = collective_kind(it);
    if (!kind) continue;
    const ValueId whole = it.target == kAllGather ? it.results[0] : it.value_of("self");
    const double bytes = static_cast<double>(graph.values[whole].type.bytes()) / std::max(1, graph.example_batch);
    split.collectives.push_back({*kind, last.node_of[index], it.runs_in(true) ? bytes : 0, trains[it.results[0]]});
  }
  return split;
}

}  // namespace

std::optional<Collective::Kind> collective_kind(const Operation& operation) {
  if (operation.target == kAllGather) return Collective::Kind::all_gather;
  if (operation.target == kReduceScatter) return Collective::Kind::reduce_scatter;
  return operation.target == kAllReduce ? std::optional(Collective::Kind::all_reduce) : std::nullopt;
}

RankGraph graph_of_rank(const Graph& graph, const Nodes& nodes, int degree, int rank) {
  std::vector<WeightChoice> choices(graph.state.size());
  while (true) {
    Families families(choices, degree);
    RankGraph result = written_once(graph, nodes, families, degree, rank);
    std::vector<WeightChoice> next = families.next_choices();
    if (next == choices) return result;
    choices = std::move(next);
  }
}

std::vector<TensorSplit> find_splits(const Graph& graph, const Nodes& nodes) {
  std::vector<TensorSplit> splits;
  for (const int degree : kTensorDegrees) {
    const RankGraph last = graph_of_rank(graph, nodes, degree, degree - 1);
    if (std::ranges::none_of(last.state, [](const auto& it) { return it.has_value(); })) break;
    splits.push_back(summary_of(last, degree));
  }
  return splits;
}

}  // namespace stagecraft
