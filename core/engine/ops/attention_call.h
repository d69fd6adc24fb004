#pragma once

#include "core/engine/ops/call.h"

namespace stagecraft {

class StageState;

/// Attention that never holds a whole matrix of scores. It leaves to `otherwise` what the project's kernel cannot take,
/// and on a GPU everything, in a form that the library has a fused kernel for.
Call make_attention_call(const Operation& operation, const StageState& state, Call otherwise);

}  // namespace stagecraft
