#pragma once

#include <string>

#include "core/base/diagnostic.h"
#include "core/plan/plan.h"
#include "core/planner/brief.h"
#include "core/settings/recipe.h"

namespace stagecraft {

/// Statistics from fewer samples are noisy enough to cost accuracy.
inline constexpr int kBatchNormSamples = 16;

/// Options with all that must be known before the search.
struct SettledOptions {
  Brief options;
  Diagnostic count_reason;  ///< a sentence, if a rule has set the micro-batch count
};

/// Sets the devices, and the micro-batch count if the model's result depends on it. No time in the profile has a say in
/// that count, and the profile needs no costs. Throws InputError if the options would split a batch whose samples meet.
SettledOptions settle(const Profile& profile, const PlanRequest& options, const Recipe& recipe);

}  // namespace stagecraft
