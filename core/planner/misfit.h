#pragma once

#include <string>

#include "core/planner/planner.h"

namespace stagecraft {

/// Says which node or stage is too large for a device, and what would help. `leanest` is the plan that came closest.
Diagnostic explain_misfit(const Profile& profile, const PlanRequest& options, const Recipe& recipe,
                          const PlanResult& leanest);

}  // namespace stagecraft
