#pragma once

#include "app/cli/options/arguments.h"

namespace stagecraft::cli {

/// Throws InputError for an option of this command line that cannot take effect under `settings`, which have them all
/// applied. A saved plan or run may hold such values.
void reject_idle_options(const Arguments& arguments, const Settings& settings);

/// Whether the command's help lists the setting.
bool is_used_by(const Setting& setting, const std::string& command);

}  // namespace stagecraft::cli
