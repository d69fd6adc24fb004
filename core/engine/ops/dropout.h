#pragma once

#include "core/engine/ops/aten_call.h"
#include "core/engine/ops/call.h"
#include "core/model/operators.h"

namespace stagecraft {

// Dropout by a counter-based mask, which depends on no generator. It is the same on any device, and a CUDA graph can
// replay it with a new seed.

/// For an operation that `has_own_mask`.
Call make_masked_call(const Operation& operation, c10::Device device);

}  // namespace stagecraft
