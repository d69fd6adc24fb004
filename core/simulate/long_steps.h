#pragma once

#include <array>
#include <optional>

#include "core/simulate/simulator.h"

namespace stagecraft {

// Between filling and draining, a pipeline repeats itself. So each figure of a very long step lies on the line through
// those of two shorter ones, which take a small part of the time and memory to simulate.

/// The plan with two smaller counts of such micro-batches, ascending. Nothing if it is short enough as it is.
std::optional<std::array<Plan, 2>> shorter_steps(const Plan& plan, int passes);

/// The figures for so many micro-batches. The trace and the memory over time stay those of `longer`.
Simulation extended(const Simulation& shorter, Simulation longer, int micro_batches);

}  // namespace stagecraft
