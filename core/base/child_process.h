#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace stagecraft {

// The words of a command reach the program as they are: no shell reads them. Both functions throw InputError if it
// cannot be started.

struct ChildOptions {
  std::string input;
  /// Takes each line of its standard error as it comes.
  std::function<void(const std::string&)> on_error_line;
  /// Either of these kills it.
  std::stop_token stop;
  std::optional<double> limit_seconds;
};

struct ChildResult {
  int status = 0;  ///< above 128 if a signal ended it
  bool timed_out = false;
  std::string output;
};

ChildResult run_child(const std::vector<std::string>& command, const ChildOptions& options = {});

/// Starts a program that outlives this one and its terminal, and returns its process number. It appends all that it
/// prints to `log`, which stays locked for as long as it runs.
int start_detached(const std::vector<std::string>& command, const std::filesystem::path& log);

/// Whether a program from `start_detached` is still running. Its number cannot tell, since it may have been reused.
bool is_log_in_use(const std::filesystem::path& log);

}  // namespace stagecraft
