#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/partition/antichain_dag.h"
#include "core/partition/search/load_graph.h"

namespace stagecraft {

/// The antichain DAG with the costs of its states.
struct CostedCuts {
  CostedCuts(const LoadGraph& graph, const AntichainDag& cuts);

  const LoadGraph& graph;
  const AntichainDag& cuts;
  std::vector<double> seconds;        ///< per state: of its nodes
  std::vector<double> sent_seconds;   ///< per state: of the tensors that it sends
  std::vector<Footprint> footprints;  ///< per state; empty without memory limits
};

/// Whether stages are laid from the empty cut towards the full one, or the other way.
enum class Direction { kForward, kBackward };

/// A set of cuts that answers: does a light enough stage lead from one of them to this other cut?
///
/// Neighbours in the antichain DAG's order differ in few nodes. So a binary tree over that order can bound the load
/// for a whole range from what its cuts have in common, and a query looks at few of them.
class CutIndex {
 public:
  /// `states` is ascending and not empty, and `stage` starts at one of them. With `empty_stages`, a cut leads to
  /// itself.
  CutIndex(const CostedCuts& costs, const std::vector<int>& states, Direction direction, bool empty_stages,
           int stage = 0);

  /// The position in `states` of a cut from which a stage of at most `room` seconds leads to `target`.
  std::optional<int> find(int target, double room, Budget& budget);
  /// The node seconds that lie behind the state, and the most that lie behind any of the set.
  double progress(int state) const;
  double furthest() const { return ranges_[1].progress; }

 private:
  /// The best that any cut of a range offers.
  struct Range {
    double progress = 0;
    double net_progress = 0;  ///< less the seconds of its sent tensors
    Footprint behind;
  };
  struct Query {
    int target;
    double room;
    Budget& budget;
  };

  Footprint footprint_behind(int state) const;
  void summarise(int range, int begin, int end);
  double least_load(int range, const Query& query) const;
  bool admits(int range, const Query& query) const;
  bool leads(int state, const Query& query) const;
  std::optional<int> descend(int range, int begin, int end, const Query& query) const;
  std::size_t row(int range) const { return std::size_t{1} * range * costs_.cuts.words(); }

  const CostedCuts& costs_;
  const std::vector<int>& states_;
  double traffic_factor_;
  StageMemory memory_;
  bool forward_;
  bool empty_stages_;
  std::vector<Range> ranges_;           ///< range 1 is everything; r is halved into 2r and 2r + 1
  std::vector<std::uint64_t> behind_;   ///< per range: the nodes that lie behind all its cuts
  std::vector<std::uint64_t> senders_;  ///< per range: the union of its augmented antichains
  int last_found_ = 0;
};

}  // namespace stagecraft
