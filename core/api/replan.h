#pragma once

#include <filesystem>

#include "core/planner/correction.h"

namespace stagecraft {

/// What a run's folder says of its speed.
struct MeasuredRun {
  Settings settings;
  Profile profile;  ///< that it was planned with
  Trace trace;
};

/// Throws InputError if the folder holds no run, or no traced step yet.
MeasuredRun read_measured_run(const std::filesystem::path& folder);

}  // namespace stagecraft
