#pragma once

#include "core/planner/planner.h"
#include "core/settings/choices.h"

namespace stagecraft {

/// A well-known way to use the devices, to compare the planner's choice with.
enum class Strategy {
  planner,
  data_parallel,  ///< a copy of the whole model on each device
  gpipe,          ///< one pipeline over all devices, under that schedule
  grouped,        ///< pipelines within groups of devices, and data parallelism between the groups
};

Words words_for(Strategy);

/// The best plan of that kind. All but the planner's own replace the layout that the settings give. Throws InputError
/// if there is none.
PlanResult plan_by(Strategy strategy, const Profile& profile, const Settings& settings);

}  // namespace stagecraft
