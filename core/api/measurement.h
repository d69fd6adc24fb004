#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>

#include "core/plan/profile.h"
#include "core/settings/table.h"

namespace stagecraft {

/// A profile, and what it holds for.
struct Measurement {
  Profile profile;
  /// Settings with other conditions need another measurement. Null for a profile that was given: it is all there is.
  SettingValue conditions;
  std::vector<Diagnostic> warnings;
  bool from_file = false;
  /// Of a given profile that a machine was applied to: that machine with the precision, and the profile as it was.
  std::pair<std::string, Precision> applied;
  std::shared_ptr<const Measurement> base;
};

using MeasurementPtr = std::shared_ptr<const Measurement>;

/// The values of the settings that change the graph or its costs.
SettingValue conditions_of(const Settings& settings);

/// Profiles a model, which needs LibTorch.
using Profiler = std::function<Measurement(const Settings&)>;

/// The costs for these settings: `known`, which may be null, if it holds for them; else from the profile's file that
/// they name, or from the profiler.
MeasurementPtr measurement_for(const Settings& settings, MeasurementPtr known, const Profiler& profiler);

/// A Profiler's work, by `stagecraft profile` in a child process. `scratch` is a folder of this call's own.
Measurement profile_in_child(const Settings& settings, const std::string& program, const std::filesystem::path& scratch,
                             const std::function<void(double)>& progress, const std::stop_token& stop);

}  // namespace stagecraft
