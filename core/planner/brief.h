#pragma once

#include "core/settings/settings.h"

namespace stagecraft {

/// What the planner works from: the request, and the two settings of the recipe that shape a plan.
struct Brief : PlanRequest {
  std::optional<int> batch;
  Precision precision = Precision::fp32;
};

inline Brief brief_of(const PlanRequest& request, const Recipe& recipe) {
  return {request, recipe.batch, recipe.working_precision()};
}

}  // namespace stagecraft
