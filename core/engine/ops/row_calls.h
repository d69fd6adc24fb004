#pragma once

#include "core/engine/ops/call.h"
#include "core/model/fusion/fusion.h"

namespace stagecraft {

// Each is the FusedKernel of its fusion.
at::Tensor run_fused(const ActivationFusion& fusion, Frame& frame);
at::Tensor run_fused(const RowNormFusion& fusion, Frame& frame);
at::Tensor run_fused(const RotationFusion& fusion, Frame& frame);
at::Tensor run_fused(const ScalingFusion& fusion, Frame& frame);

}  // namespace stagecraft
