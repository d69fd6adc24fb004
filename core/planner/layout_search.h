#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include "core/planner/brief.h"
#include "core/planner/planner.h"

namespace stagecraft {

/// Whether it is a model of repeated blocks with a billion parameters or more, for GPUs.
bool is_large(const Profile& profile);

/// Chooses the tensor degree, stages, replicas, sharding, recomputation, schedule and micro-batch size together, and
/// cuts in the graph's own order. If no plan fits, it gives the leanest. Nothing if the options rule out all of its
/// layouts.
std::optional<PlanResult> search_layouts(const Profile& profile, const Brief& options, const Recipe& recipe,
                                         const std::stop_token& stop, const std::function<void(double)>& progress);

}  // namespace stagecraft
