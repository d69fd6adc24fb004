#pragma once

#include "core/engine/ops/call.h"

namespace stagecraft {

/// Whether it multiplies groups of rows each by an expert's matrix, and LibTorch's kernel for that, which needs
/// bfloat16 and aligned sizes, may not take it.
bool is_product_by_groups(const Graph& graph, const Operation& operation);
/// One product for each group. It reads the groups' ends on the host.
Call make_grouped_call(const Operation& operation);
/// For kExperts.
Call make_experts_call(const Operation& operation);

}  // namespace stagecraft
