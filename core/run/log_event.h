#pragma once

#include <string>
#include "core/base/diagnostic.h"

namespace stagecraft {

/// A line of `stagecraft --log-json`.
struct LogEvent {
  enum class Kind { note, progress, warning, error };

  Kind kind = Kind::note;
  Diagnostic message;
  double done = 0;  ///< of progress: the share
};

/// One line, without its line break.
std::string format_event(const LogEvent& event);
/// What a launcher or a library has printed is a note.
LogEvent parse_event(const std::string& line);

}  // namespace stagecraft
