#include "core/model/split/rank_writer.h"

#include <numeric>
#include <utility>
#include "core/base/indices.h"
#include "core/model/batch/axes.h"

namespace stagecraft {

RankWriter::RankWriter(const Graph& graph, const Nodes& nodes, Families& families, int degree, int rank)
    : source_(graph),
      families_(families),
      degree_(degree),
      rank_(rank),
      result_{.graph = {.values = graph.values,
                        .state = graph.state,
                        .inputs = graph.inputs,
                        .example_batch = graph.example_batch,
                        .dynamic_batch = graph.dynamic_batch},
              .operations = std::vector<int>(graph.operations.size()),
              .state = std::vector<std::optional<Division>>(graph.state.size()),
              .shares = std::vector<double>(nodes.own_operation.size(), 1)},
      whole_values_(graph.values),
      holdings_(graph.values.size()),
      makers_(graph.values.size(), -1),
      read_whole_(graph.state.size()),
      node_of_(graph.operations.size(), -1),
      emitted_(graph.operations.size()) {
  for (int node = 0; node < count_of(nodes.own_operation); ++node) node_of_[nodes.own_operation[node]] = node;
  for (int index = 0; index < count_of(graph.state); ++index) {
    const State& state = graph.state[index];
    if (!state.parameter || nodes.dag.state[index].changing || nodes.dag.state[index].rescaled) continue;
    View& view = views_[state.value] = {index, Shape(shape_of(state.value).size())};
    std::iota(view.order.begin(), view.order.end(), 0);
  }
}

Division RankWriter::division_of(const Holding& holding, std::int64_t size) const {
  const std::int64_t run = std::max<std::int64_t>(1, size / holding.outer);
  const std::int64_t units = holding.family >= 0 ? families_.choice(holding.family).units : 0;
  return {holding.axis, holding.outer, units > 0 ? units : run, size, holding.length, rank_, degree_};
}

ValueId RankWriter::add(Value like) {
  whole_values_.push_back(like);
  holdings_.emplace_back();
  makers_.push_back(current_);
  return result_.graph.add(std::move(like));
}

void RankWriter::hold(ValueId id, const Holding& holding) {
  holdings_[id] = holding;
  if (!holding.is_part()) return;
  const std::int64_t size = shape_of(id)[holding.axis];
  if (holding.family >= 0) families_.limit(holding.family, size / holding.outer);
  Value& value = result_.graph.values[id];
  value.type.shape[holding.axis] = division_of(holding, size).own_size();
  value.strides.clear();
}

void RankWriter::emit(Operation operation, const Holding& results) {
  for (const ValueId id : operation.results) {
    if (id == kNoValue) continue;
    makers_[id] = current_;
    hold(id, results);
    if (results.is_part()) set_share(division_of(results, shape_of(id)[results.axis]));
  }
  if (operation.aliased != kNoValue && !contains(reads_of(operation), operation.aliased)) {
    // It is the argument that took the place of the aliased one.
    const Operation& original = source_.operations[current_];
    for (const NamedArgument& it : original.arguments) {
      if (original.value_of(it.name) == original.aliased) operation.aliased = operation.value_of(it.name);
    }
  }
  result_.operations[current_] = count_of(emitted_[current_]);
  emitted_[current_].push_back(std::move(operation));
}

ValueId RankWriter::emit_beside(Operation operation, Value like, const Holding& holding) {
  const Operation& original = source_.operations[current_];
  const ValueId result = add(std::move(like));
  hold(result, holding);
  operation.name = original.name + "_" + std::string(short_name(operation));
  operation.module = original.module;
  operation.no_grad = original.no_grad && !original.writes;
  if (operation.when == When::always) operation.when = original.when;
  operation.results.insert(operation.results.begin(), result);
  emitted_[current_].push_back(std::move(operation));
  return result;
}

void RankWriter::set_share(const Division& division) {
  if (is_at_node())
    result_.shares[node_of_[current_]] =
        static_cast<double>(division.own_size()) / static_cast<double>(std::max<std::int64_t>(1, division.size));
}

ValueId RankWriter::exchanged(ValueId id, const char* target, const Holding& holding) {
  // What only one mode reads is exchanged in that mode, where it is read.
  const bool is_shared = !is_at_node() || source_.operations[current_].when == When::always;
  const std::pair key(id, !holding.is_part());
  if (const auto known = exchanged_.find(key); known != exchanged_.end()) return known->second;
  const int reader = std::exchange(current_, is_shared ? makers_[id] : current_);
  const Holding divided = holding.is_part() ? holding : holdings_[id];
  const std::int64_t size = divided.is_part() ? shape_of(id)[divided.axis] : 1;
  const ValueId result =
      emit_beside({.target = target, .arguments = {{"self", {Ref{id}}}}, .division = division_of(divided, size)},
                  whole_values_[id], holding);
  current_ = reader;
  if (is_shared) exchanged_[key] = result;
  return result;
}

ValueId RankWriter::whole(ValueId id) {
  if (const auto view = views_.find(id); view != views_.end()) read_whole_[view->second.state] = true;
  const Holding holding = holdings_[id];
  if (holding.kind == Holding::Kind::whole) return id;
  if (holding.family >= 0) families_.note_gathered(holding.family);
  return exchanged(id, holding.is_part() ? kAllGather : kAllReduce, {});
}

ValueId RankWriter::part(ValueId id, const Holding& wanted) {
  const Holding holding = holdings_[id];
  if (holding.kind == wanted.kind && holding.axis == wanted.axis && holding.outer == wanted.outer) {
    if (wanted.family >= 0) families_.join(wanted.family, holding.family);
    return id;
  }
  if (holding.kind == Holding::Kind::partial && wanted.kind == Holding::Kind::sequence && wanted.axis == 1)
    return exchanged(id, kReduceScatter, wanted);
  const ValueId all = whole(id);
  return emit_beside({.target = kOwnPart,
                      .arguments = {{"self", {Ref{all}}}},
                      .aliased = all,
                      .division = division_of(wanted, shape_of(id)[wanted.axis])},
                     whole_values_[id], wanted);
}

std::optional<Holding> RankWriter::sequence_of(ValueId id) {
  const Value value = whole_values_[id];
  if (value.type.shape.size() != 3) return std::nullopt;
  Holding holding{Holding::Kind::sequence, 1};
  if (!is_dynamic(value, 1)) {
    // An export with a fixed batch size may be run at others.
    const bool may_be_batch = !source_.dynamic_batch && value.type.shape[1] % std::max(1, source_.example_batch) == 0;
    return may_be_batch || value.type.shape[1] < degree_ ? std::nullopt : std::optional(holding);
  }
  if (value.symbols.size() != 3) return std::nullopt;
  for (const Port& input : source_.inputs) {
    const std::vector<std::uint64_t>& symbols = source_.values[input.value].symbols;
    const auto axis = std::ranges::find(symbols, value.symbols[1]);
    if (axis == symbols.end()) continue;
    const auto [length, is_new] = length_by_symbol_.try_emplace(*axis);
    if (is_new) {
      length->second = add({.name = "length", .is_tensor = false});
      lengths_.push_back({.name = "length",
                          .target = "aten::sym_size",
                          .overload = "int",
                          .arguments = {{"self", {Ref{input.value}}}, {"dim", {std::int64_t{axis - symbols.begin()}}}},
                          .results = {length->second}});
    }
    holding.length = length->second;
    return holding;
  }
  return std::nullopt;
}

std::optional<int> RankWriter::splittable_state(ValueId id) const {
  const auto view = views_.find(id);
  if (view == views_.end() || families_.choice(view->second.state).whole) return std::nullopt;
  return view->second.state;
}

bool RankWriter::split_state(ValueId id, int axis, std::int64_t outer) {
  const auto& [state, order] = views_.at(id);
  const std::int64_t size = shape_of(id)[axis];
  const Division division = division_of({Holding::Kind::features, static_cast<int>(order[axis]), outer, state}, size);
  std::optional<Division>& known = result_.state[state];
  if (size % outer != 0 || (known && (known->axis != division.axis || known->outer != outer))) {
    families_.keep_whole(state);
    return false;
  }
  known = division;
  families_.limit(state, size / outer);
  result_.graph.values[id].type.shape[axis] = division.own_size();
  result_.graph.values[source_.state[state].value].type.shape[division.axis] = division.own_size();
  return true;
}

bool RankWriter::pass_view(const Operation& operation) {
  const auto view = views_.find(operation.value_of("self"));
  if (view == views_.end()) return false;
  auto order = permutation_of(operation, count_of(view->second.order));
  if (!order) return false;
  for (std::int64_t& axis : *order) axis = view->second.order[axis];
  views_[operation.results.at(0)] = {view->second.state, *order};
  emit(operation, {});
  return true;
}

RankGraph RankWriter::finish(ValueId output) {
  current_ = makers_[output];
  result_.output = whole(output);
  result_.graph.outputs = {{"output", result_.output}};
  for (int state = 0; state < count_of(read_whole_); ++state) {
    if (read_whole_[state] && result_.state[state]) families_.keep_whole(state);
  }
  std::vector<Operation>& operations = result_.graph.operations = std::move(lengths_);
  result_.node_of.assign(operations.size(), -1);
  for (int index = 0; index < count_of(emitted_); ++index) {
    result_.operations[index] += count_of(operations);
    std::ranges::move(emitted_[index], std::back_inserter(operations));
    result_.node_of.resize(operations.size(), node_of_[index]);
  }
  return std::move(result_);
}

}  // namespace stagecraft
