#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/partition/antichain_dag.h"
#include "core/partition/search/skeleton.h"

namespace stagecraft {

/// A cut of a skeleton, and the most node seconds that the stages so far can hold if they end there.
struct Reach {
  int state = 0;
  double seconds = 0;
};

/// A set of reaches that answers: from which of them does one more stage get furthest, if it ends at this other cut?
/// A start's *lead* is its seconds less the traffic of that stage.
///
/// The set is halved again and again by whether a cut holds a node, nearest to the graph's end first. Only such late
/// nodes decide whether a cut lies within the target and which tensors skip the stage. Once they are fixed, the bound
/// on a range is exact, and a query goes straight down.
class ReachIndex {
 public:
  /// `starts` has at least one reach, and no state twice.
  ReachIndex(const Skeleton& skeleton, const AntichainDag& cuts, std::vector<Reach> starts, double traffic_factor,
             Budget& budget);

  double furthest() const { return ranges_.front().seconds; }
  /// The largest lead of a start within `target`, clamped to the range from `least` to `enough`.
  double lead(int target, double least, double enough, Budget& budget);

 private:
  /// The best that any start of a range offers.
  struct Range {
    double seconds = 0;
    double net_seconds = 0;  ///< less the seconds of its sent tensors
    int second_half = 0;     ///< the first is the next range; 0 for a single start
  };
  /// A tensor that the target sends.
  struct Sent {
    int producer;
    int first_reader;  ///< its readers within the target, as a span of `readers_`
    int end_reader;
    double seconds;
  };
  struct Query {
    int target;
    double best;
    double enough;
    Budget& budget;
  };

  int add_range(std::span<Reach> starts, int depth, Budget& budget);
  int latest_undecided(int range) const;
  double most_lead(int range, const Query& query) const;
  void descend(int range, double bound, Query& query);
  std::size_t row(int range) const { return std::size_t{1} * range * cuts_.words(); }

  const Skeleton& skeleton_;
  const AntichainDag& cuts_;
  double traffic_factor_;
  std::vector<int> heights_;  ///< per node: the edges of the longest path from it
  std::vector<Range> ranges_;
  std::vector<std::uint64_t> in_all_;  ///< per range: the nodes that all its cuts hold
  std::vector<std::uint64_t> in_any_;  ///< per range: the nodes that any of them holds
  std::vector<Sent> sent_;             ///< during a query
  std::vector<int> readers_;
  int last_best_ = 0;
};

}  // namespace stagecraft
