#include "core/partition/search/stage_moves.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <tuple>

#include "core/base/indices.h"

namespace stagecraft {
namespace {

constexpr int kStepsPerMove = 12;
constexpr double kFinalHeat = 0.02;  // as a share of the first

/// A valid assignment whose loads follow its moves.
class Annealer {
 public:
  Annealer(const LoadGraph& graph, const Assignment& start, Random& random, Budget& budget)
      : graph_(graph),
        random_(random),
        budget_(budget),
        stage_of_(start),
        best_(start),
        loads_(stage_loads(graph.dag, graph.problem, start)),
        sizes_(graph.stages()),
        used_(graph.stages()),
        listed_(graph.nodes()),
        scale_(std::ranges::max(loads_)),
        record_(scale_) {
    for (int node = 0; node < graph.nodes(); ++node) {
      ++sizes_[start[node]];
      used_[start[node]] = used_[start[node]] + graph.footprint(node);
      last_stage_ = std::max(last_stage_, start[node]);
    }
    for (int node = 0; node < graph.nodes(); ++node) {
      if (const auto [first, last] = range_of(node); first < last) list(node);
    }
    count_overloaded();
  }

  bool stuck() const { return movable_.empty(); }
  Annealed result() const { return {best_, stage_of_}; }

  void try_move(double temperature) {
    budget_.spend(kStepsPerMove);
    const int slot = draw_below(count_of(movable_), random_);
    const int node = movable_[slot];
    const auto [first, last] = range_of(node);
    if (first == last) {
      listed_[node] = false;
      movable_[slot] = movable_.back();
      movable_.pop_back();
      return;
    }
    const int from = stage_of_[node];
    if (sizes_[from] == 1) return;
    int to = first + draw_below(last - first, random_);
    if (to >= from) ++to;
    const Footprint footprint = graph_.footprint(node);
    if (!(used_[to] + footprint).fits(graph_.memory(to))) return;

    const auto [lost, gained] = seconds_moved(node, from, to);
    const double from_load = loads_[from] - lost / graph_.problem.speeds[from];
    const double to_load = loads_[to] + gained / graph_.problem.speeds[to];
    const double rise = penalty(from_load) + penalty(to_load) - penalty(loads_[from]) - penalty(loads_[to]);
    if (rise > 0 && rise > -temperature * std::log(draw_fraction(random_))) return;

    stage_of_[node] = to;
    --sizes_[from];
    ++sizes_[to];
    used_[from] = used_[from] - footprint;
    used_[to] = used_[to] + footprint;
    set_load(from, from_load);
    set_load(to, to_load);
    for (const int other : graph_.adjacency.predecessors[node]) list(other);
    for (const int other : graph_.adjacency.successors[node]) list(other);
    if (overloaded_ == 0) keep();
  }

 private:
  /// Steep, so that the heaviest stages count most, but smooth, so that light stages make room for them.
  double penalty(double load) const {
    const double share = load / scale_;
    const double fourth = share * share * share * share;
    return fourth * fourth / 8;  // the slope is 1 at the bottleneck
  }

  std::pair<int, int> range_of(int node) const {
    int first = 0;
    int last = last_stage_;
    for (const int other : graph_.adjacency.predecessors[node]) first = std::max(first, stage_of_[other]);
    for (const int other : graph_.adjacency.successors[node]) last = std::min(last, stage_of_[other]);
    return {first, last};
  }

  /// A stage pays for a tensor when it holds some but not all of the nodes that make or read it.
  std::pair<double, double> seconds_moved(int node, int from, int to) const {
    double lost = graph_.problem.node_seconds[node];
    double gained = lost;
    for (const auto* tensors : {&graph_.tensors.inputs[node], &graph_.tensors.outputs[node]}) {
      for (const int index : *tensors) {
        const DagTensor& tensor = graph_.dag.tensors[index];
        int in_from = stage_of_[tensor.producer] == from;
        int in_to = stage_of_[tensor.producer] == to;
        for (const int reader : tensor.readers) {
          in_from += stage_of_[reader] == from;
          in_to += stage_of_[reader] == to;
        }
        const int others = count_of(tensor.readers);
        const double seconds = graph_.problem.tensor_seconds[index];
        lost += graph_.traffic_factor(from) * seconds * ((in_from == 1) - (in_from == others + 1));
        gained += graph_.traffic_factor(to) * seconds * ((in_to == 0) - (in_to == others));
        budget_.spend(2 + others);
      }
    }
    return {lost, gained};
  }

  void list(int node) {
    if (!listed_[node]) movable_.push_back(node);
    listed_[node] = true;
  }

  bool too_heavy(double load) const { return load >= record_ * (1 - kLoadTolerance); }
  void count_overloaded() {
    overloaded_ = static_cast<int>(std::ranges::count_if(loads_, [&](double load) { return too_heavy(load); }));
  }

  void set_load(int stage, double load) {
    overloaded_ += too_heavy(load) - too_heavy(loads_[stage]);
    loads_[stage] = load;
  }

  void keep() {
    best_ = stage_of_;
    record_ = std::ranges::max(loads_);
    count_overloaded();
    budget_.spend(graph_.stages() + graph_.nodes() / 8);
  }

  const LoadGraph& graph_;
  Random& random_;
  Budget& budget_;
  Assignment stage_of_;
  Assignment best_;
  std::vector<double> loads_;
  std::vector<int> sizes_;       ///< per stage: its nodes
  std::vector<Footprint> used_;  ///< per stage
  std::vector<int> movable_;     ///< every node that can change its stage, and some that once could
  std::vector<bool> listed_;     ///< per node: whether it is in `movable_`
  double scale_;
  double record_;       ///< the bottleneck of `best_`
  int overloaded_ = 0;  ///< stages that do not beat the record
  int last_stage_ = 0;
};

}  // namespace

std::vector<int> random_order(const LoadGraph& graph, const Assignment& stage_of, Random& random) {
  using Entry = std::tuple<int, double, int>;  // minus the stage, the time when it became ready, the node
  std::priority_queue<Entry> ready;
  std::vector<int> order;
  std::vector<int> missing;
  const double jitter = 1 << draw_below(6, random);  // a node may overtake those that became ready this much later
  const auto push = [&](int node) {
    ready.emplace(-stage_of[node], count_of(order) + jitter * draw_fraction(random), node);
  };
  for (const auto& predecessors : graph.adjacency.predecessors) {
    if (predecessors.empty()) push(count_of(missing));
    missing.push_back(count_of(predecessors));
  }
  while (!ready.empty()) {
    order.push_back(std::get<2>(ready.top()));
    ready.pop();
    for (const int successor : graph.adjacency.successors[order.back()]) {
      if (--missing[successor] == 0) push(successor);
    }
  }
  return order;
}

Annealed anneal(const LoadGraph& graph, const Assignment& start, int moves, double heat, Random& random,
                Budget& budget) {
  Annealer annealer(graph, start, random, budget);
  const double cooling = std::pow(kFinalHeat, 1.0 / moves);
  for (int move = 0; move < moves && !annealer.stuck() && !budget.spent(); ++move, heat *= cooling) {
    annealer.try_move(heat);
  }
  return annealer.result();
}

}  // namespace stagecraft
