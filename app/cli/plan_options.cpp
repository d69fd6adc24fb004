#include "app/cli/options.h"
#include "core/base/units.h"
#include "core/schedule/generators.h"

namespace stagecraft::cli {

void add_plan_options(CLI::App& command, Arguments& arguments) {
  PlanOptions& options = arguments.options;
  command.option_defaults()->group("Plan options (the planner chooses what is left open)");
  const auto text = [&](const char* name, const std::string& kind, const char* help,
                        const std::function<void(const std::string&)>& use) {
    return command.add_option_function<std::string>(name, use, help)->type_name(kind);
  };
  command.add_option("--backend", options.backend, "Where to run")->type_name("auto|cpu|cuda");
  command.add_option("--devices", options.devices, "Devices over all processes; CPU devices divide the cores");
  command.add_option("--stages", options.stages, "Exactly this many stages");
  const auto boundaries = [&](const char* name, std::vector<std::vector<std::string>>& lists, const char* help) {
    const auto split = [&lists](const std::vector<std::string>& given) {
      for (const std::string& names : given) lists.push_back(CLI::detail::split(names, ','));
    };
    command.add_option_function<std::vector<std::string>>(name, split, help)
        ->type_name("NAME[,NAME]")
        ->allow_extra_args(false);
  };
  boundaries("--cut-after", options.cut_after, "Once per boundary: cut after these nodes or modules");
  boundaries("--pin-after", options.pinned, "The same for some boundaries; the planner places the others");
  command.add_flag("--module-cuts", options.module_cuts, "Cut only between modules, as a split_spec for PyTorch needs");
  const auto list = [&](const char* name, std::vector<int>& values, const char* help) {
    command.add_option(name, values, help)->delimiter(',')->allow_extra_args(false)->type_name("N[,N]");
  };
  list("--replicas", options.replicas, "Copies of every stage, or of each");
  command.add_option("--batch", options.batch, "Samples per step, over all replicas [128]");
  command.add_option("--micro-batches", options.micro_batches, "Parts of the batch");
  std::string schedules;
  for (const Generator& it : generators()) schedules += std::string(it.name) + ", ";
  command.add_option("--schedule", arguments.schedule, schedules + "or a CSV file in PyTorch's format");
  command.add_option("--stage-streams", options.stage_streams,
                     "Neighbouring stages that share a device, each on its own stream");
  list("--layer-streams", options.layer_streams,
       "Streams for parts of a layer and for branches, in every stage or in each");
  command.add_option("--sync-streams", options.sync_streams, "Streams that reduce gradients");
  command.add_flag("--overlap,!--no-overlap", options.overlap,
                   "Reduce gradients in buckets during the last backward pass [on]");
  command.add_flag_function(
      "--recompute,!--no-recompute", [&](std::int64_t count) { options.recompute = {count > 0}; },
      "Keep only each stage's inputs, and run it again for the backward pass");
  list("--recompute-stages", arguments.recompute_stages, "Recompute only these stages, counted from 0");
  text("--precision", choices<Precision>(), "bf16 keeps float32 master weights; tf32 is for GPUs [fp32]",
       [&](const std::string& word) { options.precision = choice_of<Precision>(word, "--precision"); });
  text("--bandwidth", "BYTES_PER_S", "Per link, such as 10GB",
       [&](const std::string& it) { options.bandwidth = parse_rate(it, "--bandwidth"); });
  text("--memory", "BYTES", "Per device, such as 16GiB",
       [&](const std::string& it) { options.memory = parse_bytes(it, "--memory"); });
  command
      .add_option("--machine", options.machine,
                  "Plan for other hardware: a machine file, or a preset of 'stagecraft machines'")
      ->type_name("FILE|PRESET");
  command.add_option("--speeds", options.speeds, "Of each device, as multiples of the one that was profiled")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("X,X[,X]");
  list("--device-order", options.device_order, "The devices in the order in which stages take them");
  text("--objective", choices<Objective>(), "What the planner minimises [step-time]",
       [&](const std::string& word) { options.objective = choice_of<Objective>(word, "--objective"); });
}

}  // namespace stagecraft::cli
