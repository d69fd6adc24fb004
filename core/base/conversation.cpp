#include "core/base/conversation.h"

#include <array>
#include <csignal>
#include <reproc++/reproc.hpp>
#include <tuple>
#include "core/base/clock.h"
#include "core/base/error.h"

namespace stagecraft {

struct Conversation::Child {
  reproc::process process;
  int open = reproc::event::out | reproc::event::err;
};

Conversation::Conversation(const std::vector<std::string>& command, Options options)
    : child_(std::make_unique<Child>()), options_(std::move(options)) {
  std::signal(SIGPIPE, SIG_IGN);
  reproc::options setup;
  setup.env.extra = options_.environment;
  setup.redirect.err.type = reproc::redirect::pipe;
  setup.stop.first = {reproc::stop::kill, reproc::infinite};
  if (const std::error_code error = child_->process.start(command, setup))
    refuse("cannot-start", "{} cannot be started: {}.", command.front(), error.message());
}

Conversation::~Conversation() = default;

bool Conversation::say(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto [count, error] =
        child_->process.write(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
    if (error == std::errc::interrupted) continue;
    if (error) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

bool Conversation::hear_more(double patience_seconds) {
  const std::size_t before = heard_.size();
  const auto take = [&](int events, int event, reproc::stream stream, std::string& text) {
    if ((events & event) == 0) return;
    std::array<std::uint8_t, 1 << 16> buffer;
    const auto [count, error] = child_->process.read(stream, buffer.data(), buffer.size());
    if (error) child_->open &= ~event;
    if (!error) text.append(buffer.begin(), buffer.begin() + count);
  };
  for (const double start = clock_seconds(); heard_.size() == before && clock_seconds() < start + patience_seconds;) {
    const auto [events, error] = child_->process.poll(child_->open, reproc::milliseconds(100));
    if (error == std::errc::interrupted) continue;
    if (error) break;
    take(events, reproc::event::out, reproc::stream::out, heard_);
    take(events, reproc::event::err, reproc::stream::err, errors_);
    for (auto end = errors_.find('\n'); end != std::string::npos; end = errors_.find('\n')) {
      if (options_.on_error_line) options_.on_error_line(errors_.substr(0, errors_.find_first_of("\r\n")));
      errors_.erase(0, end + 1);
    }
    // What it has started may keep its standard error open.
    if ((child_->open & reproc::event::out) == 0 && events == 0) break;
  }
  return heard_.size() > before;
}

std::optional<std::string> Conversation::hear(std::size_t bytes, double patience_seconds) {
  while (heard_.size() < bytes) {
    if (!hear_more(patience_seconds)) return std::nullopt;
  }
  std::string taken = heard_.substr(0, bytes);
  heard_.erase(0, bytes);
  return taken;
}

std::optional<std::string> Conversation::hear_line(double patience_seconds) {
  constexpr std::size_t kLongestLine = 64 << 20;
  while (heard_.find('\n') == std::string::npos) {
    if (heard_.size() > kLongestLine || !hear_more(patience_seconds)) return std::nullopt;
  }
  std::string line = heard_.substr(0, heard_.find('\n'));
  heard_.erase(0, line.size() + 1);
  return line;
}

int Conversation::end(double patience_seconds) {
  std::ignore = child_->process.close(reproc::stream::in);
  while (hear_more(patience_seconds)) heard_.clear();
  return child_->process
      .stop({{reproc::stop::wait, reproc::milliseconds(1000)}, {reproc::stop::kill, reproc::infinite}, {}})
      .first;
}

}  // namespace stagecraft
