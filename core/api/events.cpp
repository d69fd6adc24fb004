#include "core/api/events.h"

#include "core/base/child_process.h"
#include "core/io/diagnostic_json.h"
#include "core/settings/choices.h"

namespace stagecraft {
namespace {

/// In the enum's order.
Words event_kinds() { return {"note", "progress", "warning", "error"}; }

}  // namespace

std::string format_event(const LogEvent& event) {
  OrderedJson json{{"event", event_kinds()[static_cast<std::size_t>(event.kind)]}, {"text", event.message.text()}};
  if (event.kind == LogEvent::Kind::progress) json["done"] = event.done;
  if (!event.message.code.empty()) json["diagnostic"] = diagnostic_json(event.message);
  return dump_json(json);
}

LogEvent parse_event(const std::string& line) try {
  const Json json = parse_json(line, "an event");
  const Members members(json, "an event");
  LogEvent event{static_cast<LogEvent::Kind>(index_of_word(members.required<std::string>("event"), event_kinds(), {})),
                 read_diagnostic(json.value("diagnostic", Json(members.required<std::string>("text"))))};
  members.read("done", event.done);
  return event;
} catch (const InputError&) {
  return {.message = plain_text(line)};
}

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
