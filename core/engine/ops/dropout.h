#pragma once

#include "core/engine/ops/aten_call.h"
#include "core/engine/ops/call.h"

namespace stagecraft {

// Dropout by a counter-based mask, which depends on no generator. It is the same on any device, and a CUDA graph can
// replay it with a new seed.

/// The probability of a dropout that is on, whether it is the operator's whole job or a part of it.
double dropout_of(const Operation& operation, const char* argument);

/// Whether it is a dropout that is on, or an attention with dropout over a short sequence. That is where launches can
/// take longer than the work. Longer ones keep the library's fused kernel, which never stores the scores.
bool has_own_mask(const Graph& graph, const Operation& operation);

/// For such an operation.
Call make_masked_call(const Operation& operation, c10::Device device);

}  // namespace stagecraft
