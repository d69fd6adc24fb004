#pragma once

#include <vector>

#include "core/model/dag.h"
#include "core/plan/plan.h"
#include "core/schedule/program.h"
#include "core/schedule/schedule.h"

namespace stagecraft {

/// The passes of the plan's schedule on their lanes, and the messages between them: a Program without communication
/// or updates. `costs`, per stage, guide the schedules that adapt to them.
Program lower_passes(const Dag& dag, const Plan& plan, const std::vector<PassCosts>& costs);

std::vector<Boundary> boundaries_of(const Dag& dag, const Plan& plan);

}  // namespace stagecraft
