#include "app/cli/console.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <iostream>
#include <utility>

#include "core/api/events.h"
#include "core/base/clock.h"
#include "core/base/words.h"

namespace stagecraft::cli {
namespace {

void print_event(const LogEvent& event, const char* prefix, bool log_json) {
  std::cerr << printable(log_json ? format_event(event) : prefix + event.message.text()) + "\n";
}

}  // namespace

void Console::result(const OrderedJson& json, const std::string& text) {
  end_progress();
  if (speaks_) std::cout << printable(json_ ? dump_json(json) + "\n" : text) << std::flush;
}

void Console::note(const std::string& line) {
  end_progress();
  if (speaks_) print_event({.message = plain_text(line)}, "", log_json_);
}

void Console::warn(const Diagnostic& message) {
  end_progress();
  if (speaks_) print_event({LogEvent::Kind::warning, message}, "warning: ", log_json_);
}

void Console::progress(const std::string& label, double done, const std::string& detail) {
  constexpr int kWidth = 20;
  winsize size{};
  const bool terminal = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0;
  if (!speaks_ || (done > 0 && done < 1 && clock_seconds() - last_shown_ < (terminal ? 0.1 : log_json_ ? 1 : 5)))
    return;
  last_shown_ = clock_seconds();
  if (log_json_)
    return print_event({LogEvent::Kind::progress, plain_text(detail.empty() ? label : label + ": " + detail), done}, "",
                       true);
  const std::string bar(static_cast<std::size_t>(done * kWidth), '#');
  const std::string line = printable(
      fmt::format("{} [{:-<{}}] {:3.0f}%{}{}", label, bar, kWidth, 100 * done, detail.empty() ? "" : "  ", detail));
  // A line that wrapped could not be redrawn.
  std::cerr << (terminal ? "\r" + line.substr(0, size.ws_col - 1U) + "\033[K" : line + "\n");
  bar_open_ = terminal;
}

Activity Console::activities() {
  return [this](const std::string& name, double done) {
    done < 0 && !log_json_ ? note(name + "...") : progress(name, std::max(done, 0.0));
  };
}

void Console::end_progress() {
  if (std::exchange(bar_open_, false)) std::cerr << "\n";
}

void print_error(const Diagnostic& message, bool log_json) {
  print_event({LogEvent::Kind::error, message}, "error: ", log_json);
}

void hold_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);  // takes the lowest free number; writing fails
  }
}

void check_standard_output() {
  if (!std::cout.flush()) throw std::runtime_error("Standard output cannot be written. Is the disk full?");
}

}  // namespace stagecraft::cli
