#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "core/api/measurement.h"
#include "core/base/indices.h"
#include "core/partition/boundaries.h"
#include "core/planner/planner.h"

namespace stagecraft {

/// A valid plan with its prediction. The window's undo swaps snapshots, so it never waits.
struct Snapshot {
  Settings request;  ///< what was asked for; the plan settles what it left open
  MeasurementPtr measurement;
  Plan plan;
  Simulation simulation;
  std::vector<bool> pinned;  ///< per boundary: whether the planner must leave it where it is
  Diagnostic why;            ///< if the planner chose it among others

  const Profile& profile() const { return measurement->profile; }
  const Dag& dag() const { return profile().dag; }
  /// Whether the profile knows the size of a micro-batch. If not, each costs the same whatever the batch.
  bool sized() const { return profile().costs.front().samples > 0; }
  /// Samples per second; without sizes, micro-batches per second.
  double throughput_of(const Plan& any, double step_seconds) const {
    return (sized() ? any.batch : any.micro_batches) / step_seconds;
  }
  double throughput() const { return throughput_of(plan, simulation.step_seconds); }
  int stage_count() const { return static_cast<int>(plan.stages.size()); }
  /// For the largest micro-batch.
  Costs costs() const { return costs_at(profile(), divide_up(plan.batch, plan.micro_batches)); }
  double peak_memory() const { return std::ranges::max(simulation.peak_memory_bytes); }
  double memory_limit() const { return stagecraft::memory_limit(profile().machine, plan); }
  bool fits() const { return peak_memory() <= memory_limit(); }
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

bool same_nodes(const Dag& a, const Dag& b);

/// Leaves nothing open: what is saved, and what is trained.
Settings plan_file_of(const Snapshot& snapshot);
/// What an edit starts from: the same, except that what was left to the planner, apart from the cuts, still is.
Settings request_of(const Snapshot& snapshot);

/// Throws InputError if the request cannot be met. A plan that only exceeds the memory is returned: it is for the
/// problems to say so. `progress` is told the share that is done.
Snapshot plan_request(const Settings& request, const MeasurementPtr& measurement, const std::stop_token& stop = {},
                      const std::function<void(double)>& progress = {});
Snapshot snapshot_of(Settings request, const MeasurementPtr& measurement, PlanResult result);

/// Per pinned boundary, the names of its antichain.
NameLists pin_names(const Dag& dag, const StageOf& stage_of, const std::vector<bool>& pinned);

}  // namespace stagecraft
