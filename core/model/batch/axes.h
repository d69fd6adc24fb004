#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/model/graph.h"

namespace stagecraft {

/// "add" for both aten::add and aten::add_
std::string_view bare_name(const Operation& operation);

/// The constants of an argument that is an integer or a list of them; nothing if it is missing or None.
std::optional<Shape> integers_in(const Operation& operation, std::string_view argument);
/// An argument that is a constant number.
std::optional<double> number_in(const Operation& operation, std::string_view argument);

bool is_dynamic(const Value& value, int axis);

/// Whether it keeps the elements in their row-major order, and changes only the shape.
bool is_reshape(const Operation& operation);

/// If it only reorders the `rank` axes of `self`: for each axis of the result, the one that it was.
std::optional<Shape> permutation_of(const Operation& operation, int rank);

/// Per value, the operation that makes it, those in blocks too; null for inputs and state.
std::vector<const Operation*> producers_of(const Graph& graph);

/// Per value: whether `value` is computed from it, or is it.
std::vector<bool> ancestors_of(const Graph& graph, ValueId value);

/// The axis of `value` that holds the features of the last convolution, product or softmax before it, as far as that
/// can be followed.
std::optional<int> feature_axis(const Graph& graph, ValueId value);

}  // namespace stagecraft
