#pragma once

#include <map>
#include <set>

#include "core/model/fusion/fusion.h"

namespace stagecraft {

/// Follows values to the operations that make and read them, and gathers those as the members of one fusion.
class Matcher {
 public:
  Matcher(const Graph& graph, std::span<const int> operations, std::span<const ValueId> outputs);

  const Graph& graph() const { return graph_; }
  const Shape& shape_of(ValueId id) const { return graph_.values[id].type.shape; }
  /// Whether both are tensors of one shape and type.
  bool are_alike(ValueId a, ValueId b) const;

  /// Forgets the members so far. Null if that operation can be in no fusion, or is in one.
  const Operation* begin_at(int operation);
  /// The maker of a value, which becomes a member, if it has that plain name. Null otherwise, and for kNoValue.
  const Operation* take_maker(ValueId id, std::string_view name);
  /// The same for a value's one reader.
  const Operation* take_reader(ValueId id, std::string_view name);
  /// The source of a conversion that changes nothing, which becomes a member; else the value itself.
  ValueId before_conversion(ValueId id);
  bool is_unread(ValueId id) const { return !readers_.contains(id); }

  /// What `attempt` gives. If that is nothing, the members stay as they were.
  template <typename Attempt>
  auto trying(const Attempt& attempt) {
    const std::vector<int> before = members_;
    auto result = attempt();
    if (!result) members_ = before;
    return result;
  }
  /// Tries `attempt(a, b)` on the operands of a sum or a product, in both orders.
  template <typename Attempt>
  auto either_way(const Operation& operation, const Attempt& attempt) {
    const ValueId left = operation.value_of("self"), right = operation.value_of("other");
    const auto in_order = [&](ValueId a, ValueId b) {
      return trying([&] { return a != kNoValue && b != kNoValue ? attempt(a, b) : decltype(attempt(a, b))(); });
    };
    auto result = in_order(left, right);
    return result ? result : in_order(right, left);
  }

  /// Whether the members can run as one in the place of the last, giving only its result and those `exposed`.
  bool can_fuse(const std::vector<ValueId>& exposed = {}) const;
  /// The members, which no later fusion gets.
  std::vector<int> commit();

 private:
  const Operation* take(int operation, std::string_view name);

  const Graph& graph_;
  std::span<const int> operations_;
  std::set<ValueId> outputs_;
  std::map<ValueId, int> maker_;
  std::map<ValueId, std::vector<int>> readers_;
  std::set<int> taken_;
  std::vector<int> members_;
};

/// Nothing if the argument is not a constant, or is absent and has no default.
std::optional<double> number_in(const Operation& operation, const char* argument, std::optional<double> otherwise = {});

}  // namespace stagecraft
