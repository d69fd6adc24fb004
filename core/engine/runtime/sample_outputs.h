#pragma once

#include <vector>
#include "core/engine/engine.h"
#include "core/engine/ops/loss.h"

namespace stagecraft {

class Cluster;

/// Appends the kept predictions of all processes, in the order of their samples. All processes call this together.
void gather_outputs(const std::vector<LossTerms>& own, Cluster& cluster, std::vector<SampleOutput>& outputs);

}  // namespace stagecraft
