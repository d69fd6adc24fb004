#include "app/cli/engine/entry.h"

#include "app/cli/engine/doctor.h"
#include "app/cli/engine/invocation.h"
#include "app/cli/commands/exports.h"
#include "app/cli/commands/planning_commands.h"
#include "core/plan/profile_file.h"

namespace stagecraft::cli {
namespace {

void profile(const Invocation& it) {
  const Profile profile = it.measured(Purpose::plan).profile;
  const std::string& file = it.arguments.output;
  if (it.cluster->is_root()) write_profile(file, profile);
  it.console.result({{"profile", file}, {"nodes", profile.dag.nodes.size()}},
                    fmt::format("The profile of {} nodes is in {}\n", profile.dag.nodes.size(), file));
}

Request with_profile(const Invocation& it) {
  const Settings& file = it.request.file;
  if (it.request.profile) return it.request;
  if (it.arguments.command == "inspect") {
    const Job job = open_job(file.model, file.recipe, Purpose::plan, file.run);
    it.console.warn(job.model->graph.notes);
    return {file, Profile{file.model, job.model->nodes.dag}};
  }
  Setup setup = it.measured(Purpose::plan);
  return {std::move(setup.request), std::move(setup.profile)};
}

int run(Invocation it) {
  if (it.cluster->is_root()) check_outputs_of(it.arguments, it.request.file);
  if (it.arguments.command == "profile") {
    profile(it);
  } else if (it.arguments.command == "tune") {
    run_tune_command(it);
  } else if (only_plans(it.arguments)) {
    run_planning_command(it.arguments, with_profile(it), it.console, it.cluster->is_root());
  } else {
    return run_training_command(it);
  }
  return 0;
}

}  // namespace
}  // namespace stagecraft::cli

int stagecraft_run_with_engine(const stagecraft::cli::Arguments& arguments) {
  using namespace stagecraft;
  prepare_process();
  std::shared_ptr<Cluster> cluster;
  std::optional<cli::Console> console;
  const auto print = [&](const Failure& failure) {
    if (console) console->end_progress();
    cli::print_error(failure.message);
  };
  try {
    cluster = join_cluster();
    console.emplace(cluster->is_root(), arguments.json);
    cluster->on_failure(print);
    int status = 0;
    if (arguments.command == "doctor") {
      cli::run_doctor(arguments, cluster, *console);
    } else {
      status = cli::run({arguments, cli::resolve(arguments), cluster, *console});
    }
    cluster.reset();  // while a failure can still be printed
    return status;
  } catch (const std::exception& error) {
    const Failure failure{exit_status_of(error), error.what()};
    if (cluster) cluster->fail(failure);
    print(failure);
    return failure.status;
  }
}
