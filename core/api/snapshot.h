#pragma once

#include <QStringList>
#include <memory>

#include "core/base/indices.h"
#include "core/plan/plan_file.h"
#include "core/simulate/simulator.h"

namespace stagecraft::gui {

/// A profile, and what it holds for.
struct Measurement {
  Profile profile;
  /// A request under other conditions needs another measurement. Empty for a profile that was given: it is all there
  /// is.
  QStringList conditions;
  QStringList warnings;
  bool from_file = false;
  /// Of a given profile that a machine was applied to: that machine with the precision, and the profile as it was.
  std::pair<std::string, Precision> applied;
  std::shared_ptr<const Measurement> base;
};

using MeasurementPtr = std::shared_ptr<const Measurement>;

/// One state of the document: a valid plan with its prediction. Undo swaps snapshots, so it never waits.
struct Snapshot {
  Settings request;  ///< what was asked for; the plan settles what it left open
  MeasurementPtr measurement;
  Plan plan;
  Simulation simulation;
  std::vector<bool> pinned;  ///< per boundary: whether the planner must leave it where it is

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

}  // namespace stagecraft::gui
