#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/estimate/hardware.h"

namespace stagecraft {

/// Servers of common GPUs, by their makers' data sheets. Their latencies and networks are assumptions.
const std::vector<Hardware>& machine_presets();

/// A machine file or a preset's name; an existing file wins. Throws InputError.
Hardware load_machine(const std::string& source);

/// The profile as it would be on the machine that the settings name, if they name one.
Profile on_machine(Profile profile, const Settings& settings);

Hardware parse_machine(std::string_view text, const std::string& source);
std::string format_machine(const Hardware& hardware);

}  // namespace stagecraft
