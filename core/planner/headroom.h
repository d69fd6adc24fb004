#pragma once

#include <optional>
#include <stop_token>
#include "core/plan/plan.h"

namespace stagecraft {

/// The largest batch with which the plan fits its memory limit, in as many micro-batches of one size; 0 if none does.
/// Nothing without a limit, if the size of a micro-batch is unknown or fixed, and when stopped.
std::optional<int> largest_batch(const Profile& profile, Plan plan, const Recipe& recipe,
                                 const std::stop_token& stop = {});

}  // namespace stagecraft
