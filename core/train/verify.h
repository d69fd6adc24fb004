#pragma once

#include <vector>

#include "core/train/agreement.h"
#include "core/train/setup.h"

namespace stagecraft {

/// What a plan is verified against, with the same micro-batches: one stage on one device, or another plan if one device
/// cannot hold the model. Throws InputError if no other fits either.
Plan reference_plan(const Setup& setup, const Plan& plan);

/// Trains under both plans, and compares the results stage by stage. All processes call this together, and the root
/// gets the answer. It keeps the results on the disk meanwhile.
std::vector<StageDifference> verify(const Setup& setup, const Plan& plan, const Plan& reference, std::int64_t steps);

}  // namespace stagecraft
