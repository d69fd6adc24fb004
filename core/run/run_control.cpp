#include "core/run/run_control.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <system_error>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/launcher.h"
#include "core/base/words.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCheckpointPrefix = "step-";
constexpr std::streamoff kLongestMetricsLine = 1 << 19;

/// Locks of an open file description reach over NFS, can be tested without being taken, and survive the closing of
/// another descriptor in the same process.
struct flock whole_file() { return {.l_type = F_WRLCK, .l_whence = SEEK_SET}; }

std::string in_use(const fs::path& folder) {
  return fmt::format("{}: another trainer is using this folder. Wait for it, or end it with `stagecraft stop {}`.",
                     folder.string(), shell_word(folder.string()));
}

std::string no_run(const fs::path& folder, const char* missing) {
  return fmt::format("{}: is not a run's folder: it has no {}. Give the folder that training wrote.", folder.string(),
                     missing);
}

}  // namespace

RunLock::RunLock(const fs::path& folder)
    : folder_(folder), descriptor_(open((folder_.path() / kLockFile).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) {
    reject("{}: cannot be written: {}. Check its permissions.", folder.string(),
           std::generic_category().message(errno));
  }
  struct flock lock = whole_file();
  // Another host may mount the same folder without locks.
  const bool is_leased = Lease::is_held(folder_.path() / kLeaseFile);
  if (!is_leased && fcntl(descriptor_, F_OFD_SETLK, &lock) == 0) return;
  const int cause = is_leased ? EAGAIN : errno;
  if (means_no_locks(cause)) lease_ = Lease::take(folder_.path() / kLeaseFile);
  if (lease_) return;
  close(descriptor_);
  if (cause == EAGAIN || cause == EACCES || means_no_locks(cause)) throw InputError(in_use(folder));
  reject("{}: cannot be locked: {}. Choose another place.", folder.string(), std::generic_category().message(cause));
}

RunLock::~RunLock() { close(descriptor_); }

bool RunLock::holds() const {
  if (lease_) return lease_->holds();
  struct stat own{}, present{};
  // Some users delete any lock that they see.
  if (stat((folder_.path() / kLockFile).c_str(), &present) != 0) return has_entry(folder_.path(), kPlanFile);
  return fstat(descriptor_, &own) == 0 && own.st_ino == present.st_ino;
}

bool is_live(const fs::path& folder) {
  const int descriptor = open((folder / kLockFile).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return false;
  struct flock lock = whole_file();
  const bool held = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  close(descriptor);
  return held || Lease::is_held(folder / kLeaseFile);
}

RunStatus observe_run(const fs::path& folder) {
  if (!has_entry(folder, kStatusFile)) throw InputError(no_run(folder, kStatusFile));
  // The lock is tested on both sides of the reading, during which a trainer may start or end.
  const bool was_live = is_live(folder);
  RunStatus status = parse_status(read_file(folder / kStatusFile));
  const bool live = is_live(folder), goes_on = status.goes_on();
  if (goes_on && !was_live && !live && has_entry(folder, kLockFile)) status.state = RunState::killed;
  if (!goes_on && was_live && live) {
    status.state = RunState::running;
    status.error.clear();
  }
  return status;
}

bool is_requeued_run(const fs::path& folder) {
  return !environment_text("SLURM_RESTART_COUNT").empty() && has_entry(folder, kStatusFile) &&
         !environment_text("SLURM_JOB_ID").empty() && observe_run(folder).job == environment_text("SLURM_JOB_ID");
}

std::optional<StepMetrics> latest_metrics(const fs::path& folder) {
  std::ifstream file(folder / kMetricsFile, std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, file.tellg() - 2 * kLongestMetricsLine));
  std::string last;
  for (std::string line; std::getline(file, line) && !file.eof();) last = line;
  return last.empty() ? std::nullopt : std::optional(parse_metrics(last));
}

void ask_run(const fs::path& folder, RunRequest request) {
  if (!is_live(folder)) {
    reject(
        "{0}: no trainer is using this folder; the run's state is '{1}'. To resume it, use `stagecraft train --resume "
        "{2}`.",
        folder.string(), name_of(observe_run(folder).state), shell_word(folder.string()));
  }
  if (request != RunRequest::proceed)
    return write_file(folder / (request == RunRequest::stop ? kStopFile : kPauseFile), "");
  std::error_code error;
  fs::remove(folder / kPauseFile, error);
  if (error) reject("{}: cannot be written: {}. Check its permissions.", folder.string(), error.message());
}

// NFS remembers for a while that a name was missing, but checks a folder that is opened.
RunRequest pending_request(const fs::path& folder) {
  RunRequest request = RunRequest::proceed;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().filename() == kStopFile) return RunRequest::stop;
    if (entry.path().filename() == kPauseFile) request = RunRequest::pause;
  }
  return request;
}

void clear_requests(const fs::path& folder) {
  std::error_code ignored;
  for (const char* name : {kPauseFile, kStopFile}) fs::remove(folder / name, ignored);
}

fs::path checkpoint_path(const fs::path& folder, std::int64_t step) {
  return folder / kCheckpointFolder / fmt::format("{}{:09}.safetensors", kCheckpointPrefix, step);
}

std::vector<CheckpointFile> list_checkpoints(const fs::path& folder) {
  std::vector<CheckpointFile> files;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder / kCheckpointFolder, error)) {
    const std::string name = entry.path().filename();
    std::int64_t step = 0;
    if (!name.starts_with(kCheckpointPrefix)) continue;
    std::from_chars(name.data() + kCheckpointPrefix.size(), name.data() + name.size(), step);
    if (checkpoint_path(folder, step).filename() == name) files.push_back({step, entry.path()});
  }
  std::ranges::sort(files, std::greater(), &CheckpointFile::step);
  return files;
}

std::optional<std::string> why_not_resumable(const fs::path& folder) {
  if (!has_entry(folder, kPlanFile)) return no_run(folder, kPlanFile);
  if (is_live(folder)) return in_use(folder);
  // A run that ended before its first checkpoint starts over.
  const bool weights = has_entry(folder, kWeightsFile);
  if (!list_checkpoints(folder).empty() || (has_entry(folder, kCheckpointFolder) && !weights)) return std::nullopt;
  return fmt::format(
      "{}: has no checkpoint: an older Stagecraft wrote it, or they were deleted. {} with `stagecraft train {}{} --out "
      "NEW`.",
      folder.string(), weights ? "Train on from its weights, with a fresh optimizer," : "Repeat it",
      shell_word((folder / kPlanFile).string()),
      weights ? " --weights " + shell_word((folder / kWeightsFile).string()) : "");
}

}  // namespace stagecraft
