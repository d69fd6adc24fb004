#include "app/cli/options/idle_options.h"

#include "core/base/error.h"
#include "core/settings/choices.h"

namespace stagecraft::cli {
namespace {

void reject_idle_settings(const Arguments& arguments, const Recipe& recipe) {
  // A script may spell out every default beside the option that decides.
  const auto asks_for = [&](const char* option, double Recipe::* member, const char* decider) {
    return arguments.gives(option) && !(recipe.*member == Recipe{}.*member && arguments.gives(decider));
  };
  if (arguments.gives("--momentum") && recipe.momentum != 0 && recipe.optimizer != Optimizer::sgd)
    reject("--momentum has no effect on {}. Leave it out, or give --optimizer sgd.", word_of(recipe.optimizer));
  if (asks_for("--final-lr", &Recipe::final_lr, "--lr-schedule") && recipe.lr_schedule == RateSchedule::constant)
    reject("--final-lr has no effect on a constant learning rate. Leave it out, or give --lr-schedule cosine.");
  if (asks_for("--lr-switch", &Recipe::lr_switch, "--lr-schedule") && recipe.lr_schedule != RateSchedule::cosine_linear)
    reject("--lr-switch has no effect without --lr-schedule cosine-linear. Leave it out, or give that.");

  const PlanRequest& options = arguments.options;
  if (!options.pinned.empty() && !options.cut_after.empty())
    reject("--pin-after has no effect beside --cut-after, which places every cut. Use one of them for all.");
  if (!arguments.recompute_stages.empty() && options.recompute == std::vector{false})
    reject("--recompute-stages contradicts --no-recompute. Keep one.");
}

void reject_idle_in_run(const Arguments& arguments) {
  const std::string& command = arguments.command;
  const auto refuse = [&](std::initializer_list<const char*> options, const char* reason) {
    for (const char* option : options) {
      if (arguments.gives(option)) reject("{} has no effect on '{}', which {}. Leave it out.", option, command, reason);
    }
  };
  refuse({"--machine"}, "runs on the devices here: it is for planning");
  if (command == "verify") {
    refuse({"--epochs"}, "counts in --steps");
    refuse({"--checkpoint-every"}, "saves nothing");
  }
  if (command == "eval") {
    refuse({"--steps", "--epochs", "--no-eval"}, "reads each sample once");
    refuse({"--optimizer", "--lr", "--momentum", "--nesterov", "--weight-decay", "--lr-schedule", "--final-lr",
            "--lr-switch", "--warmup-steps", "--clip-norm", "--label-smoothing", "--checkpoint-every"},
           "does not train");
  }
  // With the backend left open, one command serves machines with and without GPUs.
  if (arguments.options.backend != "cpu") return;
  if (arguments.gives("--cuda-graphs")) reject("--cuda-graphs has no effect with --backend cpu. Leave one out.");
  if (arguments.options.precision == Precision::tf32)
    reject("--precision tf32 has no effect with --backend cpu. Leave one out.");
}

}  // namespace

void reject_idle_options(const Arguments& arguments, const Recipe& recipe) {
  if (arguments.command == "train" || arguments.command == "verify" || arguments.command == "eval")
    reject_idle_in_run(arguments);
  reject_idle_settings(arguments, recipe);
}

}  // namespace stagecraft::cli
