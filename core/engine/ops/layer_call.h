#pragma once

#include "core/engine/ops/call.h"
#include "core/model/operators.h"

namespace stagecraft {

class StageState;

/// A convolution or linear layer with a backward pass of our own. That gives its input gradient at once, and adds its
/// weight gradient straight into the flat buffer, at once or when the pass's WeightQueue runs. Empty unless it
/// `has_own_passes`.
Call make_layer_call(const Layer& layer, ValueId result, StageState& state);

}  // namespace stagecraft
