#include "core/partition/search/skeleton_bound.h"

#include <algorithm>
#include <utility>

#include "core/base/indices.h"
#include "core/partition/cut_walk.h"
#include "core/partition/search/reach_index.h"

namespace stagecraft {
namespace {

constexpr double kSkeletonPrecision = 1e-3;  // as a share of the first ceiling
constexpr int kStepsPerListedCut = 30;

/// The node seconds of the smallest and the largest cut of the graph that a cut of its skeleton stands for.
struct SecondsRange {
  double least = 0;
  double most = 0;
};

/// Per state of the skeleton's antichain DAG, which has the order of `walk_cuts`. Incomplete if the budget runs out.
/// The smallest cut holds only the dropped links that lead to its nodes, and the largest all that hang on them.
std::vector<SecondsRange> seconds_ranges(const LoadGraph& graph, const Skeleton& skeleton, Budget& budget) {
  const std::vector<double>& seconds = graph.problem.node_seconds;
  std::vector<double> anchored(skeleton.original.size());
  for (int node = 0; node < graph.nodes(); ++node) anchored[skeleton.anchor_of[node]] += seconds[node];

  std::vector<int> followers(graph.nodes());  // per dropped link: its successors in the smallest cut
  // Returns the seconds of the nodes that join or leave the smallest cut with this one.
  const auto follow = [&](int node, int change) {
    double moved = seconds[node];
    for (int link : graph.adjacency.predecessors[node]) {
      for (; skeleton.drops(link); link = graph.adjacency.predecessors[link].front()) {
        budget.spend(1);
        followers[link] += change;
        if (followers[link] != std::max(change, 0)) break;
        moved += seconds[link];
      }
    }
    return moved;
  };
  std::vector<SecondsRange> ranges(1);
  std::vector<SecondsRange> path(1);
  const auto add = [&](int node) {
    path.push_back({path.back().least + follow(skeleton.original[node], 1), path.back().most + anchored[node]});
    ranges.push_back(path.back());
    budget.spend(kStepsPerListedCut);
    return !budget.spent();
  };
  const auto remove = [&](int node) {
    follow(skeleton.original[node], -1);
    path.pop_back();
  };
  walk_cuts(adjacency_of(skeleton.dag), add, remove);
  return ranges;
}

/// Take any partition within the limit, and let its first k stages hold w(k) node seconds and the skeleton's cut C(k).
/// Then after k stages C(k) is among the reaches, with at least w(k) seconds. That is so for k = 0, and carries on:
///
/// - C(k) lies within C(k + 1), and the stage has no less traffic than the skeleton has between the two. So w(k + 1)
///   is at most the lead of C(k) plus the stage's room.
/// - w(k + 1) is within the range of C(k + 1). The later stages have room for the other nodes and for each tensor
///   that C(k + 1) sends, which enters one of them. So neither the cap on a reach nor the test for one loses it.
///
/// A stage that is left unused lies between two full cuts. So if no reach is left, there is no such partition.
bool is_out_of_reach(const LoadGraph& graph, const Skeleton& skeleton, const AntichainDag& cuts,
                     const std::vector<SecondsRange>& ranges, double limit, Budget& budget) {
  std::vector<Reach> reaches(1);
  for (int stage = 0; stage < graph.stages() && !reaches.empty(); ++stage) {
    const double rounding = (graph.seconds + limit * graph.speed_from[0]) * kLoadTolerance;
    const double room = limit * graph.problem.speeds[stage];
    const double due = graph.seconds - limit * graph.speed_from[stage + 1];
    ReachIndex index(skeleton, cuts, std::exchange(reaches, {}), graph.traffic_factor(stage), budget);
    budget.spend(cuts.states() / 2);
    for (int state = 0; state < cuts.states(); ++state) {
      const double most = ranges[state].most - room;
      if (ranges[state].most < due - rounding || ranges[state].least - rounding - room > index.furthest()) continue;
      const double least = std::max(due + sent_seconds(skeleton, cuts, state), ranges[state].least) - rounding - room;
      if (least > std::min(most, index.furthest())) continue;
      if (budget.spent()) return false;
      const double lead = index.lead(state, least, most, budget);
      if (lead > least) reaches.push_back({state, lead + room});
    }
  }
  return reaches.empty();
}

}  // namespace

double skeleton_bound(const LoadGraph& graph, double floor, double ceiling, std::int64_t max_cuts, Budget& budget) {
  const auto skeleton = skeleton_of(graph, max_cuts, budget);
  if (!skeleton) return floor;
  const std::vector<SecondsRange> ranges = seconds_ranges(graph, *skeleton, budget);
  if (budget.spent()) return floor;
  const auto cuts = AntichainDag::build(skeleton->dag, max_cuts);
  const double precision = ceiling * kSkeletonPrecision;
  // An unfinished pass shows nothing, so none starts with less left than the last one took.
  for (double steps = 0; cuts && ceiling - floor > precision && !budget.spent() && budget.left() > steps;) {
    const double left = budget.left();
    const double limit = (floor + ceiling) / 2;
    (is_out_of_reach(graph, *skeleton, *cuts, ranges, limit, budget) ? floor : ceiling) = limit;
    steps = left - budget.left();
  }
  return floor;
}

}  // namespace stagecraft
