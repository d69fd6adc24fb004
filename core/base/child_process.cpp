#include "core/base/child_process.h"

#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <reproc++/drain.hpp>
#include <reproc++/reproc.hpp>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/lease.h"
#include "core/base/numbers.h"

namespace stagecraft {
namespace {

constexpr reproc::milliseconds kStopPoll(20);

using OpenFile = std::unique_ptr<FILE, int (*)(FILE*)>;

[[noreturn]] void refuse_start(const std::string& program, const std::string& cause) {
  refuse("cannot-start", "{} cannot be started: {}.", program, cause);
}

/// Returns false once the stream has ended.
bool append_from(reproc::process& child, reproc::stream stream, std::string& text) {
  std::array<std::uint8_t, 1 << 16> buffer;
  const auto [count, error] = child.read(stream, buffer.data(), buffer.size());
  if (!error) text.append(buffer.begin(), buffer.begin() + count);
  return !error;
}

/// Runs in a process of its own, which ends at once, so that nobody is left to wait for the program.
[[noreturn]] void start_in_new_session(const std::vector<std::string>& command) {
  setsid();
  reproc::options options;
  options.redirect.in.type = reproc::redirect::discard;
  options.redirect.out.handle = options.redirect.err.handle = dup(STDERR_FILENO);
  reproc::process program;
  const std::error_code error = program.start(command, options);
  const std::string answer = error ? error.message() : std::to_string(program.pid().first);
  _exit(write(STDOUT_FILENO, answer.data(), answer.size()) < 0 ? 1 : 0);
}

}  // namespace

ChildResult run_child(const std::vector<std::string>& command, const ChildOptions& options) {
  // A file never fills up, and raises no signal if the child leaves early.
  const OpenFile input(std::tmpfile(), std::fclose);
  if (!input || std::fputs(options.input.c_str(), input.get()) < 0 || std::fseek(input.get(), 0, SEEK_SET) != 0)
    refuse_start(command.front(), std::generic_category().message(errno));
  reproc::options setup;
  setup.redirect.in.file = input.get();
  setup.redirect.err.type = reproc::redirect::pipe;
  setup.stop.first = {reproc::stop::kill, reproc::infinite};
  reproc::process child;
  if (const std::error_code error = child.start(command, setup)) refuse_start(command.front(), error.message());

  ChildResult result;
  std::string errors;
  const double start = clock_seconds();
  for (int open = reproc::event::out | reproc::event::err; open != 0;) {
    result.timed_out = options.limit_seconds && clock_seconds() - start > *options.limit_seconds;
    if (result.timed_out || options.stop.stop_requested()) break;
    const auto [events, error] = child.poll(open, kStopPoll);
    if (error == std::errc::interrupted) continue;
    if (error) break;
    if ((events & reproc::event::out) != 0 && !append_from(child, reproc::stream::out, result.output))
      open &= ~reproc::event::out;
    if ((events & reproc::event::err) != 0 && !append_from(child, reproc::stream::err, errors))
      open &= ~reproc::event::err;
    for (auto end = errors.find('\n'); end != std::string::npos; end = errors.find('\n')) {
      if (options.on_error_line) options.on_error_line(errors.substr(0, end));
      errors.erase(0, end + 1);
    }
  }
  const bool abandoned = result.timed_out || options.stop.stop_requested();
  result.status = (abandoned ? child.stop(setup.stop) : child.wait(reproc::infinite)).first;
  return result;
}

int start_detached(const std::vector<std::string>& command, const std::filesystem::path& log) {
  const OpenFile file(std::fopen(log.c_str(), "ae"), std::fclose);
  if (!file || (flock(fileno(file.get()), LOCK_EX) != 0 && !means_no_locks(errno)))
    refuse_start(command.front(), std::generic_category().message(errno));
  reproc::options options;
  options.redirect.err.file = file.get();
  reproc::process starter;
  const auto [is_child, error] = starter.fork(options);
  if (error) refuse_start(command.front(), error.message());
  if (is_child) start_in_new_session(command);
  std::string answer;
  if (const std::error_code failure = reproc::drain(starter, reproc::sink::string(answer), reproc::sink::null))
    refuse_start(command.front(), failure.message());
  const auto number = starter.wait(reproc::infinite).first == 0 ? read_number<int>(answer) : std::nullopt;
  if (!number) refuse_start(command.front(), answer);
  return *number;
}

bool is_log_in_use(const std::filesystem::path& log) {
  const OpenFile file(std::fopen(log.c_str(), "re"), std::fclose);
  return file && flock(fileno(file.get()), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

}  // namespace stagecraft
