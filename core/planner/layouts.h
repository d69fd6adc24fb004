#pragma once

#include <vector>
#include "core/plan/plan.h"
#include "core/plan/profile.h"
#include "core/planner/brief.h"

namespace stagecraft {

/// Every way to divide the devices into tensor-parallel groups, equal replicas and pipelines that the options allow,
/// with each sharding, schedule and micro-batch size. None has its cuts. Empty if the options ask for more than that.
std::vector<Plan> regular_layouts(const Profile& profile, const Brief& options, const Recipe& recipe);

}  // namespace stagecraft
