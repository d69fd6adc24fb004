#pragma once

#include <map>
#include <optional>
#include <tuple>
#include "core/planner/block_cuts.h"
#include "core/planner/brief.h"
#include "core/simulate/resident.h"

namespace stagecraft {

/// A layout with its cuts and its recomputation, and rough figures that say whether it is worth simulating.
struct LayoutEstimate {
  Plan plan;              ///< without `stage_of`, which `completed` adds
  std::vector<int> cuts;  ///< as from `even_cuts`
  double seconds = 0;
  double peak_bytes = 0;
  // Per row of the schedule, and so per device of a pipeline.
  std::vector<int> blocks, recomputed;
  std::vector<double> bytes_per_block;  ///< that recomputing one more saves
};

/// Works from running sums over the nodes, so a layout takes microseconds whatever the model's size.
class LayoutEstimator {
 public:
  LayoutEstimator(const Profile& profile, const Brief& options, const Recipe& recipe);

  /// With cuts that even out time, or with `lean` memory. Nothing if the model has too few places to cut at.
  std::optional<LayoutEstimate> estimate(const Plan& layout, bool lean);
  /// The plan, with each row's recomputed blocks spread over its stages.
  Plan completed(const LayoutEstimate& estimate) const;

 private:
  /// Of one rank and micro-batch, before each position of the graph.
  struct Sums {
    std::vector<double> seconds, repeated_seconds, repeated_selectively;
    std::vector<double> block_saved, other_saved, products;  ///< bytes; the last is what selective recomputation keeps
    std::vector<MemoryBreakdown> resident;
    double scratch = 0, crossing = 0;  ///< the most of any node, and what a block hands to the next
  };
  /// The most micro-batches that each row has in flight, that wait for their weight gradients, and that each stage has.
  struct Flights {
    std::vector<int> row_of, held, deferred, by_stage;
  };

  const Sums& sums_for(const Plan& layout);
  const Flights& flights_for(const Plan& layout);
  int blocks_between(int first, int end) const;
  /// Fills in all but the cuts, and returns how much longer recomputation makes each stage.
  std::vector<double> assess(LayoutEstimate& estimate);
  double step_seconds(const LayoutEstimate& estimate, double busiest, double parameter_bytes);

  const Profile& profile_;
  const Brief& options_;
  const Recipe& recipe_;
  CutPositions positions_;
  std::vector<int> blocks_begun_;  ///< before each position
  std::map<std::tuple<int, int, bool>, Sums> sums_;
  std::map<std::tuple<std::string, int, int, int>, Flights> flights_;
};

}  // namespace stagecraft
