#pragma once

#include "app/cli/console.h"
#include "app/cli/options/arguments.h"
#include "core/remote/mirror.h"

namespace stagecraft::cli {

/// Keeps the mirror up until its job has ended, through lost connections. With `relay`, it shows what the job prints.
/// With `cancels`, Ctrl+C cancels the job.
RemoteRun follow_job(Mirror& mirror, Console* relay, bool cancels = false);
/// Prints its state, which may be that it is unreachable.
int report_remote_run(Mirror& mirror, Console& console);

/// `status`, `pause`, `continue` and `stop`.
int control_remote_run(const Arguments& arguments, std::optional<RunRequest> request, Console& console);
int fetch_remote_run(const Arguments& arguments, Console& console);

}  // namespace stagecraft::cli
