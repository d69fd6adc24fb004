#pragma once

#include "core/estimate/kernel_times.h"
#include "core/plan/profile.h"
#include "core/settings/recipe.h"
#include "core/settings/request.h"

namespace stagecraft {

/// What an estimate assumes of the trainer.
struct Conditions {
  Precision precision = Precision::fp32;
  Framework framework = Framework::stagecraft;
  std::optional<bool> channels_last;

  bool is_channels_last() const { return channels_last.value_or(framework == Framework::stagecraft); }
};

/// That of the model's matrix products.
Arithmetic arithmetic_of(const Dag& dag, Precision precision);

/// For each of the micro-batch sizes: the GPU's time for each node, and the host's for launching it.
std::vector<Costs> estimated_costs(const Dag& dag, const DataSheet& device, const Conditions& conditions,
                                   const Constants& constants, const std::vector<int>& sizes);

/// The host launches ahead of the GPU, so a pass takes about as long as the slower of the two. This spreads what the
/// GPU waits over the nodes.
void add_launch_waits(const Dag& dag, Costs& costs);

}  // namespace stagecraft
