#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/formats/run_record.h"
#include "core/plan/plan.h"
#include "core/plan/recipe.h"

namespace stagecraft {

/// Enough to repeat a run. In the file, paths are relative to its folder; here they can be opened as they are.
struct PlanFile {
  std::string model;  ///< a zoo name or a path
  PlanOptions options;
  Recipe recipe;
  /// Read only from a run's own plan, and then not written again: it stays with that run.
  std::optional<RunRecord> run;

  /// The same job with nothing left open: the file that repeats this plan.
  PlanFile settled(const Plan& plan, const Dag& dag) const;
};

/// `path` is where the text is, or will be.
PlanFile parse_plan(std::string_view text, const std::filesystem::path& path);
std::string format_plan(const PlanFile& plan, const std::filesystem::path& path);

PlanFile read_plan(const std::filesystem::path& path);
void write_plan(const std::filesystem::path& path, const PlanFile& plan);

}  // namespace stagecraft
