#pragma once

#include "core/engine/ops/call.h"

namespace stagecraft {

class StageState;

/// The call for any operation of the state's model, under its `no_grad` and `autocast`. Its errors name the operation.
Call make_call(const Operation& operation, StageState& state);

/// Runs `work` as that operation's call would run.
void run_as(const Operation& operation, const StageState& state, const std::function<void()>& work);

/// For an ATen operator.
bool draws_random_numbers(const Operation& operation);

}  // namespace stagecraft
