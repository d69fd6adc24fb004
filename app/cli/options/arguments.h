#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "app/cli/options/training_arguments.h"
#include "core/api/strategies.h"
#include "core/settings/table.h"

namespace stagecraft::cli {

class Console;

struct SweepArguments {
  const Setting* setting = nullptr;
  std::vector<SettingValue> values;
  std::vector<Strategy> strategies{Strategy::planner};
  bool csv = false;
};

struct RemoteArguments {
  std::string target;
  std::vector<std::string> sbatch_options;
  bool copies_data = false;
  bool detaches = false;
  bool follows = false;
  bool never_prompts = false;
};

/// The command line, checked for form but not yet against any file.
struct Arguments {
  std::string command;
  std::string model;
  bool json = false;
  bool log_json = false;
  std::set<std::string> options;  ///< those on the command line, by their long names
  /// Each option's long name and its value, as typed; a flag's is "true" or "false".
  std::vector<std::pair<std::string, std::string>> typed;
  /// One for each setting given, so that they can override a saved plan's.
  std::vector<Change> changes;
  std::vector<int> recompute_stages;

  std::string output;  ///< -o, --out or --trace
  std::vector<double> uniform;
  bool list_nodes = false;
  bool measures_again = false;
  std::vector<std::string> exports;

  SweepArguments sweep;
  TrainingArguments training;
  RemoteArguments remote;
  /// Set by a command that needs no model. Returns the exit status.
  std::function<int(const Arguments&, Console&)> action;

  bool gives(const std::string& option) const { return options.contains(option); }
  /// The defaults with the changes.
  Settings given() const;
  /// Whether the command needs only a model's costs.
  bool only_plans() const;
};

/// The arguments, or the exit status if there is no more to do, as after --help. Throws InputError.
std::variant<Arguments, int> parse_arguments(int count, const char* const* words);

}  // namespace stagecraft::cli
