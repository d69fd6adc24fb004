#pragma once

#include <vector>

#include <optional>
#include "core/plan/plan.h"
#include "core/plan/profile.h"
#include "core/schedule/program.h"
#include "core/settings/recipe.h"
#include "core/simulate/trace.h"

namespace stagecraft {

/// From `seconds` on, a device holds `bytes`.
struct MemoryPoint {
  double seconds = 0;
  double bytes = 0;
};

/// What a device's peak is made of.
struct MemoryBreakdown {
  double weights = 0, gradients = 0, optimizer = 0, activations = 0;
  double other = 0;  ///< cast and packed copies of weights, and the room for gathered ones

  double total() const { return weights + gradients + optimizer + activations + other; }
  void add(const MemoryBreakdown& more, double times = 1);
};

/// Where the time of a step goes. The parts add up to the step.
struct Breakdown {
  double work = 0;       ///< the passes, if they were spread evenly over the devices
  double imbalance = 0;  ///< what the busiest device has on top of that
  double bubble = 0;     ///< it waits for other stages' passes
  double transfers = 0;  ///< on the critical path, as are the next two
  double reduction = 0;
  double update = 0;       ///< the optimizer's, and starting and ending the step
  double loading = 0;      ///< of data, as far as the step does not hide it
  double collectives = 0;  ///< within the passes: of tensor parallelism and sharded weights
};

/// The predicted course of one training step. Its trace has the first rank of each tensor-parallel group, and of many
/// alike copies of the pipeline only the first.
struct Simulation {
  Trace trace;
  double step_seconds = 0;
  double bubble_fraction = 0;                    ///< the idle share of all compute lanes over the step
  std::vector<double> peak_memory_bytes;         ///< per device
  std::vector<double> stage_loads;               ///< seconds per micro-batch, divided by the stage's replicas
  std::vector<double> lane_seconds;              ///< per lane of the trace: how long it is busy
  std::vector<int> critical_path;                ///< spans, each of which starts when the one before has ended
  std::vector<std::vector<MemoryPoint>> memory;  ///< per device, in time's order; empty for one that is like another
  Breakdown breakdown;
  std::vector<MemoryBreakdown> memory_breakdown;  ///< per device
  int traced_micro_batches = 0;  ///< in `trace` and `memory`: the plan's, unless `predict` shortened the step
};

/// The checked Program of a plan. Throws InputError if the plan is not valid or its schedule would deadlock.
Program program_of(const Profile& profile, const Plan& plan, const Recipe& recipe);

/// Times `program_of(profile, plan, recipe)`. Of the recipe, only clipping and the optimizer matter.
Simulation simulate(const Profile& profile, const Plan& plan, const Recipe& recipe = {});

/// The same, but a very long step is extended from two shorter ones. It then has no critical path.
/// Those have at least `passes` forward passes.
Simulation predict(const Profile& profile, const Plan& plan, const Recipe& recipe = {}, int passes = 1 << 16);

/// The share of the devices' peak that the model's own arithmetic takes, without recomputation (MFU). Nothing if the
/// peak is not known.
std::optional<double> flops_utilization(const Profile& profile, const Plan& plan, double step_seconds);
/// `known` if it traces the plan's whole step, else a simulation that does.
Simulation whole_step(Simulation known, const Profile& profile, const Plan& plan, const Recipe& recipe);

}  // namespace stagecraft
