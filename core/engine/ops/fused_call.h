#pragma once

#include "core/engine/ops/call.h"
#include "core/model/fusion/fusion.h"

namespace stagecraft {

class StageState;

/// Gives the result of a fusion's last operation; or an undefined tensor, having done nothing, for tensors that its
/// kernel cannot take. It may set the results of the others.
using FusedKernel = std::function<at::Tensor(Frame&, const PassContext&)>;

/// Runs all operations of a fusion, or returns false.
using FusedCall = std::function<bool(Frame&, const PassContext&)>;

/// May be empty. A result within the fusion that nothing else reads stands for the last one.
FusedCall make_fused_call(const Fusion& fusion, StageState& state);

}  // namespace stagecraft
