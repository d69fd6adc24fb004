#pragma once

#include "core/engine/ops/call.h"

namespace stagecraft {

/// Python's arithmetic on sizes and other numbers. Throws InputError for an unknown function.
Call make_scalar_call(const Operation& operation);

}  // namespace stagecraft
