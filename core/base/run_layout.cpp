#include "core/base/run_layout.h"

#include <algorithm>
#include <array>

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

bool holds_only_runs_within(const fs::path& folder, int levels) {
  if (const bool is_run = is_run_folder(folder); is_run || levels == 0) return is_run;
  bool found = false;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().filename().string().starts_with('.')) continue;
    if (!holds_only_runs_within(entry.path(), levels - 1)) return false;
    found = true;
  }
  return found;
}

}  // namespace

bool has_entry(const fs::path& folder, const char* name) {
  std::error_code error;
  return fs::exists(folder / name, error);
}

bool is_run_folder(const fs::path& folder) {
  return (has_entry(folder, kLockFile) && has_entry(folder, kCheckpointFolder)) ||
         (has_entry(folder, kPlanFile) && has_entry(folder, kMetricsFile));
}

bool is_run_file(const fs::path& file) {
  const fs::path folder = file.parent_path();
  if (folder.filename() == kCheckpointFolder) return is_run_folder(folder.parent_path());
  const std::string name = file.filename();
  const auto is = [&](const char* it) { return name == it; };
  const bool own = std::ranges::any_of(
      std::array{kPlanFile, kMetricsFile, kStatusFile, kTraceFile, kWeightsFile, kProfileFile, kLogFile, kLockFile,
                 kLeaseFile, kRemoteFile, kBestFile, kClassesFile, kLabelFile, kPauseFile, kStopFile},
      is);
  return (own || (name.starts_with("kernels") && name.ends_with(".jsonl"))) && is_run_folder(folder);
}

bool holds_only_runs(const fs::path& folder) {
  constexpr int kLevels = 4;
  return holds_only_runs_within(folder, kLevels);
}

bool may_hold_data(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error) && !holds_only_runs(path);
}

}  // namespace stagecraft
