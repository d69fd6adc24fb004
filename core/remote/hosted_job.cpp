#include "core/remote/hosted_job.h"

#include <unistd.h>
#include <csignal>
#include <fstream>
#include <sstream>
#include "core/base/child_process.h"
#include "core/base/clock.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/resources.h"
#include "core/base/run_layout.h"
#include "core/remote/job_script.h"
#include "core/remote/protocol.h"

namespace stagecraft {
namespace {

constexpr const char *kScriptFile = "job.sh", *kAnswerFile = "answer.json", *kCancelledFile = "cancelled";
constexpr double kSlurmSeconds = 60, kSubmissionSeconds = 3 * kSlurmSeconds;

std::string first_line_of(const std::filesystem::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

/// Throws InputError with what it printed, if it fails.
std::string ask_slurm(const std::vector<std::string>& command) {
  std::string complaint;
  const ChildResult result = run_child(
      command, {.on_error_line = [&](const std::string& line) { complaint += " " + without_error_label(line); },
                .limit_seconds = kSlurmSeconds});
  if (result.status != 0) refuse("slurm-failed", "{} failed:{}", command.front(), complaint);
  return result.output;
}

}  // namespace

OrderedJson job_json(const JobView& job) {
  OrderedJson json{{"state", job.state}, {"number", job.number}, {"reason", job.reason}, {"cancelled", job.cancelled}};
  put(json, "exit_status", job.exit_status);
  return json;
}

bool HostedJob::claim() const {
  std::error_code error;
  std::filesystem::create_directories(folder_.parent_path(), error);
  const bool is_new = std::filesystem::create_directory(folder_, error);
  if (error) reject("{}: cannot be written: {}.", folder_.string(), error.message());
  return is_new;
}

void HostedJob::answer(const OrderedJson& json) const { write_file(folder_ / kAnswerFile, dump_json(json)); }

std::string HostedJob::start() {
  const std::string script = folder_ / kScriptFile;
  if (!slurm_) return std::to_string(start_detached({"bash", script}, folder_ / kJobOutput));
  std::string output;
  for (const char c : (folder_ / kJobOutput).string()) output += c == '%' ? "%%" : c == '\\' ? "\\\\" : std::string{c};
  try {
    const std::string number = ask_slurm(
        {"sbatch", "--parsable", "--job-name=" + slurm_name(), "--output=" + output, "--error=" + output, script});
    return number.substr(0, number.find_first_of(";\n"));
  } catch (const InputError&) {
    // A busy controller may take the job and answer too late.
    const auto listed = in_queue();
    if (!listed || listed->number.empty()) throw;
    return listed->number;
  }
}

void HostedJob::submit(const std::string& script) {
  if (!claim()) return;
  std::string number;
  try {
    write_file(folder_ / kScriptFile, script);
    number = start();
  } catch (const InputError&) {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
    throw;
  }
  try {
    answer({{"number", number}, {"host", host_name()}});
  } catch (const InputError&) {
    // The caller will take it for refused.
    slurm_ ? void(ask_slurm({"scancel", number})) : void(kill(-getpgid(std::stoi(number)), SIGKILL));
    throw;
  }
}

std::optional<JobView> HostedJob::in_queue() const try {
  // A login profile may set these, and they would hide the job.
  for (const char* filter : {"PARTITION", "ACCOUNT", "USERS", "STATES", "QOS", "LICENSES"})
    unsetenv(fmt::format("SQUEUE_{}", filter).c_str());
  std::istringstream line(ask_slurm({"squeue", "--noheader", "--all", "--name=" + slurm_name(), "--format=%i %T %r"}));
  JobView job;
  std::string state;
  if (!(line >> job.number >> state)) return job;
  const bool runs = state == "RUNNING" || state == "COMPLETING" || state == "SIGNALING" || state == "STAGE_OUT";
  job.state = runs ? "running" : "queued";
  if (!runs) std::getline(line >> std::ws, job.reason);
  if (job.reason == "None") job.reason = state == "PENDING" ? "" : state;
  return job;
} catch (const InputError&) {
  return std::nullopt;
}

bool HostedJob::is_its_process(const std::string& number) const {
  std::ostringstream command;
  command << std::ifstream("/proc/" + number + "/cmdline").rdbuf();
  return command.str().find(folder_.filename().string()) != std::string::npos;
}

JobView HostedJob::of_process(const Json& answer) const {
  const std::string number = answer.at("number");
  // One name may lead to several hosts.
  const bool runs = answer.at("host") != host_name() || is_its_process(number);
  return {runs && first_line_of(folder_ / kJobExit).empty() ? "running" : "ended", number};
}

JobView HostedJob::look(bool has_trainer) {
  if (claim()) answer({{"refused", "The job never reached the target."}});
  const bool has_answer = is_file(folder_ / kAnswerFile);
  const Json given = has_answer ? parse_json(read_file(folder_ / kAnswerFile), kAnswerFile) : Json::object();
  if (given.contains("refused")) return {.reason = given["refused"]};
  const std::string signs = fmt::format("{} {} {} {} {}", has_answer, has_trainer, has_entry(folder_, kJobOutput),
                                        has_entry(folder_, kJobExit), has_entry(folder_, kCancelledFile));
  const double now = clock_seconds();
  const bool has_changed = std::exchange(signs_, signs) != signs;
  if (has_changed) changed_at_ = now;
  if (slurm_ && (has_changed || now - asked_at_ > std::min(30.0, (now - changed_at_) / 10))) {
    asked_at_ = now;
    queued_ = in_queue().value_or(queued_);
  }
  JobView job = slurm_ ? queued_ : has_answer ? of_process(given) : JobView();
  if (job.state == "ended" && !has_answer && seconds_since_change(folder_) < kSubmissionSeconds) job.state = "queued";
  job.number = given.value("number", job.number);
  job.cancelled = has_entry(folder_, kCancelledFile);
  job.exit_status = read_number<int>(first_line_of(folder_ / kJobExit));
  return job;
}

void HostedJob::cancel() {
  signs_.clear();
  const JobView job = look(false);
  if (job.state == "ended") return;
  if (job.number.empty()) reject("The job is still being submitted. Try again in a moment.");
  if (slurm_) {
    ask_slurm({"scancel", job.number});
  } else if (const pid_t group = getpgid(std::stoi(job.number)); is_its_process(job.number) && group > 1) {
    kill(-group, SIGTERM);
  } else {
    reject("The job runs on another host than {}. Give the target a name that leads to one host.", host_name());
  }
  std::ofstream(folder_ / kCancelledFile).flush();
}

}  // namespace stagecraft
