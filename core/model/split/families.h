#pragma once

#include <cstdint>
#include <vector>

namespace stagecraft {

/// How one tensor of the state is to be split.
struct WeightChoice {
  bool whole = false;
  std::int64_t outer = 1;  ///< as in Division; the next likewise, and 0 until it is known
  std::int64_t units = 0;
  bool operator==(const WeightChoice&) const = default;
};

/// Weights whose parts meet, as queries, keys and values do, must be split into the same units. Only later operators
/// tell what those are, so a graph is rewritten again with what this has learnt, until nothing changes. A family is
/// named by any of its members' indices in the state.
class Families {
 public:
  Families(std::vector<WeightChoice> choices, int degree);

  const WeightChoice& choice(int state) const { return choices_[state]; }
  /// The family's units must divide this.
  void limit(int family, std::int64_t size);
  void join(int a, int b);
  /// The split axis has turned out to be `parts` tensors side by side.
  void ask_for_runs(int family, std::int64_t parts) { wishes_[root_of(family)] = parts; }
  void keep_whole(int state) { whole_[state] = true; }
  /// Splitting it is not worth a gather of its own.
  void mark_narrow(int state) { narrow_[state] = true; }
  void note_gathered(int family) { gathered_[family] = true; }

  std::vector<WeightChoice> next_choices() const;

 private:
  int root_of(int state) const;

  std::vector<WeightChoice> choices_;
  int degree_;
  std::vector<int> parents_;
  std::vector<std::int64_t> units_, wishes_;  ///< by root; 0 for none
  std::vector<bool> whole_, narrow_, gathered_;
};

}  // namespace stagecraft
