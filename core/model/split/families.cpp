#include "core/model/split/families.h"

#include <algorithm>
#include <numeric>
#include "core/base/indices.h"

namespace stagecraft {

Families::Families(std::vector<WeightChoice> choices, int degree)
    : choices_(std::move(choices)),
      degree_(degree),
      parents_(choices_.size()),
      units_(choices_.size()),
      wishes_(choices_.size()),
      whole_(choices_.size()),
      narrow_(choices_.size()),
      gathered_(choices_.size()) {
  std::iota(parents_.begin(), parents_.end(), 0);
}

int Families::root_of(int state) const {
  while (parents_[state] != state) state = parents_[state];
  return state;
}

void Families::limit(int family, std::int64_t size) {
  std::int64_t& units = units_[root_of(family)];
  units = std::gcd(units, size);
}

void Families::join(int a, int b) {
  a = root_of(a);
  b = root_of(b);
  if (a == b) return;
  if (units_[a] < units_[b]) std::swap(a, b);
  // With fewer key heads than ranks, the keys stay whole and the queries are still split.
  if (std::gcd(units_[a], units_[b]) < degree_) {
    units_[b] = 1;
    return;
  }
  limit(a, units_[b]);
  parents_[b] = a;
}

std::vector<WeightChoice> Families::next_choices() const {
  constexpr std::int64_t kMostRuns = 16;
  // Until a fused product is split in runs, what follows it says nothing.
  const bool has_wishes = std::ranges::any_of(wishes_, [](std::int64_t it) { return it > 0; });
  std::vector<bool> gathered(choices_.size());
  for (int state = 0; state < count_of(choices_); ++state) {
    if (gathered_[state]) gathered[root_of(state)] = true;
  }
  std::vector<WeightChoice> next = choices_;
  for (int state = 0; state < count_of(next); ++state) {
    const int root = root_of(state);
    WeightChoice& it = next[state];
    if (has_wishes) {
      it.outer *= std::max<std::int64_t>(1, wishes_[root]);
      it.whole |= it.outer > kMostRuns;
      continue;
    }
    it.whole |= whole_[state] || (units_[root] > 0 && units_[root] < degree_) || (narrow_[state] && gathered[root]);
    it.units = it.whole ? 0 : units_[root];
  }
  return next;
}

}  // namespace stagecraft
