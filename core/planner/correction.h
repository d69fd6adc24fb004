#pragma once

#include <stop_token>
#include <vector>

#include "core/plan/plan_file.h"
#include "core/planner/planner.h"

namespace stagecraft {

/// What a stage's passes take in one step, over all micro-batches and replicas.
struct PassSeconds {
  double forward = 0;
  double backward = 0;  ///< of passes that give both gradients
  double input_grad = 0;
  double weight_grad = 0;

  double all_backward() const { return backward + input_grad + weight_grad; }
  double total() const { return forward + all_backward(); }
};

/// Per stage. Of a trace with several steps, the median over the latest ones after warm-up.
/// The collectives within a pass are a part of it. The sums are for one rank and `micro_batches`,
/// whatever ranks and replicas the trace has.
std::vector<PassSeconds> pass_seconds(const Trace& trace, int stages, int micro_batches);

/// Of those same steps, the one of median length, moved to start at 0.
Trace typical_step(const Trace& trace);

/// The profile with each stage's costs scaled, pass by pass, so that the plan's passes take what was measured. A trace
/// cannot tell the nodes of a stage apart, so they keep their proportions.
Profile corrected_profile(Profile profile, const Plan& plan, const Recipe& recipe, const Trace& measured);

struct Replanning {
  Profile profile;         ///< corrected
  double current_seconds;  ///< the step of the run's plan under these costs
  PlanResult best;
  Settings file;  ///< of the best plan

  double gain() const { return 1 - best.simulation.step_seconds / current_seconds; }
};

/// The best plan for the same devices under corrected costs. It keeps the batch, the micro-batch count and the
/// precision, so it trains the same weights.
Replanning replan(const Settings& file, const Profile& profile, const Trace& measured,
                  const std::stop_token& stop = {});

}  // namespace stagecraft
