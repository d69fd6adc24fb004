#pragma once

#include <string>
#include "core/plan/plan.h"
#include "core/plan/profile.h"
#include "core/settings/recipe.h"

namespace stagecraft {

/// `resources/pytorch_trainer.py` with the plan in it. Throws InputError for a model that PyTorch cannot open or cut
/// so.
std::string pytorch_script(const Profile& profile, const Recipe& recipe, const Plan& plan);

}  // namespace stagecraft
