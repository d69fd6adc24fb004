#pragma once

#include <string>

#include "core/base/activity.h"
#include "core/io/json.h"

namespace stagecraft::cli {

/// A result in both of its forms.
struct Report {
  OrderedJson json;
  std::string text;
};

/// What a command prints. Results go to standard output and all else to standard error; of several processes, only the
/// root prints. Control characters, which a name in a file may hold, are spelt out.
class Console {
 public:
  Console(bool speaks, bool json, bool log_json) : speaks_(speaks), json_(json), log_json_(log_json) {}

  /// One or the other, as the user chose.
  void result(const OrderedJson& json, const std::string& text);
  void result(const Report& report) { result(report.json, report.text); }
  void note(const std::string& line);
  void warn(const Diagnostic& message);
  void warn(const std::string& message) { warn(plain_text(message)); }
  void warn(const std::vector<Diagnostic>& messages) {
    for (const Diagnostic& message : messages) warn(message);
  }
  /// A bar that redraws itself on a terminal. Into a file or pipe it prints a line now and then.
  void progress(const std::string& label, double done, const std::string& detail = "");
  /// Shows each activity as a bar.
  Activity activities();
  /// Ends a bar's line, so that what follows starts on its own.
  void end_progress();

 private:
  bool speaks_;
  bool json_;
  bool log_json_;
  bool bar_open_ = false;
  double last_shown_ = 0;
};

/// Why the command ends, from whichever process knows.
void print_error(const Diagnostic& message, bool log_json);

/// Call this first. A stream that the caller has closed would otherwise come to be the next file that is opened.
void hold_standard_streams();
/// Call this last. Throws if anything that was printed there is lost.
void check_standard_output();

}  // namespace stagecraft::cli
