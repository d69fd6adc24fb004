#pragma once

#include <memory>

#include "app/cli/console.h"
#include "app/cli/options/request.h"
#include "core/train/setup.h"

namespace stagecraft::cli {

/// A command that runs a model, in one of the processes that carry it out.
struct Invocation {
  const Arguments& arguments;
  Request request;
  std::shared_ptr<Cluster> cluster;
  Console& console;

  /// Opens and profiles the request's model.
  Setup measured(Purpose purpose) const;
  /// Plans for all processes, and tells the user the plan.
  PlanResult planned(const Setup& setup) const;
};

/// What the command line gives, without a saved plan's. Its data is empty unless it is given.
Recipe given_recipe(const Arguments& arguments);

void run_eval_command(Invocation& invocation);
void run_predict_command(Invocation& invocation);
/// Carries out any of `add_training_commands`, and returns the exit status.
int run_training_command(Invocation& invocation);

/// Tunes and profiles as training would, and prints the kernels of the plan's micro-batch size.
void run_tune_command(const Invocation& invocation);

}  // namespace stagecraft::cli
