#pragma once

#include <cstdint>
#include <limits>
#include <stop_token>
#include <vector>

#include "core/model/dag.h"
#include "core/partition/node_tensors.h"
#include "core/partition/partition.h"

namespace stagecraft {

/// Loads that differ by less than this share count as equal: their sums were rounded in different orders.
inline constexpr double kLoadTolerance = 1e-9;

/// The stage of each node.
using Assignment = std::vector<int>;

/// The memory of some nodes.
struct Footprint {
  double bytes = 0;
  double saved_bytes = 0;

  Footprint operator+(const Footprint& other) const { return {bytes + other.bytes, saved_bytes + other.saved_bytes}; }
  Footprint operator-(const Footprint& other) const { return {bytes - other.bytes, saved_bytes - other.saved_bytes}; }
  bool fits(const StageMemory& memory) const {
    return bytes + memory.held * saved_bytes <= memory.capacity * (1 + kLoadTolerance);
  }
};

/// A partition problem and its graph, indexed for the partitioner's searches.
struct LoadGraph {
  LoadGraph(const Dag& dag, const PartitionProblem& problem);

  int nodes() const { return static_cast<int>(problem.node_seconds.size()); }
  int stages() const { return static_cast<int>(problem.speeds.size()); }
  /// The largest load, or `overflow` if a stage does not fit.
  double bottleneck(const Assignment& stage_of) const;
  double traffic_factor(int stage) const {
    return problem.traffic_factors.empty() ? 1 : problem.traffic_factors[stage];
  }
  Footprint footprint(int node) const {
    return problem.memory.empty() ? Footprint{} : Footprint{problem.node_bytes[node], problem.saved_bytes[node]};
  }
  StageMemory memory(int stage) const {
    return problem.memory.empty() ? StageMemory{std::numeric_limits<double>::infinity()} : problem.memory[stage];
  }
  /// Whether the two stages can hold the same nodes under any limit.
  bool alike(int a, int b) const {
    return problem.speeds[a] == problem.speeds[b] && traffic_factor(a) == traffic_factor(b) && memory(a) == memory(b);
  }

  const Dag& dag;
  const PartitionProblem& problem;
  Adjacency adjacency;
  NodeTensors tensors;
  double seconds = 0;              ///< of all nodes
  double overflow = 0;             ///< more than any load
  std::vector<double> speed_from;  ///< per stage, and one past the last: its speed plus those of later stages
};

/// Work that a search may still do, in steps of a few instructions.
class Budget {
 public:
  Budget(double steps, std::stop_token stop) : steps_(steps), stop_(std::move(stop)) {}

  void spend(std::int64_t steps) { steps_ -= static_cast<double>(steps); }
  bool spent() const { return steps_ <= 0 || stop_.stop_requested(); }
  double left() const { return steps_; }

 private:
  double steps_;
  std::stop_token stop_;
};

}  // namespace stagecraft
