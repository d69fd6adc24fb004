#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/estimate/hardware.h"
#include "core/estimate/presets.h"

namespace stagecraft {

/// A machine file or a preset's name; an existing file wins. Throws InputError.
Hardware load_machine(const std::string& source);

Hardware parse_machine(std::string_view text, const std::string& source);
std::string format_machine(const Hardware& hardware);

}  // namespace stagecraft
