#include "core/model/batch/axes.h"

#include <array>
#include <numeric>
#include <ranges>
#include <utility>

#include "core/base/indices.h"
#include "core/model/operators.h"

namespace stagecraft {
namespace {

/// The axis of `to` that is the same as `axis` of `from`, if a reshape has left that one whole.
std::optional<int> reshaped_axis(const Shape& from, int axis, const Shape& to) {
  const auto after = [](const Shape& shape, int it) {
    return std::accumulate(shape.begin() + it + 1, shape.end(), std::int64_t{1}, std::multiplies<>());
  };
  for (int it = 0; it < count_of(to); ++it) {
    if (to[it] == from[axis] && after(to, it) == after(from, axis)) return it;
  }
  return std::nullopt;
}

std::optional<int> own_feature_axis(const Graph& graph, const Operation& operation, int rank) {
  constexpr std::array<std::string_view, 7> kProducts{"linear", "addmm", "mm", "bmm", "matmul", "embedding", "lstm"};
  const std::string_view name = bare_name(operation);
  if (name.starts_with("conv")) return 1;
  if (contains(kProducts, name) || layer_of(graph, operation)) return rank - 1;
  const auto dim = name.ends_with("softmax") ? integers_in(operation, "dim") : std::nullopt;
  return dim && dim->size() == 1 ? std::optional(static_cast<int>((dim->front() + rank) % rank)) : std::nullopt;
}

}  // namespace

std::string_view bare_name(const Operation& operation) {
  std::string_view name = short_name(operation);
  if (name.ends_with('_') && !name.ends_with("__")) name.remove_suffix(1);
  return name;
}

std::optional<Shape> integers_in(const Operation& operation, std::string_view argument) {
  const Argument* given = operation.find(argument);
  if (given == nullptr) return std::nullopt;
  if (const auto* integer = given->as<std::int64_t>()) return Shape{*integer};
  if (given->as<Argument::List>() == nullptr) return std::nullopt;
  Shape numbers;
  for (const Argument& element : *given->as<Argument::List>()) {
    if (element.as<std::int64_t>() == nullptr) return std::nullopt;
    numbers.push_back(*element.as<std::int64_t>());
  }
  return numbers;
}

std::optional<double> number_in(const Operation& operation, std::string_view argument) {
  const Argument* given = operation.find(argument);
  if (given == nullptr) return std::nullopt;
  if (const auto* integer = given->as<std::int64_t>()) return static_cast<double>(*integer);
  return given->as<double>() != nullptr ? std::optional(*given->as<double>()) : std::nullopt;
}

bool is_dynamic(const Value& value, int axis) { return axis < count_of(value.dynamic) && value.dynamic[axis]; }

bool is_reshape(const Operation& operation) {
  constexpr std::array<std::string_view, 11> kReshapes{"reshape", "view",      "_unsafe_view", "reshape_as",
                                                       "view_as", "flatten",   "unflatten",    "squeeze",
                                                       "ravel",   "unsqueeze", "view_copy"};
  return contains(kReshapes, bare_name(operation)) && operation.overload != "dtype";
}

std::optional<Shape> permutation_of(const Operation& operation, int rank) {
  const std::string_view name = bare_name(operation);
  const auto axes = [&](const char* argument) {
    Shape numbers = integers_in(operation, argument).value_or(Shape());
    for (std::int64_t& axis : numbers) axis += axis < 0 ? rank : 0;
    std::erase_if(numbers, [&](std::int64_t axis) { return axis < 0 || axis >= rank; });
    return numbers;
  };
  Shape order(rank);
  std::iota(order.begin(), order.end(), 0);
  if (name == "permute") {
    const Shape given = axes("dims");
    return std::ranges::is_permutation(given, order) ? std::optional(given) : std::nullopt;
  }
  if (name == "t" || name == "numpy_T") return Shape(order.rbegin(), order.rend());
  if (name == "mT" && rank >= 2) {
    std::swap(order[rank - 2], order[rank - 1]);
    return order;
  }
  const bool swaps = name == "transpose" || name == "swapdims" || name == "swapaxes";
  if (!swaps && name != "movedim" && name != "moveaxis") return std::nullopt;
  const Shape from = axes(name == "swapaxes" ? "axis0" : swaps ? "dim0" : "source");
  const Shape to = axes(name == "swapaxes" ? "axis1" : swaps ? "dim1" : "destination");
  if (from.size() != 1 || to.size() != 1) return std::nullopt;
  if (swaps) {
    std::swap(order[from[0]], order[to[0]]);
  } else {
    order.erase(order.begin() + from[0]);
    order.insert(order.begin() + to[0], from[0]);
  }
  return order;
}

std::vector<const Operation*> producers_of(const Graph& graph) {
  std::vector<const Operation*> producers(graph.values.size());
  for_each_operation(graph.operations, [&](const Operation& it) {
    for (const ValueId id : it.results) {
      if (id != kNoValue) producers[id] = &it;
    }
  });
  return producers;
}

std::vector<bool> ancestors_of(const Graph& graph, ValueId value) {
  std::vector<bool> needed(graph.values.size());
  needed[value] = true;
  for (const Operation& operation : std::views::reverse(graph.operations)) {
    if (std::ranges::none_of(operation.results, [&](ValueId id) { return id != kNoValue && needed[id]; })) continue;
    for (const ValueId id : reads_of(operation)) needed[id] = true;
  }
  return needed;
}

std::optional<int> feature_axis(const Graph& graph, ValueId value) {
  const std::vector<const Operation*> producers = producers_of(graph);
  const auto shape_of = [&](ValueId id) -> const Shape& { return graph.values[id].type.shape; };
  std::vector<std::pair<const Operation*, ValueId>> path;  // back from `value`: each operation, and its result
  std::optional<int> axis;
  while (!(axis = producers[value] != nullptr && !shape_of(value).empty()
                      ? own_feature_axis(graph, *producers[value], count_of(shape_of(value)))
                      : std::nullopt)) {
    const Operation* operation = producers[value];
    if (operation == nullptr) return std::nullopt;
    const std::vector<ValueId> reads = reads_of(*operation);
    const auto source = std::ranges::find_if(reads, [&](ValueId id) {
      if (is_reshape(*operation)) return id == operation->value_of("self");
      return producers[id] != nullptr && shape_of(id).size() == shape_of(value).size();
    });
    if (source == reads.end()) return std::nullopt;
    path.emplace_back(operation, std::exchange(value, *source));
  }
  for (const auto& [operation, result] : std::views::reverse(path)) {
    if (const auto order = permutation_of(*operation, count_of(shape_of(value)))) {
      axis = static_cast<int>(std::ranges::find(*order, *axis) - order->begin());
    } else if (bare_name(*operation) == "einsum") {
      return std::nullopt;
    } else if (is_reshape(*operation)) {
      axis = reshaped_axis(shape_of(value), *axis, shape_of(result));
      if (!axis) return std::nullopt;
    }
    value = result;
  }
  return axis;
}

}  // namespace stagecraft
