#pragma once

#include <optional>
#include "core/plan/profile.h"
#include "core/settings/settings.h"

namespace stagecraft {

/// The graph of a model that is built in, without costs, and in a moment. It is only for show: its nodes may differ a
/// little from those that are planned. Nothing for any other model.
std::optional<Profile> sketch_of(const Settings& settings);

/// Weights, gradients, and what one sample keeps for its backward pass: no plan needs less, over all its devices.
double least_memory(const Dag& dag);
/// Whether this machine's memory is enough to measure the model.
bool fits_here(const Dag& dag);

}  // namespace stagecraft
