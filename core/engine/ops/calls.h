#pragma once

#include "core/engine/ops/call.h"

namespace stagecraft {

class StageState;

/// The call for any operation of the state's model, under its `no_grad` and `autocast`. Its errors name the operation.
Call make_call(const Operation& operation, StageState& state);

/// Whether it is a dropout that is on, and so takes a counter-based mask.
bool has_own_mask(const Operation& operation);
/// For an ATen operator.
bool uses_default_generator(const Operation& operation);

}  // namespace stagecraft
