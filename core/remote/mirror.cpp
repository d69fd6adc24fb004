#include "core/remote/mirror.h"

#include <fstream>
#include <set>
#include <thread>
#include "core/base/files.h"
#include "core/base/folder_lock.h"
#include "core/base/indices.h"
#include "core/remote/job_script.h"
#include "core/remote/transfers.h"
#include "core/run/log_event.h"

namespace stagecraft {
namespace {

// Only these names are ever written while a run is followed.
const std::vector<std::string> kJobFiles{kJobOutput, kJobResult};
const std::vector<std::string> kRunFiles{kPlanFile, kProfileFile, kClassesFile, kMetricsFile,
                                         kLogFile,  kTraceFile,   kPauseFile,   kStopFile};

Json address_of(const RemoteRun& run) {
  return {{"job", run.job_folder()}, {"slurm", run.slurm}, {"run", run.folder()}};
}

RemoteState state_of(const RunStatus& status) {
  switch (status.state) {
    case RunState::running: return RemoteState::running;
    case RunState::paused: return RemoteState::paused;
    case RunState::finished: return RemoteState::finished;
    case RunState::stopped: return RemoteState::stopped;
    case RunState::killed: return RemoteState::killed;
    case RunState::failed: break;
  }
  return RemoteState::failed;
}

/// `status` is nothing until this job has written one.
RemoteState state_of(const Json& job, const std::optional<RunStatus>& status) {
  if (job.at("state") == "queued") return RemoteState::queued;
  // A run cannot be resumed until its job has left.
  if (job.at("state") == "running")
    return !status ? RemoteState::starting : status->goes_on() ? state_of(*status) : RemoteState::running;
  if (status) return state_of(*status);
  if (job.at("cancelled") == true) return RemoteState::cancelled;
  return job.value("exit_status", -1) == 0 ? RemoteState::finished : RemoteState::failed;
}

/// The trainer's error, or else the last thing that its launcher or Slurm has said.
std::string last_complaint(const std::filesystem::path& output) {
  constexpr std::streamoff kTail = 16 << 10;
  std::ifstream file(output, std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, file.tellg() - kTail));
  std::string error, last;
  for (std::string line; std::getline(file, line);) {
    const LogEvent event = parse_event(line);
    if (event.kind == LogEvent::Kind::error) error = event.message.text();
    if (event.message.pattern == line && !line.empty()) last = line;
  }
  return error.empty() ? last : error;
}

std::int64_t step_in(const std::filesystem::path& folder) {
  return latest_metrics(folder).value_or(StepMetrics()).step;
}

/// Once the run has gone on, what was fetched must no longer pass for its results.
void set_old_results_aside(const std::filesystem::path& folder, RemoteRun& run) {
  if (!run.fetched_step ||
      (step_in(folder) == *run.fetched_step && (!run.goes_on() || run.state == RemoteState::paused)))
    return;
  const std::filesystem::path place =
      folder / "earlier" / fmt::format("step-{}", *std::exchange(run.fetched_step, std::nullopt));
  std::filesystem::create_directories(place);
  for (const char* name : {kWeightsFile, kBestFile, kModelFolder, kAdapterFolder, kCheckpointFolder}) {
    if (!has_entry(folder, name)) continue;
    std::filesystem::remove_all(place / name);  // a copy of the same step
    std::filesystem::rename(folder / name, place / name);
  }
}

/// Whether the name leads to a place below one of `tops`.
bool lies_within(const std::filesystem::path& name, const std::vector<std::string>& tops) {
  return !name.empty() && contains(tops, name.begin()->string()) && name.string().find('\0') == std::string::npos &&
         std::ranges::none_of(name, [](const std::filesystem::path& part) { return part == ".." || part.empty(); });
}

}  // namespace

void Mirror::submit(const RemoteRun& run, const std::string& script, const std::string& previous) {
  constexpr int kTries = 3;
  const FolderLock lock(folder_);
  const auto before = is_remote_run(folder_) ? std::optional(read_remote_run(folder_)) : std::nullopt;
  if ((before ? before->job : "") != previous)
    refuse("submitted-meanwhile", "{}: another command has just submitted a job for it.", folder_.string());
  write_remote_run(folder_, run);
  for (int tried = 1;; ++tried) {
    try {
      server_.ask("submit", address_of(run), script);
      break;
    } catch (const Unreachable& error) {
      if (tried == kTries || error.needs_user) throw;
      std::this_thread::sleep_for(std::chrono::seconds(1));
    } catch (const InputError&) {
      if (tried > 1) throw;  // an earlier try may have got through
      if (before) write_remote_run(folder_, *before);
      for (const char* name : {kRemoteFile, ".lock"}) {
        if (!before) std::filesystem::remove(folder_ / name);
      }
      throw;
    }
  }
}

void Mirror::copy_changed(const std::string& remote, const Json& files, const std::vector<std::string>& names,
                          RemoteRun& run) {
  for (const std::string& name : names) {
    const std::string there = fmt::format("{}/{}", remote, name);
    if (!files.contains(name) || files[name].is_null()) {
      // The record of a run is kept even if the target's scratch space is wiped.
      if (contains(kJobFiles, name) || name == kPauseFile || name == kStopFile) std::filesystem::remove(folder_ / name);
      continue;
    }
    const std::string stamp = files[name].at("stamp");
    if (run.stamps[name] == stamp && is_file(folder_ / name)) continue;
    if (name == kMetricsFile || name == kLogFile || name == kJobOutput) {
      download_growth(server_, there, folder_ / name);
      run.stamps[name] = stamp;
    } else if (files[name].at("size") <= kMaxTextFileBytes) {
      run.stamps[name] = download(server_, there, folder_ / name).value_or("");
    }
  }
}

void Mirror::take(const Json& seen, RemoteRun& run) {
  const Json& job = seen.at("job");
  std::optional<RunStatus> status;
  if (seen.contains("status")) status = parse_status(seen["status"].get<std::string>());
  // Some file systems keep their locks to one host.
  if (status && status->state == RunState::killed && job.at("state") == "running" &&
      status->attempt > run.attempts_before)
    status->state = RunState::running;
  if (status && (!has_entry(folder_, kStatusFile) || read_file(folder_ / kStatusFile) != format_status(*status)))
    write_file(folder_ / kStatusFile, format_status(*status));
  if (status && status->attempt <= run.attempts_before) status.reset();
  run.state = state_of(job, status);
  run.number = job.at("number");
  run.reason = run.state == RemoteState::queued ? job.at("reason").get<std::string>() : "";
  run.exit_status = job.contains("exit_status") ? std::optional<int>(job["exit_status"]) : std::nullopt;
  run.checkpoint_step =
      seen.contains("checkpoint_step") ? std::optional<std::int64_t>(seen["checkpoint_step"]) : std::nullopt;
  run.resumable = seen.value("resumable", false) && !run.goes_on();
  run.error.clear();
  if (run.state != RemoteState::failed && run.state != RemoteState::killed) return;
  run.error = status ? status->error : job.at("reason").get<std::string>();
  if (run.error.empty() && seen.at("disk_is_full") == true)
    run.error = fmt::format("The disk of {} is full.", run.runs);
  if (run.error.empty()) run.error = last_complaint(folder_ / kJobOutput);
  if (run.error.empty() && !status) run.error = "The job ended without a word. Was it cancelled on the target?";
}

RemoteRun Mirror::update() {
  RemoteRun run = read_remote_run(folder_);
  try {
    server_.facts();  // a prompt must not keep others from the folder
    const FolderLock lock(folder_);
    const RemoteRun before = run = read_remote_run(folder_);
    Json question = address_of(run);
    question.update({{"job_files", kJobFiles}, {"run_files", kRunFiles}});
    const Json seen = server_.ask("look", question).json;
    copy_changed(run.job_folder(), seen.at("of_job"), kJobFiles, run);
    copy_changed(run.folder(), seen.at("of_run"), kRunFiles, run);
    // An ended job may have been cleared away there since.
    if (run.goes_on() || seen.contains("status")) take(seen, run);
    set_old_results_aside(folder_, run);
    run.unreachable = {};
    if (run != before) write_remote_run(folder_, run);
    return run;
  } catch (const Unreachable& error) {
    const FolderLock lock(folder_);
    run = read_remote_run(folder_);
    run.unreachable = error.diagnostic();
    write_remote_run(folder_, run);
    throw;
  }
}

void Mirror::steer(RunRequest request) {
  Json question = address_of(read_remote_run(folder_));
  question["request"] = request;
  server_.ask("steer", question);
}

std::vector<std::string> Mirror::fetch_results(const Activity& activity) {
  const RemoteRun run = update();
  if (run.goes_on() && run.state != RemoteState::paused)
    refuse("fetch-too-early", "{}: is still going on. Pause or stop it first.", folder_.string());
  const std::int64_t step = step_in(folder_);
  const RunState state = has_entry(folder_, kStatusFile) ? observe_run(folder_).state : RunState::failed;
  const bool has_weights = state == RunState::finished || state == RunState::stopped;
  const auto tops = has_weights ? std::vector<std::string>{kWeightsFile, kBestFile, kModelFolder, kAdapterFolder}
                                : std::vector<std::string>{kCheckpointFolder, kBestFile};
  const Json files = server_.ask("files", {{"path", run.folder()}, {"names", tops}}).json.at("files");
  if (files.empty())
    refuse("nothing-to-fetch", "{}: has neither weights nor a checkpoint on {}.", folder_.string(), run.target);
  double total = 0, done = 0;
  for (const auto& [name, facts] : files.items()) {
    if (!lies_within(name, tops))
      reject("{} offers the file '{}', which is no part of a run's results.", run.target, name);
    total += facts.at("size").get<double>();
  }
  const auto advance = [&](double bytes) {
    if (activity) activity("Fetching", total > 0 ? std::min(1.0, (done += bytes) / total) : 1);
  };
  std::set<std::string> fetched;
  for (const auto& [name, facts] : files.items()) {
    fetched.insert(name.substr(0, name.find('/')));
    if (run.stamps.contains(name) && facts.at("stamp") == run.stamps.at(name) && is_file(folder_ / name)) {
      advance(facts.at("size"));
      continue;
    }
    std::filesystem::create_directories((folder_ / name).parent_path());
    const auto stamp = download(server_, run.folder() + "/" + name, folder_ / name, advance);
    if (!stamp) reject("{} changed while it was fetched. Fetch again.", name);
    const FolderLock lock(folder_);
    RemoteRun noted = read_remote_run(folder_);
    noted.stamps[name] = *stamp;
    noted.fetched_step = step;
    write_remote_run(folder_, noted);
  }
  return {fetched.begin(), fetched.end()};
}

}  // namespace stagecraft
