#pragma once

#include <string>
#include "core/plan/plan.h"
#include "core/plan/profile.h"
#include "core/settings/settings.h"

namespace stagecraft {

/// What the plan's framework, which is not Stagecraft, takes to run it: a script for PyTorch, a recipe for torchtitan,
/// or a shell script with Megatron-LM's arguments. Each begins with kSplitSpecMark. Throws InputError, naming the
/// cause, if that framework cannot run the plan, the model or the recipe.
std::string framework_file(const Profile& profile, const Settings& settings, const Plan& plan);

}  // namespace stagecraft
