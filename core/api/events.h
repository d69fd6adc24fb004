#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/run/log_event.h"

namespace stagecraft {

/// With this option, `stagecraft` writes an event as JSON on each line of its standard error.
inline constexpr const char* kJsonLogOption = "--log-json";

struct CommandResult {
  std::string output;
  std::vector<Diagnostic> warnings;
  std::optional<Diagnostic> error;  ///< if its exit status is not 0
};

/// Runs `program`, which is `stagecraft`, and waits for it.
CommandResult run_stagecraft(const std::string& program, std::vector<std::string> arguments,
                             const std::function<void(const LogEvent&)>& on_progress = {},
                             const std::stop_token& stop = {});

}  // namespace stagecraft
