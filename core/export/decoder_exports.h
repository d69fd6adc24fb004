#pragma once

#include <string>
#include "core/plan/plan.h"
#include "core/plan/profile.h"
#include "core/settings/recipe.h"

namespace stagecraft {

// For the frameworks that have their own decoders, and a plan that they can run. Each throws InputError if the model is
// none of those.

/// A bash script that sets `MEGATRON_ARGS`.
std::string megatron_arguments(const Profile& profile, const Recipe& recipe, const Plan& plan);
/// A Python module whose function `plan` gives the trainer's configuration.
std::string torchtitan_recipe(const Profile& profile, const Recipe& recipe, const Plan& plan);

}  // namespace stagecraft
