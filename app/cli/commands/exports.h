#pragma once

#include "app/cli/console.h"
#include "app/cli/options/arguments.h"
#include "core/plan/plan_file.h"
#include "core/planner/planner.h"

namespace stagecraft::cli {

/// Throws InputError if a file that -o, --trace or --export names cannot be written, or not without loss. The process
/// that will write them asks before any work.
void check_outputs_of(const Arguments& arguments, const Settings& request);

/// Writes the files that the export options name.
void write_exports(const Arguments& arguments, const Settings& settings, const Profile& profile,
                   const PlanResult& planned, Console& console);

}  // namespace stagecraft::cli
