#pragma once

#include <vector>

#include "core/simulate/cost_model.h"
#include "core/simulate/resident.h"
#include "core/simulate/simulator.h"

namespace stagecraft {

/// Of one micro-batch in the whole model.
struct ActivationBytes {
  double saved = 0;
  double scratch = 0;  ///< the most of any node
  double tensor = 0;   ///< the median, as a guess at what crosses a cut
};
ActivationBytes activation_bytes(const Profile& profile, int samples);

/// What one micro-batch takes in one stage.
struct StageBytes {
  double inputs = 0;    ///< received, or taken from the batch
  double sent = 0;      ///< its outputs, and so the gradients that come back
  double saved = 0;     ///< from the forward to the backward pass
  double scratch = 0;   ///< the most of any node
  double backward = 0;  ///< the peak of a whole backward pass; the next of an input gradient
  double input_grad = 0;
  double deferred = 0;  ///< from the input to the weight gradient
  double weight_grad = 0;
  bool goes_back = false;
  double checkpoints = 0;  ///< what stays in place of `saved` if the stage recomputes
};

/// Adds what it takes on the profile's machine to get the batch and to exchange tensors. `samples` is as in Costs.
StageBytes on_device(StageBytes bytes, const Profile& profile, int samples, bool first, bool recompute);

/// Per stage.
std::vector<StageBytes> stage_bytes(const Profile& profile, const Plan& plan, CostModel& model, int samples);

/// Per device, the bytes of its tensors over the step.
std::vector<std::vector<MemoryPoint>> memory_over_time(const Profile& profile, const Plan& plan,
                                                       const std::vector<MemoryBreakdown>& resident, const Trace& trace,
                                                       CostModel& costs);

/// Per stage: the most micro-batches that one of its copies has between their forward and backward pass.
std::vector<int> micro_batches_in_flight(const Plan& plan, const Simulation& simulation);

}  // namespace stagecraft
