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

/// Carries out any of `add_training_commands`, and returns the exit status.
int run_training_command(Invocation& invocation);

/// Tunes and profiles as training would, and prints the kernels of the plan's micro-batch size.
void run_tune_command(const Invocation& invocation);

}  // namespace stagecraft::cli
