#include "core/remote/server.h"

#include <unistd.h>
#include <sstream>
#include "core/base/child_process.h"
#include "core/base/launcher.h"
#include "core/base/places.h"
#include "core/base/words.h"
#include "core/io/diagnostic_json.h"

namespace stagecraft {
namespace {

// A user may take a while to find a second factor.
constexpr double kLoginSeconds = 600, kAnswerSeconds = 180;

/// Connections share one login for ten minutes, so that a second factor is asked for once. The user's own sharing wins.
std::vector<std::string> sharing_options(const Target& target) {
  std::vector<std::string> query{"ssh", "-G"};
  query.insert(query.end(), target.ssh_options.begin(), target.ssh_options.end());
  query.insert(query.end(), {"--", target.host});
  if (run_child(query).output.find("\ncontrolpath ") != std::string::npos) return {};
  std::string folder = environment_text("XDG_RUNTIME_DIR");
  if (folder.empty()) folder = environment_text("HOME") + "/.ssh";
  // A socket's name is short, and ssh gives these characters a meaning.
  constexpr std::size_t kLongestFolder = 36;
  if (access(folder.c_str(), W_OK) != 0 || folder.size() > kLongestFolder || quoted_word(folder) != folder) return {};
  return {"-oControlMaster=auto", "-oControlPersist=600", "-oControlPath=" + folder + "/sc-%C"};
}

std::vector<std::string> shell_command(const Target& target, Prompts prompts, const std::string& script,
                                       const std::string& argument) {
  if (target.host.empty()) return {"bash", "-c", "cd && " + script, argument};
  // Of two values for an option, ssh takes the first.
  std::vector<std::string> words{"ssh", "-T", "-oRemoteCommand=none", "-oClearAllForwardings=yes"};
  if (prompts == Prompts::never) words.emplace_back("-oBatchMode=yes");
  words.insert(words.end(), target.ssh_options.begin(), target.ssh_options.end());
  std::ranges::copy(sharing_options(target), std::back_inserter(words));
  words.insert(words.end(),
               {"-oConnectTimeout=20", "-oServerAliveInterval=5", "-oServerAliveCountMax=3", "--", target.host,
                fmt::format("exec bash -lc {} {}", quoted_word(script), quoted_word(argument))});
  return words;
}

std::map<std::string, std::string> askpass_environment() {
  const std::string program = environment_text("STAGECRAFT_ASKPASS");
  if (program.empty()) return {};
  // The child would see an inherited value first.
  unsetenv("SSH_ASKPASS");
  unsetenv("SSH_ASKPASS_REQUIRE");
  return {{"SSH_ASKPASS", program}, {"SSH_ASKPASS_REQUIRE", "force"}};
}

}  // namespace

std::string from_home(const std::string& path) {
  return path == "~" || path.starts_with("~/") ? "." + path.substr(1) : path;
}

RemoteShell::RemoteShell(const Target& target, Prompts prompts, const std::string& script, const std::string& argument)
    : name_(target.name),
      shows_lines_(prompts == Prompts::allowed && isatty(STDERR_FILENO) != 0),
      conversation_(shell_command(target, prompts, script, argument),
                    {askpass_environment(), [this](const std::string& line) { note(line); }}) {}

void RemoteShell::note(const std::string& line) {
  constexpr std::size_t kKept = 1200;
  if (line.empty() || line.starts_with("@@@")) return;
  // A server's instructions for a second factor come this way.
  if (shows_lines_) fmt::print(stderr, "{}\n", printable(line));
  complaint_ += (complaint_.empty() ? "" : " ") + without_error_label(line);
  if (!complaint_.empty() && std::ispunct(static_cast<unsigned char>(complaint_.back())) == 0) complaint_ += '.';
  if (complaint_.size() > kKept) complaint_.erase(0, complaint_.size() - kKept);
}

int RemoteShell::end(double patience_seconds) {
  constexpr int kSignalBase = 128;  // ssh itself fails with 255
  const int status = conversation_.end(patience_seconds);
  if (status <= kSignalBase) return status;
  const auto says = [&](const char* words) { return complaint_.find(words) != std::string::npos; };
  throw Unreachable(
      complaint_.empty() ? diagnose("connection-lost", "The connection to {} was lost.", name_)
                         : diagnose("unreachable", "{} cannot be reached: {}", name_, complaint_),
      says("Permission denied") || says("Host key verification failed") || says("authentication failures"));
}

void Server::connect() {
  const std::string program = !target_.program.empty() ? from_home(target_.program)
                              : target_.host.empty()   ? own_program().string()
                                                       : "stagecraft";
  auto shell = std::make_unique<RemoteShell>(target_, prompts_, R"(exec -- "$0" agent)", program);
  std::optional<std::string> line = shell->talk().hear_line(kLoginSeconds);
  while (line && line->find(kGreeting) == std::string::npos) line = shell->talk().hear_line(kLoginSeconds);
  if (!line) {
    shell->end(1);
    refuse("no-agent",
           "{0}: {1} is missing there, or too old: {2} Install this version with `stagecraft targets install {3}`.",
           name(), program, shell->complaint(), shell_word(name()));
  }
  int protocol = 0;
  std::string version;
  std::istringstream(line->substr(line->find(kGreeting) + kGreeting.size())) >> protocol >> version;
  if (protocol != kProtocol)
    refuse("other-protocol",
           "{0}: has Stagecraft {1}, which cannot work with this one. Install this version with `stagecraft targets "
           "install {2}`.",
           name(), version, shell_word(name()));
  shell_ = std::move(shell);
  try {
    facts_ =
        exchange({{{"question", "open"}, {"runs", from_home(target_.runs)}, {"data", from_home(target_.data)}}}).json;
  } catch (const InputError&) {
    shell_.reset();
    throw;
  }
  facts_["version"] = version;
  target_.program = facts_.at("program");
  target_.runs = facts_.at("runs");
  target_.data = facts_.at("data");
}

Packet Server::exchange(const Packet& question) {
  Conversation& talk = shell_->talk();
  const auto line = talk.say(question.bytes()) ? talk.hear_line(kAnswerSeconds) : std::nullopt;
  const Json json = line ? parse_json(*line, name()) : Json::object();
  const auto size = json.value("bytes", kMostPayload + 1);
  const auto payload = size <= kMostPayload ? talk.hear(size, kAnswerSeconds) : std::nullopt;
  if (!payload) {
    std::exchange(shell_, nullptr)->end(1);
    throw Unreachable(diagnose("connection-lost", "The connection to {} was lost.", name()), false);
  }
  if (json.contains("error")) refuse("on-target", "On {}: {}", name(), read_diagnostic(json["error"]));
  return {json, *payload};
}

Packet Server::ask(const char* question, Json values, std::string payload) {
  if (!shell_) connect();
  values["question"] = question;
  return exchange({std::move(values), std::move(payload)});
}

const Json& Server::facts() {
  if (facts_.is_null()) connect();
  return facts_;
}

const Target& Server::settled() {
  facts();
  return target_;
}

void Server::check_scheduler() {
  if (settled().slurm && facts().at("has_slurm") != true) reject("{}: has no sbatch on its PATH.", name());
}

}  // namespace stagecraft
