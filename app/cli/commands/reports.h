#pragma once

#include <string>

#include "app/cli/console.h"
#include "core/api/problems.h"

namespace stagecraft::cli {

Report inspection_report(const Dag& dag, bool list_nodes);
Report plan_report(const Profile& profile, const Settings& settings, const PlanResult& planned);
void add_problems(const std::vector<Problem>& problems, const PlanResult& planned, Report& report);

/// "2 stages on 2 devices, 1f1b, batch 128 in 8 micro-batches"
std::string summary_of(const Plan& plan);

}  // namespace stagecraft::cli
