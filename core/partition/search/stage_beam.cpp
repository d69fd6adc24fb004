#include "core/partition/search/stage_beam.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>

#include "core/base/indices.h"
#include "core/partition/search/open_stage.h"
#include "core/partition/search/stage_moves.h"

namespace stagecraft {
namespace {

constexpr int kKeptEnds = 6;
constexpr int kWalksPerStage = 24;
constexpr int kWalkMovesPerNode = 60;  // of an average stage
constexpr int kMostWalkMoves = 6000;
constexpr double kLastWalkHeat = 0.25;  // as a share of the first
constexpr double kOverloadPrice = 1.8;  // above 1, or one more node would always pay
constexpr int kStepsPerWalkMove = 10;
constexpr int kWalkStepsPerNode = 12;
constexpr int kBeamLimits = 4;

/// The first few stages of a partition.
struct Prefix {
  Assignment stage_of;  ///< the other nodes are in the last stage
  int nodes = 0;
  double seconds = 0;
  /// Less the seconds of the tensors that they send, which later stages must pay for.
  double net_seconds = 0;
};

class StageBeam {
 public:
  StageBeam(const LoadGraph& graph, Budget& budget)
      : graph_(graph),
        budget_(budget),
        edges_(edge_count(graph.dag)),
        moves_(std::min(kMostWalkMoves, kWalkMovesPerNode * divide_up(graph.nodes(), graph.stages()))),
        heat_(std::accumulate(graph.problem.tensor_seconds.begin(), graph.problem.tensor_seconds.end(), graph.seconds) /
              graph.nodes()) {}

  bool affords_a_pass() const {
    return !budget_.spent() && budget_.left() >= steps_per_walk() * kWalksPerStage * (graph_.stages() - 1.0);
  }

  /// All stages but the last keep within the limit.
  std::optional<Assignment> pass(double limit) {
    std::vector<Prefix> beam{{Assignment(graph_.nodes(), graph_.stages() - 1)}};
    for (int stage = 0; stage + 1 < graph_.stages(); ++stage) {
      std::vector<Prefix> longer;
      for (int walk = 0; walk < kWalksPerStage && !budget_.spent(); ++walk) {
        auto prefix = extend(beam[walk % beam.size()], stage, limit * graph_.problem.speeds[stage]);
        if (prefix && prefix->nodes == graph_.nodes()) return std::move(prefix->stage_of);
        if (prefix) longer.push_back(std::move(*prefix));
      }
      beam = best_of(std::move(longer));
      if (beam.empty()) return std::nullopt;
    }
    return std::move(beam.front().stage_of);
  }

 private:
  /// Besides those for the neighbours of the nodes that it tries.
  std::int64_t steps_per_walk() const {
    return kStepsPerWalkMove * moves_ + kWalkStepsPerNode * graph_.nodes() + edges_;
  }

  /// One for each amount of traffic: ends that agree in that are mostly the same but for a node or two.
  std::vector<Prefix> best_of(std::vector<Prefix> prefixes) const {
    std::ranges::stable_sort(prefixes, std::greater(), &Prefix::net_seconds);
    std::vector<Prefix> kept;
    for (Prefix& prefix : prefixes) {
      const auto alike = [&](const Prefix& other) {
        return std::abs(prefix.seconds - prefix.net_seconds - other.seconds + other.net_seconds) <=
               graph_.seconds * kLoadTolerance;
      };
      if (count_of(kept) < kKeptEnds && std::ranges::none_of(kept, alike)) kept.push_back(std::move(prefix));
    }
    return kept;
  }

  /// Fills the stage along a random order and anneals its end. Returns the best end on the way that is within `room`.
  std::optional<Prefix> extend(const Prefix& start, int stage, double room) {
    budget_.spend(steps_per_walk());
    const int reserved = graph_.problem.allow_fewer ? 0 : graph_.stages() - stage - 1;
    const double factor = graph_.traffic_factor(stage);
    OpenStage open(graph_, start.stage_of, stage);
    double load = 0;
    double gain = 0;  // in net seconds
    std::vector<int> moved;
    std::size_t best_moves = 0;
    double best_gain = 0;
    const auto move = [&](int node, const OpenStage::Change& change) {
      open.move(node);
      moved.push_back(node);
      load += change.seconds + factor * change.traffic;
      gain += change.seconds - change.sent;
      const bool valid = load <= room && open.size() > 0 && start.nodes + open.size() + reserved <= graph_.nodes();
      if (valid && (best_moves == 0 || gain > best_gain)) {
        best_moves = moved.size();
        best_gain = gain;
      }
    };

    const std::vector<int> order = random_order(graph_, start.stage_of, random_);
    double filled = 0;
    for (int position = start.nodes; position < graph_.nodes() && (load < room || 2 * filled < room); ++position) {
      filled += graph_.problem.node_seconds[order[position]];
      move(order[position], open.change_by(order[position]));
    }
    const double cooling = std::pow(kLastWalkHeat, 1.0 / moves_);
    double heat = heat_;
    for (int count = 0; count < moves_; ++count, heat *= cooling) {
      const int node = open.movable()[draw_below(count_of(open.movable()), random_)];
      const OpenStage::Change change = open.change_by(node);
      budget_.spend(count_of(graph_.tensors.inputs[node]) + count_of(graph_.adjacency.successors[node]));
      const double overload = std::max(room, load + change.seconds + factor * change.traffic) - std::max(room, load);
      const double loss = kOverloadPrice * overload + change.sent - change.seconds;
      if (loss <= 0 || loss <= -heat * std::log(draw_fraction(random_))) move(node, change);
    }
    if (best_moves == 0) return std::nullopt;

    Prefix end = start;
    end.net_seconds += best_gain;
    for (const int node : std::span(moved).first(best_moves)) {
      const int step = end.stage_of[node] == stage ? -1 : 1;
      end.stage_of[node] = step > 0 ? stage : graph_.stages() - 1;
      end.nodes += step;
      end.seconds += step * graph_.problem.node_seconds[node];
    }
    return end;
  }

  const LoadGraph& graph_;
  Budget& budget_;
  std::int64_t edges_;
  int moves_;    ///< of a walk
  double heat_;  ///< at its start: the seconds of an average node and its outputs
  Random random_;
};

}  // namespace

std::optional<Assignment> search_by_beam(const LoadGraph& graph, double floor, double ceiling, Budget& budget) {
  StageBeam beam(graph, budget);
  std::optional<Assignment> best;
  // A pass that fails proves nothing, so the limits go round: from a half of the gap below the best to a sixteenth.
  for (int failures = 0; graph.stages() > 1 && floor < ceiling * (1 - kLoadTolerance) && beam.affords_a_pass();) {
    auto found = beam.pass(ceiling - (ceiling - floor) / (2 << failures % kBeamLimits));
    if (found && graph.bottleneck(*found) < ceiling) {
      ceiling = graph.bottleneck(*found);
      best = std::move(found);
    } else {
      ++failures;
    }
  }
  return best;
}

}  // namespace stagecraft
