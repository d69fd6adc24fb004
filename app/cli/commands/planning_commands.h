#pragma once

#include "app/cli/console.h"
#include "app/cli/options/request.h"
#include "core/api/measurement.h"

namespace stagecraft::cli {

/// Carries out `inspect`, `plan` or `simulate` on the request's profile. Of several processes, one `writes` the files.
void run_planning_command(const Arguments& arguments, const Request& request, Console& console, bool writes = true);

/// `profiler` is asked only if the model is no profile.
void run_sweep(const Arguments& arguments, const Settings& settings, const Profiler& profiler, Console& console);

}  // namespace stagecraft::cli
