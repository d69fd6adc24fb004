#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>
#include "core/base/diagnostic.h"

namespace stagecraft {

enum class RemoteState { queued, starting, running, paused, finished, stopped, failed, killed, cancelled };
std::string_view name_of(RemoteState state);

/// remote.json: where a run is, and what was last seen of it. It names no command, so it is safe to open anyone's.
struct RemoteRun {
  std::string target;
  std::string runs;  ///< the target's folder, when the run began
  std::string name;  ///< of the run's own in that; empty for a job that is no run
  std::string job;   ///< chosen before the job is submitted
  bool slurm = false;
  int attempts_before = 0;                  ///< of the run, before this job
  std::vector<std::string> sbatch_options;  ///< the run's own, beside the target's

  RemoteState state = RemoteState::queued;
  std::string number;  ///< of the job
  std::string reason;  ///< the scheduler's, while it is queued
  std::string error;
  std::optional<int> exit_status;
  std::optional<std::int64_t> checkpoint_step;
  bool resumable = false;
  std::optional<std::int64_t> fetched_step;   ///< of the results that are here
  Diagnostic unreachable;                     ///< why the above may be out of date
  std::map<std::string, std::string> stamps;  ///< of the files that have been copied

  bool goes_on() const { return state <= RemoteState::paused; }
  std::string folder() const { return name.empty() ? "" : runs + "/" + name; }
  std::string job_folder() const;
  bool operator==(const RemoteRun&) const = default;
};

bool is_remote_run(const std::filesystem::path& folder);
/// These throw InputError.
RemoteRun read_remote_run(const std::filesystem::path& folder);
void write_remote_run(const std::filesystem::path& folder, const RemoteRun& run);

std::string new_job_name();

}  // namespace stagecraft
