#include "app/cli/engine_entry.h"

#include "app/cli/commands/exports.h"
#include "app/cli/commands/planning_commands.h"
#include "app/cli/engine/doctor.h"
#include "app/cli/engine/invocation.h"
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
    const Job job = open_job(file, Purpose::plan, it.console.activities());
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
  } else if (it.arguments.command == "sweep") {
    const auto profiler = [&](const Settings& settings) {
      return Measurement{Invocation{it.arguments, {settings}, it.cluster, it.console}.measured(Purpose::plan).profile};
    };
    run_sweep(it.arguments, it.request.file, profiler, it.console);
  } else if (it.arguments.only_plans()) {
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
    cli::print_error(failure.diagnostic.text() == failure.message ? failure.diagnostic : plain_text(failure.message),
                     arguments.log_json);
  };
  try {
    cluster = join_cluster();
    console.emplace(cluster->is_root(), arguments.json, arguments.log_json);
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
    const Failure failure{exit_status_of(error), error.what(), diagnostic_of(error)};
    if (cluster) cluster->fail(failure);
    print(failure);
    return failure.status;
  }
}
