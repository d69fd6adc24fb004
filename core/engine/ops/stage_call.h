#pragma once

#include "core/engine/ops/call.h"

namespace stagecraft {

class StageState;

/// The forward pass of a stage's ascending nodes, which leaves their `outputs_of` in the frame. With `in_parallel`,
/// independent branches run on the layer streams, forward and backward.
Call make_stage_call(const std::vector<int>& nodes, StageState& state, bool in_parallel);

}  // namespace stagecraft
