#include <filesystem>

#include "app/cli/options/options.h"
#include "app/cli/commands/training_control.h"
#include "core/data/store/catalogue.h"
#include "core/plan/plan_file.h"
#include "core/run/run_control.h"
#include "core/run/state_dict.h"

namespace stagecraft::cli {
namespace {

/// Adds options that each record a change to the recipe.
class RecipeOptions {
 public:
  RecipeOptions(CLI::App& command, Arguments& arguments) : command_(command), changes_(arguments.recipe_changes) {
    command.option_defaults()->group("Training options");
  }

  /// What takes an option's value, and has `change` apply it to a recipe later.
  template <typename Change>
  auto recorder(Change change) {
    return [&changes = changes_, change](const auto& value) {
      changes.emplace_back([change, value](Recipe& recipe) { change(recipe, value); });
    };
  }

  template <typename Given, typename Change>
  CLI::Option* add(const char* name, const char* help, Change change) {
    return add_read_value(command_, name, help, ValueType<Given>::read, recorder(change))
        ->type_name(ValueType<Given>::name());
  }

  template <typename T>
  CLI::Option* value(const char* name, T Recipe::* member, const char* help) {
    return add<T>(name, help, [member](Recipe& recipe, const auto& given) { recipe.*member = given; });
  }

  template <typename Flag>
  CLI::Option* flag(const char* name, Flag Recipe::* member, bool value, const char* help) {
    return add_switch(command_, name, help,
                      recorder([member, value](Recipe& recipe, bool on) { recipe.*member = on == value; }));
  }

  void repeated(const char* name, std::vector<std::string> Recipe::* member, const char* kind, const char* help) {
    const auto record = recorder([member](Recipe& recipe, const auto& all) { recipe.*member = all; });
    add_texts(command_, name, help, [record](const std::string& /*name*/, const auto& texts) {
      record(texts);
    })->type_name(kind);
  }

  void per_channel(const char* name, std::vector<double> Recipe::* member, const char* help) {
    const auto record = recorder([member](Recipe& recipe, const auto& all) { recipe.*member = all; });
    add_growing_list<double>(command_, name, help, record)->type_name("X[,X,X]");
  }

 private:
  CLI::App& command_;
  std::vector<std::function<void(Recipe&)>>& changes_;
};

/// "cifar10" for "CIFAR-10", unless that is a path.
std::string data_named(const std::string& given) {
  const auto* named = std::ranges::find_if(kNamedData, [&](const NamedData& it) { return same_word(it.name, given); });
  return named == kNamedData.end() || may_hold_data(given) ? given : std::string(named->name);
}

/// With --resume, the run's folder gives what MODEL and --out do otherwise.
void settle_run_folder(Arguments& arguments) {
  const std::string& run = arguments.training.run;
  if (run.empty()) {
    if (arguments.output.empty()) reject("--out is required. Give a new folder for the run, or --resume RUN.");
    return;
  }
  std::error_code error;
  if (!arguments.output.empty() && !std::filesystem::equivalent(arguments.output, run, error))
    reject("--out {}: a resumed run goes on in its own folder. Leave --out out, or copy the folder first.",
           arguments.output);
  const std::filesystem::path plan = std::filesystem::path(run) / kPlanFile;
  if (!std::filesystem::exists(plan, error)) reject("--resume {}", why_not_resumable(run).value_or(run));
  arguments.output = run;
  if (arguments.model.empty()) arguments.model = read_plan(plan).model;
}

void add_eval_command(CLI::App& app, Arguments& arguments) {
  CLI::App* eval = add_model_command(app, arguments, "eval", "Score a run's folder, or a model with --weights", false);
  const auto read_split = [](const std::string& word, const std::string& name) {
    if (!same_word(word, "train") && !same_word(word, "test")) reject("{} is '{}'. Use train or test.", name, word);
    return same_word(word, "train") ? "train" : std::string("test");
  };
  add_read_value(*eval, "--split", "The samples to score [test, if there are any]", read_split,
                 [&arguments](const std::string& split) { arguments.training.split = split; })
      ->type_name("train|test");
  add_plan_options(*eval, arguments);
  add_training_options(*eval, arguments);
  eval->callback([&arguments] {
    const std::filesystem::path plan = std::filesystem::path(arguments.model) / kPlanFile;
    if (std::error_code error; !arguments.model.empty() && std::filesystem::exists(plan, error))
      arguments.training.run = std::exchange(arguments.model, plan);
  });
}

void add_control_commands(CLI::App& app, Arguments& arguments) {
  const auto add = [&](const char* name, const char* help, std::optional<RunRequest> request) {
    CLI::App* command = app.add_subcommand(name, help);
    command->add_option("RUN", arguments.training.run, "The run's folder")->required();
    add_json_flag(*command, arguments);
    if (request) command->add_flag("--wait", arguments.training.wait, "Return only when the trainer has obeyed");
    command->callback([&arguments, request] {
      arguments.action = [request](const Arguments& given, Console& console) {
        return control_run(given.training, request, console);
      };
    });
  };
  add("status", "Tell how a run stands", std::nullopt);
  add("pause", "Have a run save and wait", RunRequest::pause);
  add("continue", "Let a paused run go on", RunRequest::proceed);
  add("stop", "Have a run save and end", RunRequest::stop);
}

}  // namespace

void add_training_options(CLI::App& command, Arguments& arguments) {
  RecipeOptions options(command, arguments);
  options.add<std::string>(
      "--data", "shapes, tokens, cifar10, cifar100, or a folder, archive, .safetensors, .npz or text file [shapes]",
      [](Recipe& recipe, const std::string& data) { recipe.data = data_named(data); });
  CLI::Option* steps = options.value("--steps", &Recipe::steps, "Steps to train");
  options
      .add<int>("--epochs", "Passes over the data [1]",
                [](Recipe& recipe, int epochs) {
                  recipe.epochs = epochs;
                  recipe.steps.reset();
                })
      ->excludes(steps);
  options.value("--optimizer", &Recipe::optimizer, "[sgd]");
  options.value("--lr", &Recipe::lr, "Learning rate [0.01 for sgd, 0.001 for adamw]");
  options.value("--momentum", &Recipe::momentum, "Of sgd [0]");
  options.flag("--nesterov", &Recipe::nesterov, true, "Use Nesterov's form of that momentum");
  options.value("--weight-decay", &Recipe::weight_decay, "[0 for sgd, 0.01 for adamw]");
  options.value("--lr-schedule", &Recipe::lr_schedule, "How the rate falls over the run [constant]");
  options.value("--final-lr", &Recipe::final_lr, "The rate that it falls to [0]");
  options.value("--lr-switch", &Recipe::lr_switch, "The share of the run after which cosine-linear is linear [0.75]");
  options.value("--warmup-steps", &Recipe::warmup_steps, "Steps over which the rate rises first [0]");
  options.value("--clip-norm", &Recipe::clip_norm, "Largest norm of the whole gradient");
  options.value("--loss", &Recipe::loss, "What is minimised; auto follows the model and the targets [auto]");
  options.value("--output", &Recipe::output, "The model's output that the loss reads")->type_name("NAME|INDEX");
  options.value("--class-axis", &Recipe::class_axis, "The axis of that output that holds the classes");
  options.value("--ignore-index", &Recipe::ignore_index, "The target that the loss skips [-100]");
  options.value("--label-smoothing", &Recipe::label_smoothing, "Of the cross-entropy in training [0]");
  options.value("--seed", &Recipe::seed, "For zoo weights, shuffling, augmentation and dropout [0]");
  options.add<std::string>("--weights", "Start from this .safetensors or .pth file, folder, or index of shards",
                           [](Recipe& recipe, const std::string& path) { recipe.weights = weights_file_in(path); });
  options.repeated("--freeze", &Recipe::freeze, "GLOB", "Leave the parameters that match untrained; may be repeated");
  options.flag("--no-shuffle", &Recipe::shuffle, false, "Take the samples in order");
  options.flag("--no-augment", &Recipe::augment, false, "Neither crop nor flip images");
  options.flag("--flip", &Recipe::flip, true, "Mirror half of the training images [for CIFAR alone]");
  options.flag("--no-flip", &Recipe::flip, false, "Mirror none")->excludes("--flip");
  options.flag("--no-eval", &Recipe::evaluate, false, "Skip the test data");
  options.flag("--cuda-graphs", &Recipe::cuda_graphs, true, "On GPUs, replay each pass as a CUDA graph");
  options.flag("--no-cuda-graphs", &Recipe::cuda_graphs, false, "Do not, whatever a saved plan says")
      ->excludes("--cuda-graphs");
  options.flag("--no-kernels", &Recipe::kernels, false, "Use only LibTorch's kernels, with no tuning or fusion");
  options.flag("--kernels", &Recipe::kernels, true, "Use the tuned ones too, whatever a saved plan says")
      ->excludes("--no-kernels");
  options.value("--checkpoint-every", &Recipe::checkpoint_every, "Steps between checkpoints [one every 5 minutes]")
      ->type_name("STEPS");
  options.per_channel("--mean", &Recipe::mean, "Subtracted from each channel of pixels from 0 to 1");
  options.per_channel("--std", &Recipe::deviation, "What each channel is then divided by");
  options.value("--image-size", &Recipe::image_size, "The side of the square that images are brought to");
  options.value("--test-share", &Recipe::test_share, "The share held out of data that comes without a split");
  options.value("--sequence-length", &Recipe::sequence_length, "Tokens in a sample of text");
  options.flag("--byte-tokens", &Recipe::byte_tokens, true,
               "Take a text's bytes as the tokens, whatever the model's vocabulary");
  options.flag("--as-exported", &Recipe::as_exported, true,
               "Take the exported graph as it is, where it may differ from the model's code");
}

void add_training_commands(CLI::App& app, Arguments& arguments) {
  CLI::App* train = add_model_command(app, arguments, "train", "Train, and write a run's folder", false);
  TrainingArguments& training = arguments.training;
  add_value(*train, "--out", arguments.output, "A new folder for the run");
  add_value(*train, "--resume", training.run, "Go on with the run in this folder; --steps is the total")
      ->type_name("RUN");
  train
      ->add_flag("--accept-changed-data", training.accept_changed_data,
                 "Resume although samples were fixed or replaced")
      ->needs("--resume");
  add_value(*train, "--stall-timeout", training.stall_seconds,
            "Fail after so many seconds without progress [60, or 20 steps]");
  train->callback([&arguments] {
    if (const double seconds = arguments.training.stall_seconds.value_or(1); seconds <= 0)
      reject("--stall-timeout is {}. Give a number above 0.", seconds);
    settle_run_folder(arguments);
  });
  CLI::App* verify = add_model_command(app, arguments, "verify",
                                       "Compare a few steps under a plan with the same on one device", false);
  add_value(*verify, "--tolerance", training.tolerance, "Largest relative difference that passes [0.05]");
  verify->callback([&training] {
    if (training.tolerance < 0) reject("--tolerance is {}. Give a number of 0 or more.", training.tolerance);
  });
  for (CLI::App* command : {train, verify}) {
    add_plan_options(*command, arguments);
    add_training_options(*command, arguments);
  }
  add_eval_command(app, arguments);
  add_control_commands(app, arguments);
}

}  // namespace stagecraft::cli
