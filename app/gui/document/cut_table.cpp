#include "app/gui/document/cut_table.h"

#include <map>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "core/partition/antichain_dag.h"
#include "core/partition/boundaries.h"
#include "core/partition/partition.h"
#include "core/planner/cutter.h"

namespace stagecraft::gui {
namespace {

// The table takes time in the square of its states.
constexpr int kMaxComplete = 2000;
constexpr int kMaxOnPath = 1500;
constexpr int kMaxNear = 240;
constexpr int kMaxNearOfOneSize = 6;

int size_of(const Cut& cut) { return static_cast<int>(std::ranges::count(cut, true)); }

/// The cuts with one node more, or with one less.
std::vector<Cut> neighbours(const Adjacency& adjacency, const Cut& cut, bool larger) {
  std::vector<Cut> found;
  for (int node = 0; node < count_of(cut); ++node) {
    const std::vector<int>& others = larger ? adjacency.predecessors[node] : adjacency.successors[node];
    if (cut[node] == larger || std::ranges::any_of(others, [&](int other) { return cut[other] != larger; })) continue;
    found.emplace_back(cut)[node] = larger;
  }
  return found;
}

/// Adds one node at a time, stage after stage, and passes as close to the focus as the boundaries allow.
std::vector<Cut> path_through(const StageOf& stage_of, const Cut& focus) {
  const int count = count_of(stage_of);
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  const auto rank = [&](int node) { return std::pair(stage_of[node], !focus[node]); };
  std::ranges::stable_sort(order, {}, rank);
  const int stride = divide_up(count, kMaxOnPath);
  Cut cut(count);
  std::vector<Cut> path{cut};
  for (int i = 0; i < count; ++i) {
    cut[order[i]] = true;
    if (i % stride == 0 || i + 1 == count || rank(order[i]) != rank(order[i + 1])) path.push_back(cut);
  }
  return path;
}

std::vector<Cut> cuts_near(const Adjacency& adjacency, const Cut& focus) {
  std::vector<Cut> found{focus};
  std::unordered_set<Cut> seen{focus};
  std::map<int, int> of_size;
  for (int next = 0; next < count_of(found) && count_of(found) < kMaxNear; ++next) {
    for (const bool larger : {true, false}) {
      for (Cut& cut : neighbours(adjacency, found[next], larger)) {
        if (seen.insert(cut).second && ++of_size[size_of(cut)] <= kMaxNearOfOneSize) found.push_back(std::move(cut));
      }
    }
  }
  return found;
}

void fill_bottlenecks(CutTable& table, const Dag& dag, const PartitionProblem& problem, const std::stop_token& stop) {
  std::vector<CutTable::State>& states = table.states;
  std::vector<double> seconds(states.size());
  std::vector<std::vector<int>> sent;
  for (int index = 0; index < count_of(states); ++index) {
    const Cut& cut = states[index].cut;
    for (int node = 0; node < count_of(cut); ++node) seconds[index] += cut[node] ? problem.node_seconds[node] : 0;
    sent.push_back(crossing_tensors(dag, cut));
  }
  const auto traffic = [&](int from, int to) {
    const Cut &before = states[from].cut, &after = states[to].cut;
    double sum = 0;
    for (const int tensor : sent[from]) {
      const auto is_inside = [&](int reader) { return after[reader] && !before[reader]; };
      if (std::ranges::any_of(dag.tensors[tensor].readers, is_inside)) sum += problem.tensor_seconds[tensor];
    }
    for (const int tensor : sent[to]) sum += before[dag.tensors[tensor].producer] ? 0 : problem.tensor_seconds[tensor];
    return sum;
  };

  const int stages = count_of(problem.speeds);
  for (int to = 0; to < count_of(states) && !stop.stop_requested(); ++to) {
    CutTable::State& state = states[to];
    state.best.assign(stages, kUnlimited);
    state.from.assign(stages, -1);
    for (int from = 0; states[from].size < state.size; ++from) {
      if (!std::ranges::all_of(states[from].antichain, [&](int node) { return state.cut[node]; })) continue;
      const double transfers = traffic(from, to);
      for (int stage = from == 0 ? 0 : 1; stage < (from == 0 ? 1 : stages); ++stage) {
        const double factor = problem.traffic_factors.empty() ? 1 : problem.traffic_factors[stage];
        const double load = (seconds[to] - seconds[from] + factor * transfers) / problem.speeds[stage];
        const double value = std::max(from == 0 ? 0 : states[from].best[stage - 1], load);
        if (value >= state.best[stage]) continue;
        state.best[stage] = value;
        state.from[stage] = from;
      }
    }
  }
}

}  // namespace

int CutTable::find(const Cut& cut) const {
  const auto candidates = std::ranges::equal_range(states, size_of(cut), {}, &State::size);
  const auto found = std::ranges::find(candidates, cut, &State::cut);
  return found == candidates.end() ? -1 : static_cast<int>(found - states.begin());
}

std::vector<int> CutTable::best_ends() const {
  std::vector<int> best(ends.size(), count_of(states) - 1);
  for (int stage = count_of(best) - 1; stage > 0; --stage) best[stage - 1] = states[best[stage]].from[stage];
  return best;
}

CutTable make_cut_table(const Snapshot& snapshot, const Cut& focus, const std::stop_token& stop) {
  const Dag& dag = snapshot.dag();
  const Adjacency adjacency = adjacency_of(dag);
  const std::vector<Cut> path = path_through(snapshot.plan.stage_of, focus);
  const auto all = AntichainDag::build(dag, kMaxComplete);
  std::vector<Cut> cuts = all ? std::vector<Cut>() : cuts_near(adjacency, focus);
  for (int state = 0; all && state < all->states(); ++state) cuts.push_back(all->cut(state));

  CutTable table{.complete = all.has_value()};
  const Costs costs = snapshot.costs();
  std::unordered_map<Cut, int> index_of;
  cuts.insert(cuts.begin(), path.begin(), path.end());
  for (const Cut& cut : cuts) {
    if (!index_of.emplace(cut, 0).second) continue;
    CutTable::State& state = table.states.emplace_back(cut, size_of(cut), antichain(dag, cut));
    state.sent_bytes = summed_bytes(costs, crossing_tensors(dag, cut));
  }
  std::ranges::stable_sort(table.states, {}, &CutTable::State::size);
  for (int index = 0; index < count_of(table.states); ++index) index_of[table.states[index].cut] = index;
  for (int index = 0; index < count_of(table.states); ++index) {
    for (const int node : table.states[index].antichain) {
      Cut smaller = table.states[index].cut;
      smaller[node] = false;
      if (const auto found = index_of.find(smaller); found != index_of.end()) {
        table.states[found->second].successors.push_back(index);
      }
    }
  }
  for (const Cut& cut : path) table.path.push_back(index_of[cut]);
  for (int stage = 0; stage < snapshot.stage_count(); ++stage) {
    table.ends.push_back(index_of[cut_of(snapshot.plan.stage_of, stage)]);
  }
  fill_bottlenecks(table, dag, problem_of(snapshot.profile(), snapshot.plan), stop);
  return table;
}

}  // namespace stagecraft::gui
