#pragma once

#include "core/engine/ops/call.h"

namespace stagecraft {

class StageState;

/// The call for an operator whose gradient LibTorch would write out as a large tensor of zeros or of repeats: an
/// embedding on the CPU, or the mean of each channel of an image. Empty for any other.
Call make_lean_gradient_call(const Operation& operation, StageState& state);

}  // namespace stagecraft
