#pragma once

#include "core/engine/ops/call.h"

namespace stagecraft {

/// For an operator of tensor parallelism. Empty for any other.
Call make_split_call(const Operation& operation);

}  // namespace stagecraft
