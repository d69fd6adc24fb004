#include "core/partition/search/load_bounds.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>

#include "core/base/indices.h"
#include "core/partition/search/lightest_set.h"

namespace stagecraft {
namespace {

constexpr int kWindows = 96;
constexpr int kHalvings = 12;
constexpr double kUnknown = -1;

/// Per node: its seconds and those of all nodes that `neighbours` leads to.
std::vector<double> reachable_seconds(const LoadGraph& graph, const std::vector<std::vector<int>>& neighbours,
                                      Budget& budget) {
  std::vector<double> seconds(graph.nodes());
  std::vector<int> seen_from(graph.nodes(), -1);
  std::vector<int> queue;
  for (int node = 0; node < graph.nodes() && !budget.spent(); ++node) {
    queue = {node};
    for (std::size_t next = 0; next < queue.size(); ++next) {
      seconds[node] += graph.problem.node_seconds[queue[next]];
      for (const int other : neighbours[queue[next]]) {
        if (std::exchange(seen_from[other], node) != node) queue.push_back(other);
      }
      budget.spend(count_of(neighbours[queue[next]]));
    }
  }
  return seconds;
}

/// Knows a cut only by its seconds, and sorts those into windows. A cut must hold a node if the rest of the graph is
/// too light for that node and its descendants, and must lack it if the cut is too light for it and its ancestors. So
/// two windows fix some nodes inside the stage between them and some outside, and parting those costs traffic.
class WindowedGraph {
 public:
  WindowedGraph(const LoadGraph& graph, Budget& budget)
      : graph_(graph),
        budget_(budget),
        sets_(graph, 0),
        above_(reachable_seconds(graph, graph.adjacency.predecessors, budget)),
        below_(reachable_seconds(graph, graph.adjacency.successors, budget)),
        traffic_(kLast + 1, std::vector<double>(kLast + 1, kUnknown)) {}

  /// Whether no partition keeps within the limit. False if in doubt.
  bool rules_out(double limit) {
    std::vector<double> reach(kLast + 1, kUnknown);  // per window: the most seconds that the stages so far can hold
    reach[0] = 0;
    for (int stage = 0; stage < graph_.stages(); ++stage) {
      const double room = limit * graph_.problem.speeds[stage];
      const double least = graph_.seconds - limit * graph_.speed_from[stage + 1];
      for (int to = kLast; to > 0; --to) {
        if (high(to) < least) break;
        for (int from = to; from >= 0 && high(from) + room >= low(to) && reach[to] < high(to); --from) {
          if (budget_.spent()) return false;
          budget_.spend(2);
          if (reach[from] == kUnknown || reach[from] + room < std::max(low(to), reach[to])) continue;
          const double end = reach[from] + room - traffic(from, to);
          if (end >= low(to)) reach[to] = std::max(reach[to], std::min(end, high(to)));
        }
      }
    }
    return reach[kLast] == kUnknown;
  }

 private:
  // The first window is for the empty cut alone, and the last for the full one.
  static constexpr int kLast = kWindows + 1;

  double mark(int index) const { return graph_.seconds * std::clamp(index, 0, kWindows) / kWindows; }
  double low(int window) const { return mark(window - 1) - graph_.seconds * kLoadTolerance; }
  double high(int window) const { return mark(window) + graph_.seconds * kLoadTolerance; }
  bool must_hold(int window, int node) const { return graph_.seconds - below_[node] < low(window); }
  bool must_lack(int window, int node) const { return above_[node] > high(window); }

  double traffic(int from, int to) {
    double& seconds = traffic_[from][to];
    if (seconds != kUnknown) return seconds;
    std::vector<int> inside;
    std::vector<int> outside;
    for (int node = 0; node < graph_.nodes(); ++node) {
      if (must_hold(to, node) && must_lack(to, node)) return seconds = std::numeric_limits<double>::infinity();
      if (must_hold(from, node) || must_lack(to, node)) {
        outside.push_back(node);
      } else if (must_hold(to, node) && must_lack(from, node)) {
        inside.push_back(node);
      }
    }
    return seconds = sets_.weigh(inside, outside, budget_);
  }

  const LoadGraph& graph_;
  Budget& budget_;
  LightestSet sets_;
  std::vector<double> above_;  ///< per node: the seconds of it and its ancestors
  std::vector<double> below_;  ///< per node: the seconds of it and its descendants
  std::vector<std::vector<double>> traffic_;
};

}  // namespace

double work_bound(const LoadGraph& graph) {
  return std::max(graph.seconds / graph.speed_from[0],
                  std::ranges::max(graph.problem.node_seconds) / std::ranges::max(graph.problem.speeds));
}

double node_bound(const LoadGraph& graph, double floor, Budget& budget) {
  const double speed = std::ranges::max(graph.problem.speeds);
  std::vector<std::pair<double, int>> alone;  // a node's load in a stage of its own, which its bound cannot exceed
  for (int node = 0; node < graph.nodes(); ++node) {
    double seconds = graph.problem.node_seconds[node];
    for (const int tensor : graph.tensors.inputs[node]) seconds += graph.problem.tensor_seconds[tensor];
    for (const int tensor : graph.tensors.outputs[node]) seconds += graph.problem.tensor_seconds[tensor];
    if (seconds / speed > floor) alone.emplace_back(seconds / speed, node);
  }
  if (alone.empty()) return floor;
  std::ranges::sort(alone, std::greater());
  LightestSet sets(graph, 1);
  for (const auto& [load, node] : alone) {
    if (load <= floor || budget.spent()) break;
    floor = std::max(floor, sets.weigh({node}, {}, budget) / speed);
  }
  return floor;
}

double traffic_bound(const LoadGraph& graph, double floor, double ceiling, Budget& budget) {
  WindowedGraph windows(graph, budget);
  for (int round = 0; round < kHalvings && !budget.spent(); ++round) {
    const double limit = (floor + ceiling) / 2;
    (windows.rules_out(limit) ? floor : ceiling) = limit;
  }
  return floor;
}

}  // namespace stagecraft
