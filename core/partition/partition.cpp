#include "core/partition/partition.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <utility>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/partition/antichain_dag.h"
#include "core/partition/search/condense.h"
#include "core/partition/search/cut_search.h"
#include "core/partition/search/load_bounds.h"
#include "core/partition/search/local_search.h"
#include "core/partition/search/order_split.h"
#include "core/partition/search/skeleton_bound.h"
#include "core/partition/search/stage_beam.h"

namespace stagecraft {
namespace {

// Budgets at an effort of 1. The exact search has the most, since it makes the later ones needless.
constexpr double kOrderSteps = 2e8;
constexpr double kNodeBoundSteps = 2e7;
constexpr double kTrafficBoundSteps = 1e8;
constexpr double kExactSteps = 6e8;
constexpr double kLocalSteps = 3e8;
constexpr double kBeamSteps = 1.3e8;
constexpr double kMaxCuts = 1.5e6;
constexpr double kMaxCutsEffort = 4;  // more cuts would take too much memory

struct SkeletonSize {
  double cuts;
  double steps;
};
/// The coarse one is for graphs on which the fine one cannot finish a single pass.
constexpr std::array kSkeletonSizes{SkeletonSize{7.5e4, 7e7}, SkeletonSize{6e5, 4e8}};

// The beam and the skeleton give nothing for a small budget, and little for a narrow gap.
constexpr double kThoroughEffort = 0.25;
constexpr double kNarrowGap = 0.01;

constexpr double kNodesAtHalfPace = 15'000;  // steps slow down as the graph outgrows the caches

constexpr int kBeam = 48;
constexpr int kBeamTimesNodes = 100'000;  // small graphs can afford a wider one, up to every position

/// Holds the best partition and the best lower bound, which each method tries to bring together.
class Partitioner {
 public:
  Partitioner(const LoadGraph& graph, const std::stop_token& stop)
      : graph_(graph), stop_(stop), floor_(work_bound(graph)) {}

  Partition run() {
    split_given_order();
    if (!settled()) {
      Budget budget = budget_of(kNodeBoundSteps);
      floor_ = node_bound(graph_, floor_, budget);
    }
    if (!settled()) search_exactly();
    if (!settled()) {
      Budget budget = budget_of(kLocalSteps);
      offer(search_locally(graph_, best_, floor_, budget));
    }
    if (!settled()) {
      Budget budget = budget_of(kTrafficBoundSteps);
      floor_ = traffic_bound(graph_, floor_, ceiling_, budget);
    }
    for (const auto& [cuts, steps] : kSkeletonSizes) {
      Budget budget = budget_of(steps);
      if (worth_narrowing()) floor_ = skeleton_bound(graph_, floor_, ceiling_, cuts_of(cuts), budget);
    }
    if (worth_narrowing()) {
      Budget budget = budget_of(kBeamSteps);
      offer(search_by_beam(graph_, floor_, ceiling_, budget));
    }
    balance();
    if (ceiling_ < graph_.overflow) return {best_, ceiling_, proven() ? ceiling_ : floor_, proven()};
    // If nothing can fit, no bottleneck is too large to be a lower bound.
    const double load = std::ranges::max(stage_loads(graph_.dag, graph_.problem, best_));
    return {.stage_of = best_,
            .bottleneck_seconds = load,
            .lower_bound_seconds = proven() ? std::numeric_limits<double>::infinity() : floor_,
            .fits = false};
  }

 private:
  bool proven() const { return floor_ >= ceiling_ * (1 - 4 * kLoadTolerance); }
  bool settled() const { return proven() || stop_.stop_requested(); }

  /// Neither the skeleton nor the beam knows of memory.
  bool worth_narrowing() const {
    return !settled() && graph_.problem.effort >= kThoroughEffort && graph_.problem.memory.empty() &&
           floor_ < ceiling_ * (1 - kNarrowGap);
  }

  std::int64_t cuts_of(double cuts) const {
    return static_cast<std::int64_t>(cuts * std::min(graph_.problem.effort, kMaxCutsEffort));
  }

  Budget budget_of(double steps) const {
    return {steps * graph_.problem.effort / (1 + graph_.nodes() / kNodesAtHalfPace), stop_};
  }

  void adopt(Assignment stage_of) {
    best_ = std::move(stage_of);
    ceiling_ = graph_.bottleneck(best_);
  }

  void offer(const std::optional<Assignment>& stage_of) {
    if (stage_of && graph_.bottleneck(*stage_of) < ceiling_) adopt(*stage_of);
  }

  OrderSplitter splitter_of(std::vector<int> order) const {
    return {graph_, std::move(order), std::max(kBeam, kBeamTimesNodes / graph_.nodes())};
  }

  /// The graph's own order, with the nodes of earlier stages first.
  std::vector<int> order_by(const Assignment& stage_of) const {
    std::vector<int> order(graph_.nodes());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int node) { return stage_of[node]; });
    return order;
  }

  /// Cheap, and the least that an answer should be, so a low effort does not cut it short.
  void split_given_order() {
    const Assignment one_stage(graph_.nodes());
    const OrderSplitter splitter = splitter_of(order_by(one_stage));
    adopt(splitter.even());
    if (graph_.problem.allow_fewer) offer(one_stage);
    Budget budget(kOrderSteps, stop_);
    offer(splitter.tightest(floor_, ceiling_, budget));
  }

  /// The condensed graph has far fewer cuts, but its stages may be empty and its merged nodes take no memory. So it
  /// gives a lower bound, which is met unless every stage must be used or memory is short.
  void search_exactly() {
    Budget budget = budget_of(kExactSteps);
    const Condensed condensed = condense(graph_);
    if (condensed.dag.nodes.size() < graph_.dag.nodes.size()) {
      if (const auto groups = search(LoadGraph(condensed.dag, condensed.problem), true, budget)) {
        Assignment stage_of;
        for (const int group : condensed.group_of) stage_of.push_back((*groups)[group]);
        offer_without_gaps(stage_of);
      }
    }
    if (!settled() && !budget.spent()) offer(search(graph_, false, budget));
  }

  std::optional<Assignment> search(const LoadGraph& graph, bool empty_stages, Budget& budget) {
    const auto cuts = AntichainDag::build(graph.dag, cuts_of(kMaxCuts));
    if (!cuts) return std::nullopt;
    SearchResult result = search_cuts(graph, *cuts, floor_, ceiling_, empty_stages, budget);
    floor_ = result.lower_bound;
    return std::move(result.stage_of);
  }

  /// Closes up the empty stages. If that leaves too few, the order of the nodes is still worth splitting.
  void offer_without_gaps(Assignment stage_of) {
    std::vector<int> used = stage_of;
    sort_unique(used);
    for (int& stage : stage_of) stage = static_cast<int>(std::ranges::lower_bound(used, stage) - used.begin());
    if (graph_.problem.allow_fewer || count_of(used) == graph_.stages()) offer(stage_of);
    Budget budget = budget_of(kOrderSteps);
    offer(splitter_of(order_by(stage_of)).tightest(floor_, ceiling_, budget));
  }

  void balance() {
    Budget budget(kOrderSteps, stop_);
    const auto even = splitter_of(order_by(best_)).balanced(ceiling_ * (1 + kLoadTolerance), budget);
    if (even) adopt(*even);
  }

  const LoadGraph& graph_;
  const std::stop_token& stop_;
  Assignment best_;
  double floor_;
  double ceiling_ = 0;  ///< the bottleneck of `best_`
};

}  // namespace

std::vector<double> stage_loads(const Dag& dag, const PartitionProblem& problem, const std::vector<int>& stage_of) {
  std::vector<double> loads(problem.speeds.size());
  for (int node = 0; node < count_of(stage_of); ++node) loads[stage_of[node]] += problem.node_seconds[node];
  std::vector<int> last_paid(loads.size(), -1);
  for (int index = 0; index < count_of(dag.tensors); ++index) {
    const int home = stage_of[dag.tensors[index].producer];
    for (const int reader : dag.tensors[index].readers) {
      if (stage_of[reader] == home) continue;
      for (const int stage : {home, stage_of[reader]}) {
        const double factor = problem.traffic_factors.empty() ? 1 : problem.traffic_factors[stage];
        if (std::exchange(last_paid[stage], index) != index) loads[stage] += factor * problem.tensor_seconds[index];
      }
    }
  }
  for (int stage = 0; stage < count_of(loads); ++stage) loads[stage] /= problem.speeds[stage];
  return loads;
}

Partition partition(const Dag& dag, const PartitionProblem& problem, const std::stop_token& stop) {
  const LoadGraph graph(dag, problem);
  if (graph.stages() < 1 || graph.nodes() < (problem.allow_fewer ? 1 : graph.stages())) {
    reject("cannot make {} stages of {} nodes; each stage needs a node, so ask for 1 to {} stages", graph.stages(),
           graph.nodes(), graph.nodes());
  }
  return Partitioner(graph, stop).run();
}

}  // namespace stagecraft
