#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/base/lease.h"
#include "core/base/open_folder.h"
#include "core/run/run_files.h"

namespace stagecraft {

// Watching and steering a run through its folder, from any process or machine that sees it.

/// A trainer's claim on a folder. The system drops it when the process ends, however that happens.
class RunLock {
 public:
  /// Throws InputError if another trainer has it.
  explicit RunLock(const std::filesystem::path& folder);
  RunLock(const RunLock&) = delete;
  RunLock& operator=(const RunLock&) = delete;
  ~RunLock();

  const OpenFolder& folder() const { return folder_; }
  /// False once the folder has been deleted or emptied, or another trainer has claimed it by a new lock.
  bool holds() const;

 private:
  OpenFolder folder_;
  int descriptor_;
  std::unique_ptr<Lease> lease_;  ///< on a file system without locks
};

/// Whether a trainer has the folder's lock. Asking does not take it.
bool is_live(const std::filesystem::path& folder);

/// status.json, corrected by the lock: a run that says it goes on but has no trainer was killed, and one that says it
/// has ended but has a trainer is being resumed. Throws InputError if the folder holds no run.
RunStatus observe_run(const std::filesystem::path& folder);

/// Whether Slurm has started this job again, and the folder holds the run that it began before.
bool is_requeued_run(const std::filesystem::path& folder);

/// The last whole line of metrics.jsonl.
std::optional<StepMetrics> latest_metrics(const std::filesystem::path& folder);

enum class RunRequest { proceed, pause, stop };

/// The trainer obeys after the step in hand. Throws InputError if there is none, or if the folder cannot be written.
void ask_run(const std::filesystem::path& folder, RunRequest request);
RunRequest pending_request(const std::filesystem::path& folder);
void clear_requests(const std::filesystem::path& folder);

struct CheckpointFile {
  std::int64_t step = 0;
  std::filesystem::path path;
};

std::filesystem::path checkpoint_path(const std::filesystem::path& folder, std::int64_t step);
/// Newest first, by their names alone.
std::vector<CheckpointFile> list_checkpoints(const std::filesystem::path& folder);

/// A message for the user, or nothing if `train --resume` would take the folder. Checksums are not checked.
std::optional<std::string> why_not_resumable(const std::filesystem::path& folder);

}  // namespace stagecraft
