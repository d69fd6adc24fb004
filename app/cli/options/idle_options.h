#pragma once

#include "app/cli/options/arguments.h"

namespace stagecraft::cli {

/// Throws InputError for an option of this command line that cannot take effect under `recipe`, which has them all
/// applied. A saved plan or run may hold such values.
void reject_idle_options(const Arguments& arguments, const Recipe& recipe);

}  // namespace stagecraft::cli
