#pragma once

#include <optional>
#include <vector>

#include "core/partition/cut_rules.h"
#include "core/plan/plan.h"
#include "core/settings/recipe.h"

namespace stagecraft {

/// How a stage uses its device.
struct StageUse {
  int in_flight = 1;  ///< micro-batches between their forward and backward pass
  int sharing = 1;    ///< stages on the device
};

struct LeanCuts {
  std::vector<int> stage_of;
  double peak_bytes = 0;  ///< exact for whole backward passes on devices of their own, else rough
};

/// The cuts in the graph's own order that need the least memory on the fullest device, whatever their time. Nothing if
/// all need `bound` or more. The rules must have no pins.
std::optional<LeanCuts> lean_cuts(const Profile& profile, const Plan& layout, const Recipe& recipe,
                                  const CutRules& rules, const std::vector<StageUse>& uses, double bound);

}  // namespace stagecraft
