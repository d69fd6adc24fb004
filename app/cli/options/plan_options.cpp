#include "app/cli/options/options.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/schedule/generators.h"

namespace stagecraft::cli {

void add_backend_option(CLI::App& command, Arguments& arguments, const char* help) {
  const auto read = [](const std::string& word, const std::string& /*name*/) { return lower_case(word); };
  add_read_value(command, "--backend", help, read, [&arguments](const std::string& it) {
    arguments.options.backend = it;
  })->type_name("auto|cpu|cuda");
}

void add_plan_options(CLI::App& command, Arguments& arguments) {
  PlanRequest& options = arguments.options;
  command.option_defaults()->group("Plan options (the planner chooses what is left open)");
  const auto value = [&](const char* name, auto& place, const std::string& help) {
    return add_value(command, name, place, help);
  };
  const auto list = [&]<typename T>(const char* name, std::vector<T>& place, const char* help) {
    return add_growing_list<T>(command, name, help, [&place](const std::vector<T>& all) { place = all; });
  };
  const auto amount = [&](const char* name, std::optional<double>& place, auto* parse, const char* help) {
    const auto read = [name, parse](const std::string& text, const std::string& /*name*/) { return parse(text, name); };
    return add_read_value(command, name, help, read, [&place](double bytes) { place = bytes; });
  };
  const auto boundaries = [&](const char* name, std::vector<std::vector<std::string>>& lists, const char* help) {
    const auto split = [&lists](const std::string& /*name*/, const std::vector<std::string>& given) {
      for (const std::string& names : given) lists.push_back(CLI::detail::split(names, ','));
    };
    add_texts(command, name, help, split)->type_name("NAME[,NAME]");
  };
  add_backend_option(command, arguments, "Where to run");
  value("--devices", options.devices, "Devices over all processes; CPU devices divide the cores");
  value("--stages", options.stages, "Exactly this many stages");
  boundaries("--cut-after", options.cut_after, "Once per boundary: cut after these nodes or modules");
  boundaries("--pin-after", options.pinned, "The same for some boundaries; the planner places the others");
  command.add_flag("--module-cuts", options.module_cuts, "Cut only between modules, as a split_spec for PyTorch needs");
  value("--replicas", options.replicas, "Copies of every stage, or of each");
  value("--batch", options.batch, "Samples per step, over all replicas [128]");
  value("--micro-batches", options.micro_batches, "Parts of the batch");
  std::string schedules;
  for (const Generator& it : generators()) schedules += std::string(it.name) + ", ";
  value("--schedule", arguments.schedule, schedules + "or a CSV file in PyTorch's format");
  value("--stage-streams", options.stage_streams, "Neighbouring stages that share a device, each on its own stream");
  value("--layer-streams", options.layer_streams,
        "Streams for parts of a layer and for branches, in every stage or in each");
  value("--sync-streams", options.sync_streams, "Streams that reduce gradients");
  add_switch(command, "--overlap,!--no-overlap", "Reduce gradients in buckets during the last backward pass [on]",
             [&options](bool on) { options.overlap = on; });
  add_switch(command, "--recompute,!--no-recompute",
             "Keep only each stage's inputs, and run it again for the backward pass",
             [&options](bool on) { options.recompute = {on}; });
  list("--recompute-stages", arguments.recompute_stages, "Recompute only these stages, counted from 0");
  value("--precision", options.precision, "bf16 keeps float32 master weights; tf32 is for GPUs [fp32]");
  amount("--bandwidth", options.bandwidth, parse_rate, "Per link, such as 10GB/s, or 25Gb/s in bits")
      ->type_name("RATE");
  amount("--memory", options.memory, parse_bytes, "Per device, such as 16GiB")->type_name("BYTES");
  value("--machine", options.machine, "Plan for other hardware: a machine file, or a preset of 'stagecraft machines'")
      ->type_name("FILE|PRESET");
  list("--speeds", options.speeds, "Of each device, as multiples of the one that was profiled")->type_name("X,X[,X]");
  list("--device-order", options.device_order, "The devices in the order in which stages take them");
  value("--objective", options.objective, "What the planner minimises [step-time]");
}

}  // namespace stagecraft::cli
