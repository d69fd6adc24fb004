#pragma once

#include "app/cli/console.h"
#include "app/cli/options/arguments.h"
#include "core/remote/target.h"

// From the command as typed to a job's script.

namespace stagecraft::cli {

/// The command as typed, with `out` for its output and `rename` applied to each input. It has no option of the
/// target's.
std::vector<std::string> forwarded_words(
    const Arguments& arguments, const std::string& out,
    const std::function<std::string(const std::string& option, const std::string&)>& rename);

/// A resumed run keeps those that it had. Of two values for an option, sbatch takes the last.
std::vector<std::string> own_sbatch_options(const Arguments& arguments);
Target with_given_options(Target target, const Arguments& arguments);

/// Of the file that --export names.
void check_script_file(const Arguments& arguments);
int write_script(const Arguments& arguments, const std::string& script, Console& console);
/// `train --export` without a target.
int export_local_job(const Arguments& arguments, Console& console);

}  // namespace stagecraft::cli
