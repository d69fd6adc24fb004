#include "core/partition/search/reach_index.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "core/base/indices.h"

namespace stagecraft {
namespace {

constexpr double kNoLead = -std::numeric_limits<double>::infinity();
/// Deeper ranges are halved by count. Along a chain, a node would split off only one start at a time.
constexpr int kMostNodeSplits = 128;

}  // namespace

ReachIndex::ReachIndex(const Skeleton& skeleton, const AntichainDag& cuts, std::vector<Reach> starts,
                       double traffic_factor, Budget& budget)
    : skeleton_(skeleton),
      cuts_(cuts),
      traffic_factor_(traffic_factor),
      heights_(skeleton.original.size()),
      in_all_(row(2 * count_of(starts))),
      in_any_(in_all_.size()) {
  // Tensors are in the order of their producers.
  for (int index = count_of(skeleton.dag.tensors) - 1; index >= 0; --index) {
    const DagTensor& tensor = skeleton.dag.tensors[index];
    for (const int reader : tensor.readers)
      heights_[tensor.producer] = std::max(heights_[tensor.producer], heights_[reader] + 1);
  }
  budget.spend(count_of(heights_));
  add_range(starts, 0, budget);
}

int ReachIndex::add_range(std::span<Reach> starts, int depth, Budget& budget) {
  const int range = count_of(ranges_);
  const int words = cuts_.words();
  ranges_.emplace_back();
  std::uint64_t* all = &in_all_[row(range)];
  std::uint64_t* any = &in_any_[row(range)];
  std::fill_n(all, words, ~std::uint64_t{0});
  for (const Reach& start : starts) {
    const NodeBits members = cuts_.members(start.state);
    for (int word = 0; word < words; ++word) {
      all[word] &= members[word];
      any[word] |= members[word];
    }
  }
  budget.spend(std::ssize(starts) * (2 + words / 2));

  if (starts.size() == 1) {
    const double sent = sent_seconds(skeleton_, cuts_, starts.front().state);
    ranges_[range] = {starts.front().seconds, starts.front().seconds - traffic_factor_ * sent};
    return range;
  }
  std::size_t holding = starts.size() / 2;
  if (depth < kMostNodeSplits) {
    const int node = latest_undecided(range);
    const auto lacks = [&](const Reach& start) { return !holds(cuts_.members(start.state), node); };
    holding = starts.end() - std::stable_partition(starts.begin(), starts.end(), lacks);
  }
  const int first = add_range(starts.first(starts.size() - holding), depth + 1, budget);
  const int second = add_range(starts.last(holding), depth + 1, budget);
  ranges_[range] = {std::max(ranges_[first].seconds, ranges_[second].seconds),
                    std::max(ranges_[first].net_seconds, ranges_[second].net_seconds), second};
  return range;
}

int ReachIndex::latest_undecided(int range) const {
  int latest = -1;
  for (int word = 0; word < cuts_.words(); ++word) {
    for (auto bits = in_all_[row(range) + word] ^ in_any_[row(range) + word]; bits != 0; bits &= bits - 1) {
      const int node = 64 * word + std::countr_zero(bits);
      if (latest < 0 || heights_[node] <= heights_[latest]) latest = node;
    }
  }
  return latest;
}

/// A stage pays for the target's sent tensors that it makes, and for the start's unless they skip it. A larger start
/// leaves it fewer to make and lets more skip, so the union of a range bounds both. For one start this is its lead.
double ReachIndex::most_lead(int range, const Query& query) const {
  const NodeBits target = cuts_.members(query.target);
  query.budget.spend(2 + cuts_.words() / 2);
  for (int word = 0; word < cuts_.words(); ++word) {
    if ((in_all_[row(range) + word] & ~target[word]) != 0) return kNoLead;
  }
  const NodeBits before = NodeBits(in_any_).subspan(row(range), cuts_.words());
  double leaving = 0;
  double skipping = 0;
  for (const Sent& sent : sent_) {
    if (!holds(before, sent.producer)) {
      leaving += sent.seconds;
      continue;
    }
    int reader = sent.first_reader;
    while (reader < sent.end_reader && holds(before, readers_[reader])) ++reader;
    if (reader == sent.end_reader) skipping += sent.seconds;
  }
  query.budget.spend(count_of(sent_) + count_of(readers_) / 2);
  const Range& best = ranges_[range];
  return std::min(best.seconds, best.net_seconds + traffic_factor_ * skipping) - traffic_factor_ * leaving;
}

void ReachIndex::descend(int range, double bound, Query& query) {
  if (bound <= query.best || query.best >= query.enough) return;
  if (ranges_[range].second_half == 0) {
    query.best = bound;
    last_best_ = range;
    return;
  }
  std::pair better(most_lead(range + 1, query), range + 1);
  std::pair worse(most_lead(ranges_[range].second_half, query), ranges_[range].second_half);
  if (better < worse) std::swap(better, worse);
  descend(better.second, better.first, query);
  descend(worse.second, worse.first, query);
}

double ReachIndex::lead(int target, double least, double enough, Budget& budget) {
  sent_.clear();
  readers_.clear();
  for (const int index : cuts_.sent(target)) {
    const DagTensor& tensor = skeleton_.dag.tensors[index];
    const int first_reader = count_of(readers_);
    for (const int reader : tensor.readers) {
      if (holds(cuts_.members(target), reader)) readers_.push_back(reader);
    }
    sent_.push_back({tensor.producer, first_reader, count_of(readers_), skeleton_.tensor_seconds[index]});
    budget.spend(1 + count_of(tensor.readers));
  }
  Query query{target, least, enough, budget};
  // Targets come in the order of the antichain DAG, so the last one's start is likely to be good again.
  if (last_best_ > 0) query.best = std::max(least, most_lead(last_best_, query));
  descend(0, most_lead(0, query), query);
  return std::min(query.best, enough);
}

}  // namespace stagecraft
