#pragma once

#include <filesystem>

namespace stagecraft {

// What a run's folder looks like. Data sets and plans must tell one from data, so this lies below them.

inline constexpr const char* kPlanFile = "plan.json";
inline constexpr const char* kMetricsFile = "metrics.jsonl";
inline constexpr const char* kStatusFile = "status.json";
inline constexpr const char* kTraceFile = "trace.json";
inline constexpr const char* kWeightsFile = "weights.safetensors";
inline constexpr const char* kBestFile = "best.safetensors";
inline constexpr const char* kModelFolder = "model";
inline constexpr const char* kAdapterFolder = "adapter";
inline constexpr const char* kProfileFile = "profile.json";
inline constexpr const char* kClassesFile = "classes.json";
inline constexpr const char* kLabelFile = "label.json";
inline constexpr const char* kLogFile = "log.txt";
inline constexpr const char* kLockFile = "lock";
inline constexpr const char* kLeaseFile = "lease";
// In the copy of a run on a target.
inline constexpr const char* kRemoteFile = "remote.json";
inline constexpr const char* kCheckpointFolder = "checkpoints";
// A request is an empty file, so `touch` can make one too.
inline constexpr const char* kPauseFile = "pause";
inline constexpr const char* kStopFile = "stop";

bool has_entry(const std::filesystem::path& folder, const char* name);

bool is_run_folder(const std::filesystem::path& folder);
/// Whether a trainer writes or obeys a file of this name in this place, which is given without links.
bool is_run_file(const std::filesystem::path& file);
/// Whether it is a run's folder, or one with nothing but such folders in it.
bool holds_only_runs(const std::filesystem::path& folder);
/// Whether the path exists and holds more than runs. Only then does it win over the name of a data set, since runs are
/// often named after their data.
bool may_hold_data(const std::filesystem::path& path);

}  // namespace stagecraft
