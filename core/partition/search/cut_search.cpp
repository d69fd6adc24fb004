#include "core/partition/search/cut_search.h"

#include <algorithm>
#include <numeric>

#include "core/base/indices.h"
#include "core/partition/search/bisection.h"
#include "core/partition/search/cut_index.h"

namespace stagecraft {
namespace {

/// Over all boundaries; each takes 12 bytes at most.
constexpr std::int64_t kMaxReached = 20'000'000;

/// The dynamic programme for one limit on the load: a boundary can lie at a cut if a stage within the limit leads
/// there from a cut where the boundary before it can lie.
///
/// What fails under one limit fails under all lower ones. So each success narrows the cuts that are tried later, and
/// after one in each direction only those on a complete path are left.
class BoundarySearch {
 public:
  enum class Outcome { kFound, kImpossible, kGaveUp };

  BoundarySearch(const LoadGraph& graph, const AntichainDag& cuts, bool empty_stages)
      : graph_(graph), costs_(graph, cuts), empty_stages_(empty_stages), all_(cuts.states()) {
    std::iota(all_.begin(), all_.end(), 0);
    candidates_.resize(graph.stages() + 1);
    candidates_.front() = {all_.front()};
    candidates_.back() = {all_.back()};
  }

  /// `limit` must be below every limit that has succeeded.
  Outcome attempt(double limit, Budget& budget) {
    const int stages = graph_.stages();
    std::vector<Layer> layers(stages + 1);
    layers[boundary(0)].states = candidates_[boundary(0)];
    std::int64_t reached = 0;
    for (int step = 1; step <= stages; ++step) {
      Layer& layer = layers[boundary(step)];
      const Layer& previous = layers[boundary(step - 1)];
      layer = repeats(layers, step) ? previous : advance(previous.states, step, limit, budget);
      reached += count_of(layer.states);
      if (budget.spent() || reached > kMaxReached) return Outcome::kGaveUp;
      if (layer.states.empty() || stalled(layers, step)) return Outcome::kImpossible;
    }
    path_.resize(stages + 1);
    for (int step = stages, position = 0; step >= 0; --step) {
      Layer& layer = layers[boundary(step)];
      path_[boundary(step)] = layer.states[position];
      if (step > 0) position = layer.parents[position];
      candidates_[boundary(step)] = std::move(layer.states);
    }
    forward_ = !forward_;
    return Outcome::kFound;
  }

  /// The stages of the last success.
  Assignment found() const {
    Assignment stage_of(graph_.nodes());
    for (int node = 0; node < graph_.nodes(); ++node) {
      const auto lacks = [&](int state) { return !holds(costs_.cuts.members(state), node); };
      stage_of[node] = static_cast<int>(std::ranges::partition_point(path_, lacks) - path_.begin()) - 1;
    }
    return stage_of;
  }

 private:
  struct Layer {
    std::vector<int> states;
    std::vector<int> parents;  ///< positions in the layer of the step before
  };

  /// Boundary k lies before stage k.
  int boundary(int step) const { return forward_ ? step : graph_.stages() - step; }

  int stage_at(int step) const { return std::min(boundary(step), boundary(step - 1)); }

  /// Whether this step poses the same question as the one before, as it does with many stages to spare.
  bool repeats(const std::vector<Layer>& layers, int step) const {
    return step > 1 && graph_.alike(stage_at(step), stage_at(step - 1)) &&
           candidates_[boundary(step)] == candidates_[boundary(step - 1)] &&
           layers[boundary(step - 1)].states == layers[boundary(step - 2)].states;
  }

  /// Whether a stage that was free to end anywhere reached nothing new. Then no later one like it can.
  bool stalled(const std::vector<Layer>& layers, int step) const {
    if (!candidates_[step].empty() || layers[step].states.back() == all_.back()) return false;
    for (int stage = step; stage < graph_.stages(); ++stage) {
      if (!graph_.alike(stage, step - 1)) return false;
    }
    return std::ranges::includes(layers[step - 1].states, layers[step].states);
  }

  Layer advance(const std::vector<int>& starts, int step, double limit, Budget& budget) const {
    const int next = boundary(step);
    const double room = limit * graph_.problem.speeds[stage_at(step)];
    const double speed_ahead = forward_ ? graph_.speed_from[next] : graph_.speed_from[0] - graph_.speed_from[next];
    const double least_progress = graph_.seconds * (1 - kLoadTolerance) - limit * speed_ahead;
    const std::vector<int>& targets = candidates_[next].empty() ? all_ : candidates_[next];
    CutIndex index(costs_, starts, forward_ ? Direction::kForward : Direction::kBackward, empty_stages_,
                   stage_at(step));
    budget.spend(std::ssize(targets) + std::ssize(starts) * (4 + costs_.cuts.words()));

    Layer layer;
    for (const int target : targets) {
      if (index.progress(target) < least_progress || index.progress(target) > index.furthest() + room) continue;
      if (budget.spent()) break;
      // Stages that are left unused lie between two full cuts.
      const bool unused = graph_.problem.allow_fewer && target == all_.back() && starts.back() == target;
      if (const auto parent = unused ? count_of(starts) - 1 : index.find(target, room, budget)) {
        layer.states.push_back(target);
        layer.parents.push_back(*parent);
      }
    }
    return layer;
  }

  const LoadGraph& graph_;
  CostedCuts costs_;
  bool empty_stages_;
  bool forward_ = true;
  std::vector<int> all_;
  std::vector<std::vector<int>> candidates_;  ///< per boundary: the cuts that are left; empty while all are
  std::vector<int> path_;                     ///< per boundary: its cut
};

}  // namespace

SearchResult search_cuts(const LoadGraph& graph, const AntichainDag& cuts, double floor, double ceiling,
                         bool empty_stages, Budget& budget) {
  BoundarySearch search(graph, cuts, empty_stages);
  SearchResult result;
  Bisection range(floor, ceiling);
  while (true) {
    result.lower_bound = range.floor();
    if (range.closed()) return result;
    switch (search.attempt(range.limit(), budget)) {
      case BoundarySearch::Outcome::kFound:
        result.stage_of = search.found();
        range.succeed(graph.bottleneck(*result.stage_of));
        break;
      case BoundarySearch::Outcome::kImpossible: range.fail(); break;
      case BoundarySearch::Outcome::kGaveUp: return result;
    }
  }
}

}  // namespace stagecraft
