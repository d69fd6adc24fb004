#include "core/partition/search/order_split.h"

#include <algorithm>
#include <limits>

#include "core/base/indices.h"
#include "core/partition/search/bisection.h"

namespace stagecraft {
namespace {

constexpr double kUnreached = std::numeric_limits<double>::infinity();

}  // namespace

OrderSplitter::OrderSplitter(const LoadGraph& graph, std::vector<int> order, int beam)
    : graph_(graph), order_(std::move(order)), beam_(beam), before_{0}, used_(1), first_read_{0} {
  const std::vector<double>& tensor_seconds = graph.problem.tensor_seconds;
  std::vector<int> made_at(tensor_seconds.size());
  std::vector<int> used_at(tensor_seconds.size());
  std::vector<int> read_count(tensor_seconds.size());
  for (int position = 0; position < count_of(order_); ++position) {
    const int node = order_[position];
    for (const int tensor : graph.tensors.inputs[node]) {
      const bool last = ++read_count[tensor] == count_of(graph.dag.tensors[tensor].readers);
      reads_.push_back({used_at[tensor], last ? made_at[tensor] : -1, tensor_seconds[tensor]});
      used_at[tensor] = position;
    }
    made_.push_back(0);
    for (const int tensor : graph.tensors.outputs[node]) {
      made_at[tensor] = used_at[tensor] = position;
      made_.back() += tensor_seconds[tensor];
    }
    before_.push_back(before_.back() + graph.problem.node_seconds[node]);
    used_.push_back(used_.back() + graph.footprint(node));
    first_read_.push_back(count_of(reads_));
  }
}

Assignment OrderSplitter::even() const {
  const int nodes = graph_.nodes();
  const int stages = std::min(graph_.stages(), nodes);
  Assignment stage_of(nodes);
  for (int position = 1, stage = 0; position < nodes; ++position) {
    const double share = 1 - graph_.speed_from[stage + 1] / graph_.speed_from[0];
    const bool full = before_[position] + before_[position + 1] > 2 * share * graph_.seconds;
    if (stage + 1 < stages && (full || nodes - position < stages - stage)) ++stage;
    stage_of[order_[position]] = stage;
  }
  return stage_of;
}

std::optional<Assignment> OrderSplitter::tightest(double floor, double ceiling, Budget& budget) const {
  std::optional<Assignment> best;
  for (Bisection range(floor, ceiling); !range.closed() && !budget.spent();) {
    if (auto found = split(range.limit(), Keep::kFurthest, budget)) {
      range.succeed(graph_.bottleneck(*found));
      best = std::move(found);
    } else {
      range.fail();
    }
  }
  return best;
}

std::optional<Assignment> OrderSplitter::balanced(double limit, Budget& budget) const {
  return split(limit, Keep::kMostEven, budget);
}

std::optional<Assignment> OrderSplitter::split(double limit, Keep keep, Budget& budget) const {
  const int nodes = graph_.nodes();
  std::vector<std::vector<Boundary>> layers{{Boundary{}}};  // layers[k]: where k stages can end
  std::vector<Boundary> ends(nodes + 1, {.squares = kUnreached});
  Boundary finish{.squares = kUnreached};
  int stages_used = 0;
  for (int stage = 0; stage < graph_.stages() && !layers.back().empty(); ++stage) {
    if (budget.spent()) return std::nullopt;
    int first = nodes;
    int last = 0;
    for (int parent = 0; parent < count_of(layers.back()); ++parent) {
      const Boundary& from = layers.back()[parent];
      const int reach = extend(from, parent, stage, limit, ends);
      budget.spend(1 + reach - from.position + first_read_[reach] - first_read_[from.position]);
      first = std::min(first, from.position);
      last = std::max(last, reach);
    }
    if (ends[nodes].squares < finish.squares) {
      finish = ends[nodes];
      stages_used = stage + 1;
    }
    std::vector<Boundary>& layer = layers.emplace_back();
    for (int position = first; position <= last; ++position) {
      if (position < nodes && ends[position].squares < kUnreached) layer.push_back(ends[position]);
      ends[position].squares = kUnreached;
    }
    thin(layer, stage + 1, keep);
  }
  if (stages_used == 0) return std::nullopt;

  Assignment stage_of(nodes);
  for (int stage = stages_used - 1; stage >= 0; --stage) {
    const Boundary start = layers[stage][finish.parent];
    for (int position = start.position; position < finish.position; ++position) stage_of[order_[position]] = stage;
    finish = start;
  }
  return stage_of;
}

/// Grows the stage node by node, and records in `ends` where it may end. Returns how far it got.
int OrderSplitter::extend(const Boundary& from, int parent, int stage, double limit,
                          std::vector<Boundary>& ends) const {
  const double speed = graph_.problem.speeds[stage];
  const double room = limit * speed;
  const double least_done = before_.back() * (1 - kLoadTolerance) - limit * graph_.speed_from[stage + 1];
  const int end = graph_.nodes() - (graph_.problem.allow_fewer ? 0 : graph_.stages() - stage - 1);
  double kept = 0;  // nodes and entering tensors, which stay as the stage grows
  double leaving = 0;
  const double factor = graph_.traffic_factor(stage);
  const StageMemory memory = graph_.memory(stage);
  int position = from.position;
  while (position < end && kept <= room && (used_[position + 1] - used_[from.position]).fits(memory)) {
    kept += graph_.problem.node_seconds[order_[position]];
    leaving += made_[position];
    for (int index = first_read_[position]; index < first_read_[position + 1]; ++index) {
      const Read& read = reads_[index];
      if (read.previous < from.position) kept += factor * read.seconds;
      if (read.closes >= from.position) leaving -= read.seconds;
    }
    ++position;
    const double load = kept + factor * leaving;
    if (load > room || before_[position] < least_done) continue;
    const double squares = from.squares + load * load / speed;
    if (squares < ends[position].squares) ends[position] = {position, parent, squares};
  }
  return position;
}

void OrderSplitter::thin(std::vector<Boundary>& boundaries, int stage, Keep keep) const {
  if (count_of(boundaries) <= beam_) return;
  if (keep == Keep::kMostEven && stage < graph_.stages()) {
    // Half of the beam stays with the furthest, which are the likeliest to finish within the limit.
    std::ranges::stable_sort(boundaries.begin(), boundaries.end() - beam_ / 2, std::greater(),
                             [&](const Boundary& boundary) {
                               const double rest = before_.back() - before_[boundary.position];
                               return boundary.squares + rest * rest / graph_.speed_from[stage];
                             });
  }
  boundaries = {boundaries.end() - beam_, boundaries.end()};
}

}  // namespace stagecraft
