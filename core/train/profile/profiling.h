#pragma once

#include <functional>

#include "core/data/dataset.h"
#include "core/device/backend.h"
#include "core/engine/model.h"
#include "core/plan/plan.h"

namespace stagecraft {

/// The model's graph, with nothing measured.
Profile blank_profile(const Model& model);

/// Whether a profile serves one run, or also plans with other micro-batch counts.
enum class Sizes { needed, range };
/// What becomes of earlier measurements of the model.
enum class Cached { used, dropped };

/// The model's costs on these devices: at the size and streams of the plan that the options lead to, and at a few other
/// sizes if the planner must compare them. What was measured before comes from the cache, and `progress` is never
/// called if all was. Loading is timed if there is `data`. All processes call this together, and get the root's.
Profile profile_model(const Model& model, const Backend& backend, const PlanRequest& options,
                      const std::function<void(double)>& progress = {}, const Recipe& recipe = {},
                      const Dataset* data = nullptr, Sizes sizes = Sizes::needed, Cached cached = Cached::used);

}  // namespace stagecraft
