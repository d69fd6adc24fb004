#include "app/cli/options/arguments.h"

#include "app/cli/options/options.h"
#include "core/api/events.h"
#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/model/decoders/decoder_config.h"
#include "core/model/zoo/zoo.h"

namespace stagecraft::cli {
namespace {

std::string models() {
  return fmt::format("A Hugging Face name, folder or config.json, a .pt2 file, a saved plan, or one of {}, {}",
                     fmt::join(zoo_names(), ", "), fmt::join(decoder_names(), ", "));
}

}  // namespace

Settings Arguments::given() const {
  Settings settings;
  apply_changes(changes, settings);
  return settings;
}

bool Arguments::only_plans() const {
  return command == "inspect" || command == "plan" || command == "simulate" || command == "sweep";
}

void add_json_flag(CLI::App& command, Arguments& arguments) {
  command.add_flag("--json", arguments.json, "Print one JSON object and nothing else on standard output");
  command.add_flag(kJsonLogOption, arguments.log_json, "Print progress, warnings and errors as lines of JSON");
}

CLI::App* add_model_command(CLI::App& app, Arguments& arguments, const char* name, const char* help,
                            bool takes_profile) {
  CLI::App* command = app.add_subcommand(name, help);
  command->add_option("MODEL", arguments.model, takes_profile ? models() + "; or a profile" : models());
  add_json_flag(*command, arguments);
  return command;
}

std::variant<Arguments, int> parse_arguments(int count, const char* const* words) {
  Arguments arguments;
  CLI::App app("Plans, simulates and runs pipeline-parallel training.", "stagecraft");
  use_plain_help(app);
  app.set_version_flag("--version", "stagecraft " STAGECRAFT_VERSION, "Print the version and exit");
  app.require_subcommand(0, 1);
  app.add_flag("--json", arguments.json)->group("");
  app.add_flag(kJsonLogOption, arguments.log_json)->group("");
  const auto add = [&](const char* name, const char* help, bool takes_profile) {
    return add_model_command(app, arguments, name, help, takes_profile);
  };
  add("inspect", "Count a model's nodes, edges, parameters and cuts", true)
      ->add_flag("--nodes", arguments.list_nodes, "List the nodes too");
  CLI::App* profile = add("profile", "Measure each node on this machine", false);
  profile->add_flag("--measure-again", arguments.measures_again, "Drop the cached times of this model first");
  add_value(*profile, "-o,--out", arguments.output, "The profile to write")->type_name("FILE")->required();
  add("tune", "Choose the fastest kernel for each layer on this machine", false);
  add_value(*add("plan", "Choose stages, replicas and micro-batches", true), "-o,--out", arguments.output,
            "Save the plan here")
      ->type_name("FILE");
  CLI::App* simulate = add("simulate", "Predict a step's time and memory", true);
  add_value(*simulate, "--trace", arguments.output, "Write the timeline here, in Chrome's trace format")
      ->type_name("FILE");
  add_value(*simulate, "--uniform", arguments.uniform, "In place of a model: equal stages with these times, in ms")
      ->type_name("F,I,W,LATENCY");
  add_sweep_options(*add("sweep", "Plan for each value of a setting, and compare strategies", true), arguments);
  for (CLI::App* command : app.get_subcommands({})) {
    if (contains(Words{"inspect", "plan", "simulate"}, command->get_name())) add_export_options(*command, arguments);
    add_settings(*command, arguments);
  }
  add_training_commands(app, arguments);
  add_replan_command(app, arguments);
  add_settings_command(app, arguments);
  add_machines_command(app, arguments);
  add_data_command(app, arguments);
  CLI::App* doctor = app.add_subcommand("doctor", "Report devices, drivers and libraries, and measure the links");
  for (const char* name : {"backend", "devices"}) add_setting(*doctor, *find_setting(name), arguments);
  add_json_flag(*doctor, arguments);
  add_targets_command(app, arguments);
  add_remote_options(app, arguments);
  add_completion_command(app, arguments);
  add_examples(app);

  try {
    app.parse(count, words);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    if (app.get_subcommands().empty() && !app.remaining().empty() && !app.remaining().front().starts_with('-'))
      reject("There is no command '{}'.{} See --help.", app.remaining().front(), suggestion_for(app));
    reject("{}.{} See --help.", error.what(), suggestion_for(app));
  }
  if (app.get_subcommands().empty()) {
    std::vector<std::string> names;
    for (const CLI::App* command : app.get_subcommands({})) {
      if (!command->get_group().empty()) names.push_back(command->get_name());
    }
    reject("Give a command: {}. See --help.", fmt::join(names, ", "));
  }
  arguments.command = app.get_subcommands().front()->get_name();
  for (const CLI::Option* option : app.get_subcommands().front()->get_options()) {
    if (option->count() > 0) arguments.options.insert("--" + option->get_single_name());
    for (const std::string& text : option->get_positional() ? CLI::results_t() : option->results())
      arguments.typed.emplace_back(option->get_single_name(), text);
  }
  settle_remote_action(arguments);
  if (arguments.action || arguments.command == "doctor") return arguments;
  if (arguments.model.empty() && arguments.uniform.empty())
    reject("MODEL is missing. Give one of these: {}.", models());
  if (!arguments.model.empty() && !arguments.uniform.empty())
    reject("--uniform stands in for a model. Leave one of them out.");
  const auto is_time = [](double it) { return it >= 0; };
  if (!arguments.uniform.empty() &&
      (arguments.uniform.size() != 4 || !std::ranges::all_of(arguments.uniform, is_time))) {
    reject("--uniform is {}. Give four times in ms, none negative: F,I,W,LATENCY.", fmt::join(arguments.uniform, ","));
  }
  return arguments;
}

}  // namespace stagecraft::cli
