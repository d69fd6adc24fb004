#include "core/partition/search/cut_index.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "core/base/indices.h"

namespace stagecraft {
namespace {

constexpr int kLeafCuts = 8;
constexpr int kStepsPerTest = 4;

}  // namespace

CostedCuts::CostedCuts(const LoadGraph& graph, const AntichainDag& cuts)
    : graph(graph),
      cuts(cuts),
      seconds(cuts.states()),
      sent_seconds(cuts.states()),
      footprints(graph.problem.memory.empty() ? 0 : cuts.states()) {
  // Most words are those of the state before, so only the others are summed again.
  std::vector<double> word_seconds(cuts.words());
  std::vector<Footprint> word_footprints(cuts.words());
  for (int state = 1; state < cuts.states(); ++state) {
    const NodeBits members = cuts.members(state);
    const NodeBits previous = cuts.members(state - 1);
    for (int word = 0; word < cuts.words(); ++word) {
      if (members[word] != previous[word]) {
        double sum = 0;
        Footprint footprint;
        for (std::uint64_t bits = members[word]; bits != 0; bits &= bits - 1) {
          const int node = 64 * word + std::countr_zero(bits);
          sum += graph.problem.node_seconds[node];
          footprint = footprint + graph.footprint(node);
        }
        word_seconds[word] = sum;
        word_footprints[word] = footprint;
      }
      seconds[state] += word_seconds[word];
      if (!footprints.empty()) footprints[state] = footprints[state] + word_footprints[word];
    }
    for (const int tensor : cuts.sent(state)) sent_seconds[state] += graph.problem.tensor_seconds[tensor];
  }
}

CutIndex::CutIndex(const CostedCuts& costs, const std::vector<int>& states, Direction direction, bool empty_stages,
                   int stage)
    : costs_(costs),
      states_(states),
      traffic_factor_(costs.graph.traffic_factor(stage)),
      memory_(costs.graph.memory(stage)),
      forward_(direction == Direction::kForward),
      empty_stages_(empty_stages),
      ranges_(2 * std::bit_ceil(states.size() / kLeafCuts + 1)),
      behind_(row(count_of(ranges_)), ~std::uint64_t{0}),
      senders_(behind_.size()) {
  summarise(1, 0, count_of(states));
}

double CutIndex::progress(int state) const {
  return forward_ ? costs_.seconds[state] : costs_.seconds.back() - costs_.seconds[state];
}

Footprint CutIndex::footprint_behind(int state) const {
  if (costs_.footprints.empty()) return {};
  return forward_ ? costs_.footprints[state] : costs_.footprints.back() - costs_.footprints[state];
}

void CutIndex::summarise(int range, int begin, int end) {
  const AntichainDag& cuts = costs_.cuts;
  Range& best = ranges_[range];
  best.net_progress = std::numeric_limits<double>::lowest();
  const auto include = [&](const Range& part) {
    best = {
        std::max(best.progress, part.progress),
        std::max(best.net_progress, part.net_progress),
        {std::max(best.behind.bytes, part.behind.bytes), std::max(best.behind.saved_bytes, part.behind.saved_bytes)}};
  };
  if (end - begin > kLeafCuts) {
    const int middle = (begin + end) / 2;
    summarise(2 * range, begin, middle);
    summarise(2 * range + 1, middle, end);
    for (const int half : {2 * range, 2 * range + 1}) {
      include(ranges_[half]);
      for (int word = 0; word < cuts.words(); ++word) {
        behind_[row(range) + word] &= behind_[row(half) + word];
        senders_[row(range) + word] |= senders_[row(half) + word];
      }
    }
    return;
  }
  for (const int state : std::span(states_).subspan(begin, end - begin)) {
    include({progress(state), progress(state) - costs_.sent_seconds[state], footprint_behind(state)});
    const NodeBits members = cuts.members(state);
    for (int word = 0; word < cuts.words(); ++word) {
      behind_[row(range) + word] &= forward_ ? members[word] : ~members[word];
    }
    for (const int tensor : cuts.sent(state)) {
      const int producer = costs_.graph.dag.tensors[tensor].producer;
      senders_[row(range) + producer / 64] |= std::uint64_t{1} << (producer % 64);
    }
  }
}

std::optional<int> CutIndex::find(int target, double room, Budget& budget) {
  const Query query{target, room, budget};
  if (leads(states_[last_found_], query)) return last_found_;
  if (empty_stages_) {
    const auto itself = std::ranges::lower_bound(states_, target);
    budget.spend(kStepsPerTest);
    if (itself != states_.end() && *itself == target) return static_cast<int>(itself - states_.begin());
  }
  if (least_load(1, query) > room) return std::nullopt;
  const std::optional<int> found = descend(1, 0, count_of(states_), query);
  last_found_ = found.value_or(last_found_);
  return found;
}

/// A stage pays for what both its cuts send, except that it may pay nothing for a tensor that they both send.
double CutIndex::least_load(int range, const Query& query) const {
  if (!(footprint_behind(query.target) - ranges_[range].behind).fits(memory_))
    return std::numeric_limits<double>::infinity();
  const NodeBits senders = NodeBits(senders_).subspan(row(range));
  const auto sent = costs_.cuts.sent(query.target);
  query.budget.spend(kStepsPerTest + count_of(sent));
  double shared = 0;
  for (const int tensor : sent) {
    if (holds(senders, costs_.graph.dag.tensors[tensor].producer))
      shared += costs_.graph.problem.tensor_seconds[tensor];
  }
  const double start = std::min(ranges_[range].progress, ranges_[range].net_progress + shared);
  return progress(query.target) - start + costs_.sent_seconds[query.target] - shared;
}

/// Whether the target has passed every node that all cuts of the range have passed.
bool CutIndex::admits(int range, const Query& query) const {
  const NodeBits members = costs_.cuts.members(query.target);
  query.budget.spend(count_of(members) / 2);
  for (int word = 0; word < count_of(members); ++word) {
    if ((behind_[row(range) + word] & (forward_ ? ~members[word] : members[word])) != 0) return false;
  }
  return true;
}

bool CutIndex::leads(int state, const Query& query) const {
  const int first = forward_ ? state : query.target;
  const int second = forward_ ? query.target : state;
  query.budget.spend(kStepsPerTest);
  if (first >= second) return first == second && empty_stages_;
  double load = costs_.seconds[second] - costs_.seconds[first];
  if (load > query.room || !(footprint_behind(query.target) - footprint_behind(state)).fits(memory_)) return false;

  const NodeBits before = costs_.cuts.members(first);
  const NodeBits after = costs_.cuts.members(second);
  query.budget.spend(count_of(before) / 2);
  for (int word = 0; word < count_of(before); ++word) {
    if ((before[word] & ~after[word]) != 0) return false;
  }

  const std::vector<DagTensor>& tensors = costs_.graph.dag.tensors;
  const std::vector<double>& tensor_seconds = costs_.graph.problem.tensor_seconds;
  const auto inside = [&](int node) {
    query.budget.spend(1);
    return holds(after, node) && !holds(before, node);
  };
  for (const int tensor : costs_.cuts.sent(second)) {
    if (inside(tensors[tensor].producer)) load += traffic_factor_ * tensor_seconds[tensor];
  }
  for (const int tensor : costs_.cuts.sent(first)) {
    if (load > query.room) return false;
    if (std::ranges::any_of(tensors[tensor].readers, inside)) load += traffic_factor_ * tensor_seconds[tensor];
  }
  return load <= query.room;
}

std::optional<int> CutIndex::descend(int range, int begin, int end, const Query& query) const {
  if (!admits(range, query)) return std::nullopt;
  if (end - begin <= kLeafCuts) {
    for (int position = begin; position < end; ++position) {
      if (leads(states_[position], query)) return position;
    }
    return std::nullopt;
  }
  const int middle = (begin + end) / 2;
  const double low = least_load(2 * range, query);
  const double high = least_load(2 * range + 1, query);
  for (const bool take_low : {low <= high, low > high}) {
    if ((take_low ? low : high) > query.room) break;
    const auto found = take_low ? descend(2 * range, begin, middle, query) : descend(2 * range + 1, middle, end, query);
    if (found) return found;
  }
  return std::nullopt;
}

}  // namespace stagecraft
