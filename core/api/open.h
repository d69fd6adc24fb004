#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/plan/profile.h"
#include "core/settings/table.h"

namespace stagecraft {

struct Source {
  Settings settings;
  bool is_plan = false;
};

/// From a zoo name or a file: a saved plan's settings, or else the defaults. Throws InputError for a missing or foreign
/// file, or a damaged plan.
Source open_source(const std::string& name);

/// With what the user gave over them. What a saved plan derived from an overridden choice is left open again.
Settings with_changes(Settings settings, const std::vector<Change>& changes);

bool is_profile(const std::string& model);
/// If the model is a profile, ours or PipeDream's: as it was stored.
std::optional<Profile> stored_profile(const std::string& model);

/// With a number of devices, and with paths that hold in any folder.
Settings completed(Settings settings);

/// What `./run` opens.
Settings example_settings();

}  // namespace stagecraft
