#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/settings/run_record.h"
#include "core/plan/plan.h"
#include "core/settings/recipe.h"

namespace stagecraft {

/// Enough to repeat a run. In the file, paths are relative to its folder; here they can be opened as they are.
struct Settings {
  std::string model;  ///< a zoo name or a path
  PlanRequest options;
  Recipe recipe;
  /// Read only from a run's own plan, and then not written again: it stays with that run.
  std::optional<RunRecord> run;

  /// The same job with nothing left open: the file that repeats this plan.
  Settings settled(const Plan& plan, const Dag& dag) const;
};

/// `path` is where the text is, or will be.
Settings parse_plan(std::string_view text, const std::filesystem::path& path);
std::string format_plan(const Settings& plan, const std::filesystem::path& path);

Settings read_plan(const std::filesystem::path& path);
void write_plan(const std::filesystem::path& path, const Settings& plan);

}  // namespace stagecraft
