#pragma once

#include "core/engine/ops/call.h"

namespace stagecraft {

/// An all-gather, reduce-scatter or all-reduce within the pass's group, whose backward pass is the reverse.
Call make_collective_call(const Operation& operation);

}  // namespace stagecraft
