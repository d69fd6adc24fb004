#pragma once

#include <memory>
#include <stdexcept>
#include "core/base/conversation.h"
#include "core/remote/protocol.h"
#include "core/remote/target.h"

namespace stagecraft {

/// Says nothing of the runs there.
class Unreachable : public InputError {
 public:
  Unreachable(Diagnostic message, bool needs_user) : InputError(std::move(message)), needs_user(needs_user) {}

  bool needs_user;  ///< for a password or a host key. Trying again alone could get the account locked
};

/// Whether `ssh` may ask: on the terminal, or through the program that STAGECRAFT_ASKPASS names.
enum class Prompts { allowed, never };

/// Runs `script` with bash on the target, in a login shell in the home folder, with `argument` as $0.
class RemoteShell {
 public:
  RemoteShell(const Target& target, Prompts prompts, const std::string& script, const std::string& argument);

  Conversation& talk() { return conversation_; }
  /// Ends it. Throws Unreachable if ssh has failed, and else returns the exit status.
  int end(double patience_seconds);
  /// Its last lines on standard error.
  const std::string& complaint() const { return complaint_; }

 private:
  void note(const std::string& line);

  std::string name_, complaint_;
  bool shows_lines_;
  Conversation conversation_;
};

/// The agent on a target. It is started by the first question, and again after a connection is lost.
class Server {
 public:
  Server(Target target, Prompts prompts) : target_(std::move(target)), prompts_(prompts) {}

  /// Throws Unreachable, or InputError with the agent's refusal.
  Packet ask(const char* question, Json values = {}, std::string payload = {});
  /// With the absolute paths that the agent has found.
  const Target& settled();
  /// The agent's `version`, its `host`, and whether it `has_slurm`.
  const Json& facts();
  /// Throws InputError if a Slurm cluster has no sbatch.
  void check_scheduler();
  const std::string& name() const { return target_.name; }

 private:
  void connect();
  Packet exchange(const Packet& question);

  Target target_;
  Prompts prompts_;
  std::unique_ptr<RemoteShell> shell_;
  Json facts_;
};

/// Without the ~/ that a user may have written.
std::string from_home(const std::string& path);

}  // namespace stagecraft
