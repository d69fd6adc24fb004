#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/plan/plan.h"
#include "core/plan/profile.h"
#include "core/settings/table.h"

namespace stagecraft {

/// The words that give a setting this value on the command line. None for an open or empty one.
std::vector<std::string> option_words(const Setting& setting, const SettingValue& value);

/// MODEL and the options of `stagecraft train` that say all that a settled plan does. Nothing if that takes a file, as
/// a CSV schedule does.
std::optional<std::vector<std::string>> plan_arguments(const Settings& settings, const Plan& plan, const Dag& dag);

/// A script for sbatch that trains a settled plan, on a cluster that sees this machine's paths. Throws InputError.
std::string plan_job_script(const Settings& settings, const Plan& plan, const Profile& profile);

}  // namespace stagecraft
