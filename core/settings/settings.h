#pragma once

#include <optional>
#include <string>

#include "core/settings/recipe.h"
#include "core/settings/request.h"
#include "core/settings/run_record.h"

namespace stagecraft {

/// Everything that a user can set: the content of a plan file, and enough to repeat a run.
struct Settings {
  std::string model;  ///< a zoo name or a path
  PlanRequest options;
  Recipe recipe;
  /// Read only from a run's own plan, and then not written again: it stays with that run.
  std::optional<RunRecord> run;
};

}  // namespace stagecraft
