#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "app/cli/options/training_arguments.h"
#include "core/plan/plan.h"
#include "core/settings/recipe.h"

namespace stagecraft::cli {

class Console;

/// The command line, checked for form but not yet against any file.
struct Arguments {
  std::string command;
  std::string model;
  bool json = false;
  std::set<std::string> given;  ///< the options on the command line, by their long names
  PlanRequest options;
  std::string schedule;  ///< a name or a file
  std::vector<int> recompute_stages;
  /// One for each training option given, so that they can override a saved plan's.
  std::vector<std::function<void(Recipe&)>> recipe_changes;

  std::string output;  ///< -o, --out or --trace
  std::vector<double> uniform;
  bool list_nodes = false;
  std::vector<std::string> exports;

  TrainingArguments training;
  /// Set by a command that needs no model. Returns the exit status.
  std::function<int(const Arguments&, Console&)> action;

  bool gives(const std::string& option) const { return given.contains(option); }
};

/// The arguments, or the exit status if there is no more to do, as after --help. Throws InputError.
std::variant<Arguments, int> parse_arguments(int count, const char* const* words);

}  // namespace stagecraft::cli
