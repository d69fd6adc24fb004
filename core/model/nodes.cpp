#include "core/model/nodes.h"

#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/model/blocks.h"
#include "core/model/operators.h"
#include "core/model/work.h"

namespace stagecraft {
namespace {

bool any_flagged(const std::vector<ValueId>& ids, const std::vector<bool>& flags) {
  return std::ranges::any_of(ids, [&](ValueId id) { return id != kNoValue && flags[id]; });
}

std::vector<bool> gradient_flags(const Graph& graph, const std::vector<std::vector<ValueId>>& reads, ValueId output) {
  const std::vector<bool> trains = requires_gradient(graph, passes_gradient);
  std::vector<bool> reaches(graph.values.size());
  reaches[output] = trains[output];
  for (int index = count_of(reads) - 1; index >= 0; --index) {
    if (!any_flagged(graph.operations[index].results, reaches)) continue;
    for (const ValueId id : reads[index]) reaches[id] = trains[id];
  }
  return reaches;
}

std::string shape_text(const Value& value, int batch) {
  if (!value.is_tensor || value.type.shape.empty()) return "scalar";
  std::vector<std::string> sizes;
  for (std::size_t axis = 0; axis < value.type.shape.size(); ++axis) {
    const bool dynamic = axis < value.dynamic.size() && value.dynamic[axis];
    const std::int64_t size = value.type.shape[axis];
    sizes.push_back(!dynamic ? std::to_string(size) : size == batch ? "B" : "?");
  }
  return fmt::format("{}", fmt::join(sizes, "x"));
}

/// Empty for an activation, and for what has no short form.
std::string argument_text(const Graph& graph, const std::vector<int>& state_of, const Argument& argument) {
  if (const auto* ref = argument.as<Ref>())
    return ref->id != kNoValue && state_of[ref->id] >= 0 ? format_shape(graph.values[ref->id].type.shape) : "";
  if (const auto* flag = argument.as<bool>()) return *flag ? "true" : "false";
  if (const auto* integer = argument.as<std::int64_t>()) return std::to_string(*integer);
  if (const auto* real = argument.as<double>()) return fmt::format("{:g}", *real);
  if (const auto* word = argument.as<std::string>()) return *word;
  if (const auto* type = argument.as<DType>()) return std::string(name_of(*type));
  const auto* list = argument.as<Argument::List>();
  if (list == nullptr) return "";
  std::vector<std::string> elements;
  for (const Argument& element : *list) elements.push_back(argument_text(graph, state_of, element));
  if (std::ranges::all_of(elements, &std::string::empty)) return "";
  std::ranges::replace(elements, std::string(), std::string("?"));
  return fmt::format("[{}]", fmt::join(elements, ", "));
}

std::string arguments_text(const Graph& graph, const std::vector<int>& state_of, const Operation& operation) {
  std::vector<std::string> parts;
  for (const auto& [name, argument] : operation.arguments) {
    if (const std::string text = argument_text(graph, state_of, argument); !text.empty())
      parts.push_back(fmt::format("{}={}", name, text));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// Of a block, the operation that it was made around.
const Operation& main_part_of(const Operation& operation) {
  if (operation.target != kRunBlock) return operation;  // NOLINT(bugprone-return-const-ref-from-parameter): a graph's
  const std::vector<Operation>& inner = operation.blocks[0].operations;
  const auto named = std::ranges::find(inner, operation.name, &Operation::name);
  return named != inner.end() ? main_part_of(*named) : inner.back();
}

class Grouping {
 public:
  Grouping(const Graph& graph, ValueId output)
      : graph_(graph),
        state_of_(graph.state_indices()),
        maker_(graph.values.size(), -1),
        node_of_(graph.operations.size(), -1),
        tensor_of_(graph.values.size(), -1) {
    for (const Operation& operation : graph.operations) reads_.push_back(reads_of(operation));
    nodes_.output = output;
    nodes_.gradient = gradient_flags(graph, reads_, output);
  }

  Nodes run() {
    add_state();
    add_nodes();
    if (node_making(nodes_.output) < 0) {
      refuse("output-is-constant",
             "The model's output '{}' is not computed from its inputs, so there is nothing to train.",
             graph_.values[nodes_.output].name);
    }
    nodes_.output_node = node_making(nodes_.output);
    tensor_for(nodes_.output);
    for (int node = 0; node < count_of(nodes_.own_operation); ++node) gather(node, nodes_.own_operation[node]);
    add_stores();
    for (auto& operations : nodes_.operations) sort_unique(operations);
    for (DagTensor& tensor : nodes_.dag.tensors) sort_unique(tensor.readers);
    for (DagState& state : nodes_.dag.state) sort_unique(state.readers);
    mark_matrices();
    mark_blocks(nodes_.dag);
    count_work(graph_, nodes_);
    return std::move(nodes_);
  }

 private:
  int node_making(ValueId id) const { return maker_[id] < 0 ? -1 : node_of_[maker_[id]]; }

  void add_state() {
    for (const State& state : graph_.state) {
      const TensorType& type = graph_.values[state.value].type;
      nodes_.dag.state.push_back({.name = state.names.front(),
                                  .elements = type.elements(),
                                  .bytes = type.bytes(),
                                  .parameter = state.parameter,
                                  .trained = nodes_.gradient[state.value]});
    }
  }

  void add_nodes() {
    std::vector<bool> is_data(graph_.values.size());
    for (const Port& input : graph_.inputs) is_data[input.value] = true;
    for (int index = 0; index < count_of(graph_.operations); ++index) {
      const Operation& operation = graph_.operations[index];
      const bool on_data = std::ranges::any_of(reads_[index], [&](ValueId id) { return is_data[id]; });
      if (on_data && is_size_query(operation)) {
        // The size is taken where the tensor is made, so that the number crosses a cut and not the tensor.
        node_of_[index] = node_making(reads_[index].front());
        if (node_of_[index] >= 0) nodes_.operations[node_of_[index]].push_back(index);
      } else if ((on_data || tracks_statistics(operation)) && operation.target != kStore) {
        add_node(index);
      }
      for (const ValueId id : operation.results) {
        if (id == kNoValue) continue;
        maker_[id] = index;
        is_data[id] = node_of_[index] >= 0 && !is_size_query(operation);
      }
    }
  }

  void add_node(int index) {
    const Operation& operation = graph_.operations[index];
    if (count_of(nodes_.dag.nodes) == kMaxNodes)
      refuse("too-many-nodes", "The model has more than {} nodes, which is the limit.", kMaxNodes);
    const auto layer = layer_of(graph_, operation);
    const Operation& shown = main_part_of(operation);
    node_of_[index] = count_of(nodes_.dag.nodes);
    nodes_.dag.nodes.push_back(
        {.name = operation.name,
         .op = std::string(short_name(shown)),
         .module = operation.module,
         .backward =
             std::ranges::any_of(operation.results, [&](ValueId id) { return id != kNoValue && nodes_.gradient[id]; }),
         .splittable = layer && state_of_[layer->weight] >= 0,
         .arguments = arguments_text(graph_, state_of_, shown)});
    nodes_.own_operation.push_back(index);
    if (const ValueId table = operation.value_of("weight"); operation.norm_limit && state_of_[table] >= 0)
      nodes_.dag.state[state_of_[table]].rescaled = true;
    nodes_.operations.emplace_back();
    nodes_.dag.batch_norm |=
        operation.target.find("batch_norm") != std::string::npos && training_flag(operation) != nullptr;
    if (!tracks_statistics(operation)) return;
    for (const ValueId id :
         {operation.value_of("running_mean"), operation.value_of("running_var"), operation.counter}) {
      if (id != kNoValue && state_of_[id] >= 0) nodes_.dag.state[state_of_[id]].statistics = true;
    }
  }

  DagTensor& tensor_for(ValueId id) {
    if (tensor_of_[id] < 0) {
      tensor_of_[id] = count_of(nodes_.tensor_values);
      nodes_.tensor_values.push_back(id);
      nodes_.dag.tensors.push_back(
          {node_making(id), {}, nodes_.gradient[id], shape_text(graph_.values[id], graph_.example_batch)});
    }
    return nodes_.dag.tensors[tensor_of_[id]];
  }

  /// Calls `visit` on what an operation reads, looking through the operations that are no nodes. Returns all it passed.
  template <typename Visit>
  std::vector<int> walk(int start, const Visit& visit) {
    std::vector<int> passed{start};
    visited_.resize(graph_.operations.size(), -1);
    ++walks_;
    for (std::size_t next = 0; next < passed.size(); ++next) {
      for (const ValueId id : reads_[passed[next]]) {
        if (maker_[id] < 0 || node_of_[maker_[id]] >= 0) {
          visit(id);
        } else if (std::exchange(visited_[maker_[id]], walks_) != walks_) {
          passed.push_back(maker_[id]);
        }
      }
    }
    return passed;
  }

  void gather(int node, int start) {
    const auto passed = walk(start, [&](ValueId id) {
      if (state_of_[id] >= 0) nodes_.dag.state[state_of_[id]].readers.push_back(node);
      if (node_making(id) >= 0 && node_making(id) != node) tensor_for(id).readers.push_back(node);
    });
    nodes_.operations[node].insert(nodes_.operations[node].end(), passed.begin(), passed.end());
  }

  void mark_matrices() {
    const std::vector<bool> feeds = feeds_a_layer(graph_);
    for (int index = 0; index < count_of(graph_.state); ++index) {
      DagState& state = nodes_.dag.state[index];
      state.matrix = !state.readers.empty() && std::ranges::all_of(state.readers, [&](int node) {
        const Operation& operation = graph_.operations[nodes_.own_operation[node]];
        const auto layer = layer_of(graph_, operation);
        return layer && layer->weight == graph_.state[index].value && feeds[operation.results.at(0)];
      });
    }
  }

  /// A buffer is stored by the last node that has to do with it.
  void add_stores() {
    for (int index = 0; index < count_of(graph_.operations); ++index) {
      if (graph_.operations[index].target != kStore) continue;
      DagState& buffer = nodes_.dag.state[state_of_[graph_.operations[index].value_of("self")]];
      buffer.changing = true;
      int node = buffer.readers.empty() ? 0 : std::ranges::max(buffer.readers);
      walk(index, [&](ValueId id) { node = std::max(node, node_making(id)); });
      gather(node, index);
    }
  }

  const Graph& graph_;
  std::vector<int> state_of_;                ///< per value
  std::vector<int> maker_;                   ///< per value: its operation
  std::vector<int> node_of_;                 ///< per operation
  std::vector<int> tensor_of_;               ///< per value
  std::vector<std::vector<ValueId>> reads_;  ///< per operation
  std::vector<int> visited_;                 ///< per operation: the last walk that passed it
  int walks_ = 0;
  Nodes nodes_;
};

}  // namespace

std::vector<bool> requires_gradient(const Graph& graph, const std::function<bool(const Operation&)>& passes) {
  std::vector<bool> trains(graph.values.size());
  for (const State& state : graph.state) trains[state.value] = state.trainable;
  for (const Operation& operation : graph.operations) {
    if (!passes(operation) || !any_flagged(reads_of(operation), trains)) continue;
    for (const ValueId id : operation.results) {
      if (id != kNoValue) trains[id] = graph.values[id].is_tensor && is_differentiable(graph.values[id].type.dtype);
    }
  }
  return trains;
}

Nodes find_nodes(const Graph& graph, ValueId output) { return Grouping(graph, output).run(); }

}  // namespace stagecraft
