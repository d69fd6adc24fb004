#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/model/dag.h"
#include "core/partition/cut.h"

namespace stagecraft {

/// A set of nodes, 64 to a word.
using NodeBits = std::span<const std::uint64_t>;

inline bool holds(NodeBits bits, int node) { return (bits[node >> 6] >> (node & 63) & 1) != 0; }

/// Every cut of a graph as a state, with an edge wherever one node is added. A partition is a path through it.
///
///     a -+- b -+- d        {} - {a} -+- {a b} -+- {a b c} - {a b c d}
///        +- c -+                     +- {a c} -+
///
/// The state {a b} has the antichain {b}. Its augmented antichain is {a b}, since c still reads a.
/// States are in a topological order, from the empty cut to the full one. The graph must outlive this.
class AntichainDag {
 public:
  /// Nothing if there are more than `max_states`, or if they would take more than kMaxBytes.
  static std::optional<AntichainDag> build(const Dag& dag, std::int64_t max_states);
  static constexpr std::int64_t kMaxBytes = std::int64_t{160} << 20;

  int states() const { return static_cast<int>(first_sent_.size()) - 1; }
  Cut cut(int state) const;
  std::vector<int> antichain(int state) const;
  std::vector<int> augmented_antichain(int state) const;
  /// Per state: the states with one more node, ascending.
  std::vector<std::vector<int>> successors() const;

  int words() const { return words_; }
  NodeBits members(int state) const { return NodeBits(members_).subspan(std::size_t{1} * state * words_, words_); }
  /// The tensors that are made in the cut and read outside it.
  std::span<const int> sent(int state) const {
    return {sent_.begin() + first_sent_[state], sent_.begin() + first_sent_[state + 1]};
  }

 private:
  explicit AntichainDag(const Dag& dag);

  const Dag* dag_;
  int words_;
  std::vector<std::uint64_t> members_;
  std::vector<int> first_sent_;
  std::vector<int> sent_;
};

}  // namespace stagecraft
