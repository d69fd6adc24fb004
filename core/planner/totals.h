#pragma once

#include <optional>
#include "core/plan/plan.h"
#include "core/plan/profile.h"
#include "core/settings/settings.h"

namespace stagecraft {

/// Of a whole run, without its evaluations and checkpoints.
struct Totals {
  double steps = 0, seconds = 0, device_hours = 0;
  std::optional<double> cost;
};

/// Nothing unless the settings or the data say how long the run is.
std::optional<Totals> totals_of(const Profile& profile, const Settings& settings, const Plan& plan,
                                double step_seconds);

}  // namespace stagecraft
