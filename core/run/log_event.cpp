#include "core/run/log_event.h"

#include "core/io/diagnostic_json.h"
#include "core/io/json.h"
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

}  // namespace stagecraft
