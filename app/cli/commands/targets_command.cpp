#include <iostream>
#include <memory>
#include "app/cli/console.h"
#include "app/cli/options/options.h"
#include "app/cli/options/request.h"
#include "core/base/indices.h"
#include "core/base/run_layout.h"
#include "core/base/units.h"
#include "core/base/words.h"
#include "core/data/store/catalogue.h"
#include "core/remote/agent.h"
#include "core/remote/install.h"
#include "core/remote/server.h"
#include "core/run/run_folder.h"

namespace stagecraft::cli {
namespace {

struct TargetOptions {
  Target target;
  std::string launcher, archive, path;
  std::string place = ".local/share/stagecraft/programs";
  bool replaces = false;
};

std::string target_line(const Target& target) {
  return fmt::format("{:<16}{:<8}{}\n", target.name, target.slurm ? "Slurm" : "host",
                     target.host.empty() ? "this machine" : target.host);
}

int add_target(TargetOptions options, Console& console) {
  Target& target = options.target;
  if (target.host.empty() && !target.slurm) reject("A target needs --host, --slurm or both.");
  const std::vector<Target> known = read_targets();
  if (!options.replaces && std::ranges::count(known, target.name, &Target::name) > 0)
    reject("There is a target '{}' already. Give --replace, or another name.", target.name);
  target.launcher = CLI::detail::split_up(options.launcher);
  for (std::string& word : target.launcher) CLI::detail::remove_quotes(word);
  save_target(target);
  console.result(target_json(target), target_line(target));
  return 0;
}

int list_targets(const TargetOptions& /*options*/, Console& console) {
  Report report{{{"targets", OrderedJson::array()}}};
  for (const Target& target : read_targets()) {
    report.json["targets"].push_back(target_json(target));
    report.text += target_line(target);
  }
  console.result(report.json, report.text.empty() ? "There are no targets yet. Add one with `stagecraft targets add`.\n"
                                                  : report.text);
  return 0;
}

int remove_target(const TargetOptions& options, Console& console) {
  const Target target = find_target(options.target.name);
  std::vector<Target> targets = read_targets();
  std::erase(targets, target);
  write_targets(targets);
  console.result({{"removed", target.name}},
                 fmt::format("Removed {}. Its files and jobs are still there.\n", target.name));
  return 0;
}

Report test_report(const Target& given) {
  Server server(given, Prompts::allowed);
  const Target& target = server.settled();
  OrderedJson facts = server.facts();
  facts.erase("bytes");
  server.check_scheduler();
  return {facts, fmt::format("{} answers as {}, with Stagecraft {}.\nprogram  {}\ndata     {}\nruns     {} ({} "
                             "free)\nTo check its devices: stagecraft doctor --on {}\n",
                             target.name, facts["host"].get<std::string>(), facts["version"].get<std::string>(),
                             target.program, target.data, target.runs, format_bytes(facts["free_bytes"]),
                             shell_word(target.name))};
}

int test_target(const TargetOptions& options, Console& console) {
  console.result(test_report(find_target(options.target.name)));
  return 0;
}

int install_target(const TargetOptions& options, Console& console) {
  Target target = find_target(options.target.name);
  target.program = install_on(target, options.archive, options.place, console.activities());
  save_target(target);
  Report report = test_report(target);
  report.json["installed"] = target.program;
  console.result(report);
  return 0;
}

int browse_target(const TargetOptions& options, Console& console) {
  Server server(find_target(options.target.name), Prompts::allowed);
  OrderedJson folder = server.ask("list", {{"path", options.path.empty() ? "." : options.path}}).json;
  folder.erase("bytes");
  std::string text = folder.at("path").get<std::string>() + "\n";
  for (const auto& entry : folder.at("entries"))
    text += fmt::format("  {}{}\n", entry.at("name").get<std::string>(), entry.at("folder") == true ? "/" : "");
  console.result(folder, folder.at("complete") == true ? text : text + "  and more\n");
  return 0;
}

/// On the target, before a job is queued: as much as can be told without LibTorch, on a login node.
void check_job_words(const std::vector<std::string>& words) {
  std::vector<const char*> pointers{"stagecraft"};
  for (const std::string& word : words) pointers.push_back(word.c_str());
  const auto arguments = std::get<Arguments>(parse_arguments(count_of(pointers), pointers.data()));
  if (arguments.command == "doctor") return;
  if (arguments.command == "train" && arguments.training.run.empty()) check_run_folder(arguments.output);
  const Recipe recipe = resolve(arguments).file.recipe;
  const std::string& data = recipe.data;
  if (!recipe.weights.empty() && (arguments.training.run.empty() || arguments.gives("--weights")) &&
      !std::filesystem::exists(recipe.weights))
    reject("--weights {}: is neither on this machine nor there. Check the path.", recipe.weights);
  const bool reads_data = arguments.gives("--data") || (arguments.command != "predict" && !arguments.gives("--resume"));
  if (reads_data && !data.empty() && find_named_data(data) == nullptr && !may_hold_data(data))
    refuse("data-not-there", "@data {}: is not there. Give its path on the target, or have it copied.", data);
}

}  // namespace

void add_targets_command(CLI::App& app, Arguments& arguments) {
  CLI::App* targets =
      app.add_subcommand("targets", "Manage the SSH hosts and Slurm clusters that --on takes")->require_subcommand(1);
  const auto options = std::make_shared<TargetOptions>();
  Target& target = options->target;
  const auto add = [&](const char* name, const char* help,
                       const std::function<int(const TargetOptions&, Console&)>& act) {
    CLI::App* command = targets->add_subcommand(name, help);
    if (std::string_view(name) != "list") command->add_option("NAME", target.name, "The target's name")->required();
    add_json_flag(*command, arguments);
    return command->callback([&arguments, options, act] {
      arguments.action = [options, act](const Arguments&, Console& console) { return act(*options, console); };
    });
  };
  CLI::App& adding = *add("add", "Add one", add_target);
  const auto add_list = [&](const char* name, std::vector<std::string>& list, const char* form, const char* help) {
    adding.add_option(name, list, fmt::format("{}; may be repeated", help))->type_name(form)->allow_extra_args(false);
  };
  add_value(adding, "--host", target.host, "As ssh takes it (default: this machine, if it can run sbatch)")
      ->type_name("[USER@]HOST");
  add_list("--ssh", target.ssh_options, "OPTION", "An option of ssh, as in --ssh=-p2222");
  adding.add_flag("--slurm", target.slurm, "Submit jobs with sbatch");
  add_list("--sbatch", target.sbatch_options, "OPTION", "An option of sbatch, as in --sbatch=--gpus-per-node=4");
  add_value(adding, "--program", target.program,
            "The path of stagecraft there (default: on the PATH; `install` sets it)")
      ->type_name("PATH");
  add_value(adding, "--data", target.data, "The folder there that relative paths of data start from (default: home)")
      ->type_name("PATH");
  add_value(adding, "--runs", target.runs, "The folder there for runs (default: stagecraft-runs)")->type_name("PATH");
  add_value(adding, "--launcher", options->launcher,
            "What goes before the program (default: srun --mpi=pmi2 under Slurm)")
      ->type_name("COMMAND");
  add_list("--setup", target.setup, "COMMAND", "A line of shell for the start of each job");
  adding.add_flag("--replace", options->replaces, "Replace the target of that name");
  add("list", "List them", list_targets);
  add("test", "Connect to one, and check its program and folders", test_target);
  CLI::App& installing = *add("install", "Put Stagecraft on one, without root", install_target);
  add_value(installing, "--from", options->archive,
            "A headless archive (default: the package that this program is part of)")
      ->type_name("FILE");
  add_value(installing, "--into", options->place, "The folder there for programs (default: " + options->place + ")")
      ->type_name("PATH");
  add("browse", "List a folder on one", browse_target)
      ->add_option("PATH", options->path, "By default, its folder for data");
  add("remove", "Forget one", remove_target);

  app.add_subcommand("agent", "Answer another machine's Stagecraft")->group("")->callback([&arguments] {
    arguments.action = [](const Arguments&, Console&) {
      serve_as_agent(std::cin, std::cout, STAGECRAFT_VERSION, check_job_words);
      return 0;
    };
  });
}

}  // namespace stagecraft::cli
