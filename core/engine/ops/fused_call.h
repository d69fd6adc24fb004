#pragma once

#include "core/engine/ops/call.h"
#include "core/model/fusion.h"

namespace stagecraft {

class StageState;

/// Runs all operations of a fusion, and gives each of their results the last one's tensor. It returns false, having
/// done nothing, in evaluation and for tensors that its kernel cannot take.
using FusedCall = std::function<bool(Frame&, const PassContext&)>;

/// Empty unless the model may use the project's kernels. The gradients of the
/// weight and the bias go straight into the flat buffer.
FusedCall make_fused_call(const Fusion& fusion, StageState& state);

}  // namespace stagecraft
