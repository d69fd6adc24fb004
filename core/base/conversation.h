#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace stagecraft {

/// A child process that is asked and answers, over its standard input and output. Destroying this ends it.
class Conversation {
 public:
  struct Options {
    std::map<std::string, std::string> environment;  ///< beside this process's
    std::function<void(const std::string&)> on_error_line;
  };

  /// Throws InputError if it cannot be started.
  Conversation(const std::vector<std::string>& command, Options options);
  Conversation(const Conversation&) = delete;
  ~Conversation();

  /// False if it no longer listens.
  bool say(std::string_view bytes);
  /// Both give nothing if it ends first, or is silent for so long. A line has at most 64 MiB, and comes without its
  /// end.
  std::optional<std::string> hear_line(double patience_seconds);
  std::optional<std::string> hear(std::size_t bytes, double patience_seconds);
  /// Closes its input, and returns its exit status. It is killed if it takes longer.
  int end(double patience_seconds);

 private:
  bool hear_more(double patience_seconds);

  struct Child;
  std::unique_ptr<Child> child_;
  Options options_;
  std::string heard_, errors_;
};

}  // namespace stagecraft
