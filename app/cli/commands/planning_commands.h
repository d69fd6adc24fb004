#pragma once

#include "app/cli/console.h"
#include "app/cli/options/request.h"

namespace stagecraft::cli {

/// Whether this is `inspect`, `plan` or `simulate`: what needs only a model's costs.
bool only_plans(const Arguments& arguments);

/// Carries out one of those on the request's profile. Of several processes, one `writes` the files.
void run_planning_command(const Arguments& arguments, const Request& request, Console& console, bool writes = true);

}  // namespace stagecraft::cli
