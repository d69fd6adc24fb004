#pragma once

#include "core/engine/ops/fused_call.h"

namespace stagecraft {

/// The gradients of the weight and the bias go straight into the flat buffer. It declines in evaluation.
FusedKernel make_batch_norm_call(const BatchNormFusion& fusion, StageState& state);

}  // namespace stagecraft
