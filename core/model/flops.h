#pragma once

#include <optional>
#include <string_view>

#include "core/model/graph.h"

namespace stagecraft {

/// "add" for "aten::add_"
std::string_view plain_name(const Operation& operation);

/// Of an operation without blocks, on the example's shapes. A multiplication and an addition count as two, and an
/// operator that is no product takes one for each element that it makes. Nothing for an operator of unknown cost.
std::optional<double> flops_of(const Graph& graph, const Operation& operation);

}  // namespace stagecraft
