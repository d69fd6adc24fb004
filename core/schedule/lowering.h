#pragma once

#include <vector>

#include "core/model/dag.h"
#include "core/plan/plan.h"
#include "core/schedule/program.h"
#include "core/schedule/schedule.h"

namespace stagecraft {

/// How much of a step a Program spells out. Each leaves out what takes the same time as what it has.
enum class Detail {
  steps,          ///< a pass with collectives in it is an instruction for each step of its script
  passes,         ///< every pass is one instruction
  first_replica,  ///< and only one copy of the pipeline has any
};

/// The passes of the plan's schedule on their lanes, and the messages between them: a Program without communication
/// or updates. `costs`, per stage, guide the schedules that adapt to them. It has only the first rank of
/// each tensor-parallel group.
Program lower_passes(const Dag& dag, const Plan& plan, const std::vector<PassCosts>& costs,
                     Detail detail = Detail::passes);

std::vector<Boundary> boundaries_of(const Dag& dag, const Plan& plan);

}  // namespace stagecraft
