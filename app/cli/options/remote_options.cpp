#include "app/cli/commands/job_export.h"
#include "app/cli/commands/remote_command.h"
#include "app/cli/options/options.h"
#include "core/base/indices.h"
#include "core/remote/remote_run.h"

namespace stagecraft::cli {

void add_remote_options(CLI::App& app, Arguments& arguments) {
  constexpr const char* kGroup = "On a target";
  RemoteArguments& remote = arguments.remote;
  for (const std::string name : {"doctor", "profile", "verify", "train", "eval", "predict"}) {
    CLI::App& command = *app.get_subcommand(name);
    add_value(command, "--on", remote.target, "Run it on this SSH host or Slurm cluster: see `stagecraft targets`")
        ->type_name("TARGET")
        ->group(kGroup);
    command
        .add_option("--sbatch", remote.sbatch_options,
                    "An option of sbatch beside the target's, as in --sbatch=--time=30; may be repeated")
        ->type_name("OPTION")
        ->allow_extra_args(false)
        ->group(kGroup);
    if (name != "doctor")
      command.add_flag("--copy-data", remote.copies_data, "The data is on this machine: copy it there, once")
          ->group(kGroup);
  }
  CLI::App& train = *app.get_subcommand("train");
  train.add_flag("--detach", remote.detaches, "Return once the job is submitted")->group(kGroup);
  add_read_value(train, "--export", "Write the job's script (.sbatch), and do not start it",
                 ValueType<std::string>::read, [&arguments](const std::string& file) { arguments.exports = {file}; })
      ->type_name("FILE")
      ->group(kGroup);
}

void settle_remote_action(Arguments& arguments) {
  if (arguments.action) return;
  const RemoteArguments& remote = arguments.remote;
  const bool is_remote = !remote.target.empty() || is_remote_run(arguments.training.run),
             exports = arguments.command == "train" && !arguments.exports.empty();
  if (!is_remote && (remote.copies_data || remote.detaches || (!exports && !remote.sbatch_options.empty())))
    reject("--copy-data, --detach and --sbatch have no effect on this machine. Give --on TARGET.");
  if (is_remote && (arguments.gives("--machine") || arguments.gives("--calibration")))
    reject("An estimate needs no target. Leave out --on, or --machine and --calibration.");
  const bool lacks_model = arguments.model.empty() && arguments.training.run.empty() && arguments.command != "doctor";
  if (!lacks_model && (is_remote || exports)) arguments.action = is_remote ? run_on_target : export_local_job;
}

}  // namespace stagecraft::cli
