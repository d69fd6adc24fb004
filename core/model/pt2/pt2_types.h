#pragma once

#include <functional>
#include <string>

#include "core/io/json.h"
#include "core/model/graph.h"

namespace stagecraft::pt2 {

std::int64_t read_integer(const Json& number);
DType read_dtype(const Json& code);

/// A size or stride: the example's, where it is symbolic.
std::int64_t read_size(const Json& size);
Shape read_sizes(const Json& sizes);

/// From a `tensor_meta`.
Value read_tensor(const std::string& name, const Json& meta);

/// Gives the value that a name stands for.
using Lookup = std::function<ValueId(const std::string&)>;

/// Any kind of argument but a graph.
Argument read_argument(const Json& argument, const Lookup& lookup);

}  // namespace stagecraft::pt2
