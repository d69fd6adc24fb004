#pragma once

#include "core/planner/planner.h"

namespace stagecraft {

/// "2" if all stages agree, else "2,1,1"
std::string replicas_text(const Plan& plan);
/// What it has beyond stages and replicas: "tensor parallel 2", "recomputing 3 stages"
std::vector<Diagnostic> extras_of(const Plan& plan);
/// "4 stages x 2, zb-h1, 8 micro-batches", and its extras
Diagnostic outline_of(const Plan& plan);

/// "waits for collectives (+2.79 s)". Empty if it is as fast as the planner's choice.
Diagnostic drawback_of(const Alternative& alternative, const Machine& machine);
/// Why the planner chose the plan, with figures. Empty if it compared it with no other.
Diagnostic why_chosen(const Plan& plan, double step_seconds, const std::vector<Alternative>& alternatives,
                      const Machine& machine);

}  // namespace stagecraft
