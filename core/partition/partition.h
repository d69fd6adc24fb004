#pragma once

#include <stop_token>
#include <vector>

#include "core/model/dag.h"

namespace stagecraft {

/// A stage fits if the bytes of its nodes, and `held` times their saved bytes, are within its capacity.
struct StageMemory {
  double capacity = 0;
  double held = 1;  ///< micro-batches at a time

  bool operator==(const StageMemory&) const = default;
};

/// A stage's load is the seconds of its nodes, plus the seconds of each tensor that enters it and of each that leaves
/// it, all divided by its speed. A tensor that skips a stage costs that stage nothing.
struct PartitionProblem {
  std::vector<double> node_seconds;    ///< per node: forward and backward
  std::vector<double> tensor_seconds;  ///< per tensor: there and back
  std::vector<double> speeds;          ///< per stage, such as its replica count; the size is the number of stages
  bool allow_fewer = false;            ///< whether a prefix of the stages may hold everything
  /// Scales the work spent before settling for an unproven result. Work is counted, not timed, so results repeat.
  double effort = 1;
  /// Per stage, 1 or more; empty if all are 1. Its tensors count so many times, since a fast device has no faster link.
  std::vector<double> traffic_factors;
  std::vector<StageMemory> memory;  ///< per stage; empty for no limits
  std::vector<double> node_bytes;   ///< per node, if there are limits; the next likewise
  std::vector<double> saved_bytes;
};

struct Partition {
  std::vector<int> stage_of;  ///< per node; no stage is empty and no edge runs backwards
  double bottleneck_seconds = 0;
  double lower_bound_seconds = 0;  ///< no partition has a smaller bottleneck
  bool optimal = false;
  bool fits = true;  ///< false if none was found within the memory limits
};

std::vector<double> stage_loads(const Dag& dag, const PartitionProblem& problem, const std::vector<int>& stage_of);

/// Minimises the largest load. Needs at least as many nodes as stages, unless fewer are allowed.
/// When stopped, it returns the best partition found so far.
Partition partition(const Dag& dag, const PartitionProblem& problem, const std::stop_token& stop = {});

}  // namespace stagecraft
