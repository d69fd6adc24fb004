#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>

#include "core/base/activity.h"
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
  /// Of a given profile that a machine was applied to: the settings that were applied, and the profile as it was.
  using Applied = std::tuple<std::string, Precision, Framework, std::optional<bool>, std::string>;
  Applied applied;
  std::shared_ptr<const Measurement> base;
  std::string target;  ///< that it was measured on; empty for this machine

  /// Whether what was opened is itself a profile.
  bool is_from_file() const { return base ? base->from_file : from_file; }
};

using MeasurementPtr = std::shared_ptr<const Measurement>;

/// The values of the settings that change the graph or its costs.
SettingValue conditions_of(const Settings& settings);

/// Profiles a model, which needs LibTorch.
using Profiler = std::function<Measurement(const Settings&)>;

/// The costs for these settings: `known`, which may be null, if it holds for them; else from the profile's file that
/// they name, or from the profiler.
MeasurementPtr measurement_for(const Settings& settings, MeasurementPtr known, const Profiler& profiler);

/// Whether the costs for these settings come from timing the model, and not from a data sheet.
bool is_measured(const Settings& settings);

struct ChildProfiling {
  std::string program;            ///< `stagecraft`
  std::filesystem::path scratch;  ///< a folder of this call's own
  std::string target;             ///< empty for this machine
  bool again = false;             ///< whether what was measured before is dropped
};

/// A Profiler's work, by `stagecraft profile` in a child process.
Measurement profile_in_child(const Settings& settings, const ChildProfiling& how, const Activity& activity,
                             const std::stop_token& stop);

}  // namespace stagecraft
