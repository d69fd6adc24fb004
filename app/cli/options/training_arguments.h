#pragma once

#include <optional>
#include <string>
#include <vector>

namespace stagecraft::cli {

/// The options of the commands that run a model on data, as far as they are no part of a plan.
struct TrainingArguments {
  std::optional<double> stall_seconds;
  double tolerance = 0.05;
  std::string run;    ///< the folder of a run to resume, score or steer
  std::string split;  ///< "train" or "test", if `eval` was told which to score
  bool accept_changed_data = false;
  bool wait = false;
  std::vector<std::string> prompts;
  std::optional<int> max_new_tokens;
  std::string name, note;  ///< for `label`
};

}  // namespace stagecraft::cli
