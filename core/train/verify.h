#pragma once

#include <vector>

#include "core/train/agreement.h"
#include "core/train/setup.h"

namespace stagecraft {

/// Trains under the plan, then with the same micro-batches on one device in one stage, and compares the results stage
/// by stage. All processes call this together, and the root gets the answer.
std::vector<StageDifference> verify(const Setup& setup, const Plan& plan, std::int64_t steps);

}  // namespace stagecraft
