#pragma once

#include "core/plan/profile.h"
#include "core/settings/settings.h"

namespace stagecraft {

/// The profile as it would be on the machine that the settings name, if they name one, under their framework and
/// calibration. Throws InputError.
Profile on_machine(Profile profile, const Settings& settings);

}  // namespace stagecraft
