#pragma once

#include "core/engine/ops/call.h"

namespace stagecraft {

class StageState;

/// The call for any operation of the state's model, under its `no_grad` and `autocast`. Its errors name the operation.
Call make_call(const Operation& operation, StageState& state);

/// For an ATen operator.
bool draws_random_numbers(const Operation& operation);

}  // namespace stagecraft
