#pragma once

#include <string>
#include "core/io/json.h"
#include "core/planner/planner.h"
#include "core/settings/settings.h"

namespace stagecraft::cli {

// Each adds its keys to a plan's JSON, and returns its lines of the text.

/// What the figures are for, and how far an estimate can be trusted.
std::string add_conditions(const Profile& profile, const Recipe& recipe, const Plan& plan, OrderedJson& json);
/// The time and cost of the whole run. Throws InputError if the settings ask for them and do not say how long it is.
std::string add_totals(const Profile& profile, const Settings& settings, const PlanResult& planned, OrderedJson& json);

}  // namespace stagecraft::cli
