#include <filesystem>

#include "app/cli/commands/remote_control.h"
#include "app/cli/commands/training_control.h"
#include "app/cli/options/options.h"
#include "core/base/words.h"
#include "core/plan/plan_file.h"
#include "core/remote/remote_run.h"
#include "core/run/run_control.h"

namespace stagecraft::cli {
namespace {

/// With --resume, the run's folder gives what MODEL and --out do otherwise.
void settle_run_folder(Arguments& arguments) {
  std::string& run = arguments.training.run;
  if (run.empty() && arguments.remote.target.empty() && !arguments.output.empty() && is_requeued_run(arguments.output))
    run = arguments.output;
  if (run.empty()) {
    if (arguments.output.empty()) reject("--out is required. Give a new folder for the run, or --resume RUN.");
    return;
  }
  std::error_code error;
  if (!arguments.output.empty() && !std::filesystem::equivalent(arguments.output, run, error))
    reject("--out {}: a resumed run continues in its own folder. Leave the option out, or copy the folder first.",
           arguments.output);
  if (is_remote_run(run)) return;
  const std::filesystem::path plan = std::filesystem::path(run) / kPlanFile;
  if (!std::filesystem::exists(plan, error)) reject("--resume {}", why_not_resumable(run).value_or(run));
  arguments.output = run;
  if (arguments.model.empty()) arguments.model = read_plan(plan).model;
}

void add_eval_command(CLI::App& app, Arguments& arguments) {
  CLI::App* eval =
      add_model_command(app, arguments, "eval", "Evaluate a run's weights, or a model with --weights", false);
  const auto read_split = [](const std::string& word, const std::string& name) {
    if (!same_word(word, "train") && !same_word(word, "test")) reject("{} is '{}'. Use train or test.", name, word);
    return same_word(word, "train") ? "train" : std::string("test");
  };
  add_read_value(*eval, "--split", "The samples to evaluate on (default: test, if there are any)", read_split,
                 [&arguments](const std::string& split) { arguments.training.split = split; })
      ->type_name("train|test");
  add_settings(*eval, arguments);
  eval->callback([&arguments] {
    const std::filesystem::path plan = std::filesystem::path(arguments.model) / kPlanFile;
    if (std::error_code error;
        !arguments.model.empty() && (std::filesystem::exists(plan, error) || is_remote_run(arguments.model)))
      arguments.training.run = std::exchange(arguments.model, plan);
  });
}

void add_predict_command(CLI::App& app, Arguments& arguments) {
  TrainingArguments& training = arguments.training;
  CLI::App* predict = app.add_subcommand("predict", "Label images or texts, or answer prompts, with a run's weights");
  predict->add_option("RUN", training.run, "The run's folder")->required();
  add_json_flag(*predict, arguments);
  add_setting(*predict, *find_setting("data"), arguments)
      ->type_name("PATH")
      ->description("The inputs: an image or a folder of them, a table, a text with one on each line, or tensors");
  predict->add_option("--prompt", training.prompts, "A text to classify, answer or continue; may be repeated")
      ->type_name("PROMPT")
      ->allow_extra_args(false);
  add_value(*predict, "--max-new-tokens", training.max_new_tokens, "The longest answer (default: 64)")->type_name("N");
  for (const char* name :
       {"text-column", "weights", "batch", "precision", "backend", "devices", "stages", "as-exported"})
    add_setting(*predict, *find_setting(name), arguments);
  predict->callback([&arguments, &training, predict] {
    if (predict->count("--data") == 0 && training.prompts.empty())
      reject("There is nothing to predict. Give --data or --prompt.");
    if (training.max_new_tokens.value_or(1) < 1)
      reject("--max-new-tokens is {}. Give 1 or more.", *training.max_new_tokens);
    arguments.model = std::filesystem::path(training.run) / kPlanFile;
    if (!has_entry(training.run, kPlanFile) && arguments.remote.target.empty() && !is_remote_run(training.run))
      reject("{}: is not a run's folder: it has no {}. Give the folder that training wrote.", training.run, kPlanFile);
  });
}

void add_control_commands(CLI::App& app, Arguments& arguments) {
  const auto add = [&](const char* name, const char* help, std::optional<RunRequest> request) {
    CLI::App* command = app.add_subcommand(name, help);
    command->add_option("RUN", arguments.training.run, "The run's folder")->required();
    add_json_flag(*command, arguments);
    if (!request) command->add_flag("--follow", arguments.remote.follows, "Return only when the run has ended");
    if (!request) command->add_flag("--no-prompt", arguments.remote.never_prompts, "Never let ssh ask for a password");
    if (request) command->add_flag("--wait", arguments.training.wait, "Return only when the trainer has done so");
    command->callback([&arguments, request] {
      arguments.action = [request](const Arguments& given, Console& console) {
        return is_remote_run(given.training.run) ? control_remote_run(given, request, console)
                                                 : control_run(given, request, console);
      };
    });
  };
  add("status", "Show a run's state, step and loss", std::nullopt);
  add("pause", "Save a checkpoint and pause a run", RunRequest::pause);
  add("continue", "Continue a paused run", RunRequest::proceed);
  add("stop", "Save a checkpoint and stop a run, or cancel a queued one", RunRequest::stop);
  CLI::App* fetch = app.add_subcommand("fetch", "Copy the weights of a run on a target into its folder here");
  fetch->add_option("RUN", arguments.training.run, "The run's folder")->required();
  add_json_flag(*fetch, arguments);
  fetch->callback([&arguments] { arguments.action = fetch_remote_run; });
  CLI::App* label = app.add_subcommand("label", "Show or change a run's name and note");
  label->add_option("RUN", arguments.training.run, "The run's folder")->required();
  label->add_option("--name", arguments.training.name, "What the workbench calls it; empty for its folder's name")
      ->type_name("NAME");
  label->add_option("--note", arguments.training.note, "Any text")->type_name("NOTE");
  add_json_flag(*label, arguments);
  label->callback([&arguments] { arguments.action = label_run; });
}

}  // namespace

void add_training_commands(CLI::App& app, Arguments& arguments) {
  CLI::App* train = add_model_command(app, arguments, "train", "Train, and write a run's folder", false);
  TrainingArguments& training = arguments.training;
  add_value(*train, "--out", arguments.output, "A new folder for the run")->type_name("RUN");
  add_value(*train, "--resume", training.run,
            "Resume the run in this folder from its last checkpoint; --steps is the total")
      ->type_name("RUN");
  train
      ->add_flag("--accept-changed-data", training.accept_changed_data,
                 "Resume although samples were fixed or replaced")
      ->needs("--resume");
  add_value(*train, "--stall-timeout", training.stall_seconds,
            "Fail after this long without progress (default: 60, or 20 steps if that is longer)")
      ->type_name("SECONDS");
  train->callback([&arguments] {
    if (const double seconds = arguments.training.stall_seconds.value_or(1); seconds <= 0)
      reject("--stall-timeout is {}. Give a number above 0.", seconds);
    settle_run_folder(arguments);
  });
  CLI::App* verify = add_model_command(app, arguments, "verify",
                                       "Compare a few steps under a plan with the same on one device", false);
  add_value(*verify, "--tolerance", training.tolerance, "The largest relative difference that passes (default: 0.05)");
  verify->callback([&training] {
    if (training.tolerance < 0) reject("--tolerance is {}. Give a number of 0 or more.", training.tolerance);
  });
  for (CLI::App* command : {train, verify}) add_settings(*command, arguments);
  add_eval_command(app, arguments);
  add_predict_command(app, arguments);
  add_control_commands(app, arguments);
}

}  // namespace stagecraft::cli
