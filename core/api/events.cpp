#include "core/api/events.h"

#include "core/base/child_process.h"

namespace stagecraft {

CommandResult run_stagecraft(const std::string& program, std::vector<std::string> arguments,
                             const std::function<void(const LogEvent&)>& on_progress, const std::stop_token& stop) {
  constexpr int kSignalBase = 128;
  arguments.insert(arguments.begin(), {program, kJsonLogOption});
  CommandResult result;
  Diagnostic last_note;
  const auto take = [&](const std::string& line) {
    const LogEvent event = parse_event(line);
    if (event.kind == LogEvent::Kind::progress && on_progress) on_progress(event);
    if (event.kind == LogEvent::Kind::warning) result.warnings.push_back(event.message);
    if (event.kind == LogEvent::Kind::error) result.error = event.message;
    if (event.kind == LogEvent::Kind::note && !line.empty()) last_note = event.message;
  };
  ChildResult child = run_child(arguments, {.on_error_line = take, .stop = stop});
  result.output = std::move(child.output);
  if (child.status == 0 || result.error) return result;
  result.error =
      child.status > kSignalBase
          ? diagnose("child-killed", "stagecraft was ended by signal {}. {}", child.status - kSignalBase, last_note)
          : diagnose("child-failed", "stagecraft exited with status {}. {}", child.status, last_note);
  return result;
}

}  // namespace stagecraft
