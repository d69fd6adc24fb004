#pragma once

#include <optional>

#include "app/cli/console.h"
#include "app/cli/options/arguments.h"
#include "core/run/run_control.h"

namespace stagecraft::cli {

/// Passes the request, if there is one, to the trainer in the run's folder, and reports how the run stands. Returns the
/// exit status.
int control_run(const Arguments& arguments, std::optional<RunRequest> request, Console& console);

int label_run(const Arguments& given, Console& console);

}  // namespace stagecraft::cli
