#pragma once

#include "app/cli/console.h"
#include "app/cli/options/arguments.h"

namespace stagecraft::cli {

/// A command with --on, or for a run that is on a target.
int run_on_target(const Arguments& arguments, Console& console);

}  // namespace stagecraft::cli
