#include "core/partition/search/local_search.h"

#include <algorithm>
#include <functional>

#include "core/partition/search/order_split.h"
#include "core/partition/search/stage_moves.h"

namespace stagecraft {
namespace {

constexpr int kLocalBeam = 48;
constexpr int kOrderStepsPerNode = 100;
constexpr int kMovesPerNode = 30;
constexpr int kPatience = 6;  // rounds without a gain that end a descent
constexpr double kMostHeat = 0.3;

/// Annealing changes the shape of cuts, and splitting an order moves them far. A descent takes turns at both.
class LocalSearch {
 public:
  LocalSearch(const LoadGraph& graph, double floor, Budget& budget) : graph_(graph), floor_(floor), budget_(budget) {}

  Assignment run(Assignment best) {
    best = descend(best);
    while (!finished(best)) {
      const auto start =
          splitter_through(Assignment(graph_.nodes())).tightest(floor_, 2 * graph_.bottleneck(best), budget_);
      Assignment other = descend(start.value_or(best));
      if (graph_.bottleneck(other) < graph_.bottleneck(best)) std::swap(best, other);
      best = cross(best, other);
    }
    return best;
  }

 private:
  bool finished(const Assignment& stage_of) const {
    return budget_.spent() || graph_.bottleneck(stage_of) * (1 - kLoadTolerance) <= floor_;
  }

  OrderSplitter splitter_through(const Assignment& stage_of) {
    budget_.spend(std::int64_t{kOrderStepsPerNode} * graph_.nodes());
    return {graph_, random_order(graph_, stage_of, random_), kLocalBeam};
  }

  /// An order by the sum of two stage numbers passes through the cuts of both assignments wherever those nest, so its
  /// best split takes the better parts of each.
  Assignment cross(const Assignment& kept, Assignment other) {
    std::ranges::transform(other, kept, other.begin(), std::plus());
    return splitter_through(other).tightest(floor_, graph_.bottleneck(kept), budget_).value_or(kept);
  }

  Assignment descend(Assignment current) {
    for (int idle = 0; idle < kPatience && !finished(current);) {
      const double before = graph_.bottleneck(current);
      const double heat = kMostHeat / (1 << random_() % 5);
      const Annealed annealed = anneal(graph_, current, kMovesPerNode * graph_.nodes(), heat, random_, budget_);
      current = cross(annealed.best, annealed.last);
      idle = graph_.bottleneck(current) < before * (1 - kLoadTolerance) ? 0 : idle + 1;
    }
    return current;
  }

  const LoadGraph& graph_;
  double floor_;
  Budget& budget_;
  Random random_;
};

}  // namespace

Assignment search_locally(const LoadGraph& graph, const Assignment& start, double floor, Budget& budget) {
  return LocalSearch(graph, floor, budget).run(start);
}

}  // namespace stagecraft
