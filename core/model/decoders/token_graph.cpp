#include "core/model/decoders/token_graph.h"

#include <fmt/format.h>

namespace stagecraft {

TokenGraph::TokenGraph(int example_batch, std::int64_t length, bool any_length)
    : graph_{.example_batch = example_batch}, example_length_(length), any_length_(any_length), length_{length} {}

ValueId TokenGraph::add(const std::string& name, const Shape& shape, DType type) {
  Value value{.name = name, .type = {type}};
  for (const std::int64_t size : shape) {
    const std::int64_t rows = size == kLength ? 1 : graph_.example_batch,
                       columns = size == kBatch ? 1 : example_length_;
    value.type.shape.push_back(size < 0 ? rows * columns : size);
    value.dynamic.push_back(size < 0 && (size != kLength || any_length_));
    value.symbols.push_back(value.dynamic.back() ? -size : 0);
  }
  const ValueId id = graph_.add(std::move(value));
  shapes_[id] = shape;
  return id;
}

ValueId TokenGraph::input(const std::string& name) {
  const ValueId id = add(name, {kBatch, kLength}, DType::int64);
  graph_.inputs.push_back({name, id});
  if (graph_.inputs.size() > 1) return id;
  const auto size = [&](int axis) {
    const ValueId number = apply("", "sym_size.int", {{"self", ref(id)}, {"dim", integer(axis)}}, {});
    graph_.values[number].is_tensor = false;
    return ref(number);
  };
  batch_ = size(0);
  if (any_length_) length_ = size(1);
  return id;
}

ValueId TokenGraph::parameter(const std::vector<std::string>& names, const Shape& shape, Initialiser start) {
  const ValueId id = add(names.front(), shape, DType::float32);
  graph_.state.push_back({names, id, true, true, true, start});
  return id;
}

std::vector<ValueId> TokenGraph::apply_many(const std::string& module, const std::string& target,
                                            std::vector<NamedArgument> arguments, const Shape& shape,
                                            const std::vector<DType>& types) {
  const auto dot = target.find('.');
  Operation operation{.target = (target.find(':') == std::string::npos ? "aten::" : "") + target.substr(0, dot),
                      .overload = dot == std::string::npos ? "" : target.substr(dot + 1),
                      .module = module,
                      .arguments = std::move(arguments)};
  operation.name = short_name(operation);
  if (const int earlier = uses_[operation.name]++; earlier > 0) operation.name += fmt::format("_{}", earlier);
  for (const DType type : types) operation.results.push_back(add(operation.name, shape, type));
  return graph_.operations.emplace_back(std::move(operation)).results;
}

ValueId TokenGraph::apply(const std::string& module, const std::string& target, std::vector<NamedArgument> arguments,
                          const Shape& shape, DType type) {
  return apply_many(module, target, std::move(arguments), shape, {type}).front();
}

ValueId TokenGraph::map(const std::string& module, const std::string& target, ValueId self,
                        std::vector<NamedArgument> more) {
  more.insert(more.begin(), {"self", ref(self)});
  return apply(module, target, std::move(more), shape_of(self), graph_.values[self].type.dtype);
}

Argument TokenGraph::sizes(const Shape& shape) const {
  Argument::List list;
  for (const std::int64_t size : shape)
    list.push_back(size == kBatch ? batch_ : size == kLength ? length_ : integer(size == kTokens ? -1 : size));
  return {std::move(list)};
}

ValueId TokenGraph::reshape(const std::string& module, ValueId self, const Shape& shape) {
  return apply(module, "reshape", {{"self", ref(self)}, {"shape", sizes(shape)}}, shape,
               graph_.values[self].type.dtype);
}

ValueId TokenGraph::transpose(const std::string& module, ValueId self, int first, int second) {
  Shape shape = shape_of(self);
  std::swap(shape[first], shape[second]);
  return apply(module, "transpose.int", {{"self", ref(self)}, {"dim0", integer(first)}, {"dim1", integer(second)}},
               shape);
}

Graph TokenGraph::finish(ValueId loss, ValueId logits) {
  graph_.outputs = {{.name = "loss", .value = loss}, {.name = "logits", .value = logits, .position = 1}};
  return std::move(graph_);
}

}  // namespace stagecraft
