#pragma once

#include <map>
#include <optional>
#include <vector>
#include "core/model/split/families.h"
#include "core/model/split/tensor_parallel.h"

namespace stagecraft {

/// What each rank has of a value.
struct Holding {
  enum class Kind {
    whole,
    features,  ///< a part, which follows from split weights
    sequence,  ///< a part of the positions
    partial,   ///< a term of a sum
  };
  Kind kind = Kind::whole;
  int axis = 0;
  std::int64_t outer = 1;
  int family = -1;            ///< of features
  ValueId length = kNoValue;  ///< of a sequence, unless that is fixed

  bool is_part() const { return kind == Kind::features || kind == Kind::sequence; }
  Holding at(int other_axis) const { return {kind, other_axis, outer, family, length}; }
};

/// Writes a rank's graph, operation by operation, and brings values into the holdings that the rules ask for.
///
/// A collective follows the operation that made its tensor and is a part of that node, so a tensor goes between the
/// same stages as in the whole graph.
class RankWriter {
 public:
  RankWriter(const Graph& graph, const Nodes& nodes, Families& families, int degree, int rank);

  const Graph& source() const { return source_; }
  Families& families() { return families_; }
  int degree() const { return degree_; }
  /// Of the whole tensor.
  const Shape& shape_of(ValueId id) const { return whole_values_[id].type.shape; }
  const Holding& holding_of(ValueId id) const { return holdings_[id]; }
  Division division_of(const Holding& holding, std::int64_t size) const;

  /// What follows stands for that operation of the whole graph.
  void begin(int operation) { current_ = operation; }
  bool is_at_node() const { return node_of_[current_] >= 0; }
  /// Gives its results that holding. Its reads must be in the holdings that it needs.
  void emit(Operation operation, const Holding& results);
  /// An operation beside the current one, with a new result that is whole like `like`.
  ValueId emit_beside(Operation operation, Value like, const Holding& holding);
  ValueId add(Value like);
  /// The current node's share of its work.
  void set_share(const Division& division);

  ValueId whole(ValueId id);
  /// The value's part along an axis of its own.
  ValueId part(ValueId id, const Holding& wanted);
  /// Nothing unless the value has a sequence whose length each stage can know.
  std::optional<Holding> sequence_of(ValueId id);

  /// Whether the value is a parameter, or a permutation of one, that may still be split.
  std::optional<int> splittable_state(ValueId id) const;
  /// Splits that along an axis of the value. Returns false if it is already split in another way.
  bool split_state(ValueId id, int axis, std::int64_t outer);
  /// Takes note of the operation if it permutes a parameter, which its reader may split.
  bool pass_view(const Operation& operation);

  /// Call it once, after the last operation.
  RankGraph finish(ValueId output);

 private:
  struct View {
    int state = -1;
    Shape order;  ///< per axis: the parameter's
  };

  void hold(ValueId id, const Holding& holding);
  ValueId exchanged(ValueId id, const char* target, const Holding& holding);

  const Graph& source_;
  Families& families_;
  int degree_, rank_;
  RankGraph result_;
  std::vector<Value> whole_values_;
  std::vector<Holding> holdings_;  ///< by value, like the next
  std::vector<int> makers_;        ///< in the whole graph
  std::map<ValueId, View> views_;
  std::vector<bool> read_whole_;  ///< by state
  std::vector<int> node_of_;      ///< by operation of the whole graph, like the next
  std::vector<std::vector<Operation>> emitted_;
  std::vector<Operation> lengths_;
  std::map<std::uint64_t, ValueId> length_by_symbol_;
  std::map<std::pair<ValueId, bool>, ValueId> exchanged_;  ///< by the value, and whether it is wanted whole
  int current_ = 0;
};

}  // namespace stagecraft
