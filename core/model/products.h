#pragma once

#include "core/model/dag.h"
#include "core/model/graph.h"

namespace stagecraft {

/// Of an operation that takes `flops` on the example's shapes. Its kind is none unless it is a matrix product, a
/// convolution or fused attention.
ProductShape product_shape_of(const Graph& graph, const Operation& operation, double flops);

}  // namespace stagecraft
