#pragma once

#include <optional>

#include "app/cli/options/arguments.h"
#include "core/plan/plan_file.h"
#include "core/plan/profile.h"

namespace stagecraft::cli {

/// What the arguments ask for, with a saved plan read and overridden.
struct Request {
  Settings file;
  std::optional<Profile> profile;  ///< if they give costs in place of a model
};

Request resolve(const Arguments& arguments);

/// Applies --recompute-stages, which needs the number of stages.
void choose_recomputed(const std::vector<int>& chosen, PlanRequest& options);

}  // namespace stagecraft::cli
