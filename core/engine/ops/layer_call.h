#pragma once

#include "core/engine/ops/call.h"
#include "core/model/operators.h"

namespace stagecraft {

class StageState;

/// A convolution or linear layer with a backward pass of our own. That gives its input gradient at once, and adds its
/// weight gradient straight into the flat buffer, at once or when the pass's WeightQueue runs. Each of the three is
/// split by samples over the layer streams. Empty unless weight and bias are stored float32 tensors.
Call make_layer_call(const Layer& layer, ValueId result, StageState& state);

}  // namespace stagecraft
