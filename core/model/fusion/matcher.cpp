#include "core/model/fusion/matcher.h"

#include "core/base/indices.h"
#include "core/model/flops.h"

namespace stagecraft {

std::optional<double> number_in(const Operation& operation, const char* argument, std::optional<double> otherwise) {
  const Argument* given = operation.find(argument);
  if (given == nullptr) return otherwise;
  if (const auto* integer = given->as<std::int64_t>()) return static_cast<double>(*integer);
  return given->as<double>() != nullptr ? std::optional(*given->as<double>()) : std::nullopt;
}

Matcher::Matcher(const Graph& graph, std::span<const int> operations, std::span<const ValueId> outputs)
    : graph_(graph), operations_(operations), outputs_(outputs.begin(), outputs.end()) {
  for (const int index : operations) {
    for (const ValueId id : reads_of(graph.operations[index])) readers_[id].push_back(index);
    for (const ValueId id : graph.operations[index].results) {
      if (id != kNoValue) maker_[id] = index;
    }
  }
}

bool Matcher::are_alike(ValueId a, ValueId b) const {
  return graph_.values[a].is_tensor && graph_.values[b].is_tensor && shape_of(a) == shape_of(b) &&
         graph_.values[a].type.dtype == graph_.values[b].type.dtype;
}

const Operation* Matcher::take(int operation, std::string_view name) {
  const Operation& it = graph_.operations[operation];
  if (taken_.contains(operation) || it.results.size() != 1 || it.results[0] == kNoValue || it.overload == "out" ||
      (!name.empty() && plain_name(it) != name) || number_in(it, "alpha", 1) != 1)
    return nullptr;
  // A write without gradients leaves its tensor the history that it had, which a new tensor would lack.
  if (it.no_grad && it.writes) return nullptr;
  const Operation& first = members_.empty() ? it : graph_.operations[members_.front()];
  const auto type_of = [&](const Operation& member) { return graph_.values[member.results[0]].type.dtype; };
  if (type_of(it) != type_of(first) || it.no_grad != first.no_grad || it.when != first.when || it.autocast ||
      it.division)
    return nullptr;
  members_.push_back(operation);
  return &it;
}

const Operation* Matcher::begin_at(int operation) {
  members_.clear();
  return take(operation, {});
}

const Operation* Matcher::take_maker(ValueId id, std::string_view name) {
  const auto maker = maker_.find(id);
  return maker == maker_.end() ? nullptr : take(maker->second, name);
}

const Operation* Matcher::take_reader(ValueId id, std::string_view name) {
  const auto readers = readers_.find(id);
  if (readers == readers_.end() || readers->second.size() != 1 || outputs_.contains(id)) return nullptr;
  return take(readers->second.front(), name);
}

ValueId Matcher::before_conversion(ValueId id) {
  return trying([&]() -> std::optional<ValueId> {
           const Operation* it = take_maker(id, "to");
           if (it == nullptr || !are_alike(id, it->value_of("self"))) return std::nullopt;
           return it->value_of("self");
         })
      .value_or(id);
}

bool Matcher::can_fuse(const std::vector<ValueId>& exposed) const {
  const auto [first, last] = std::ranges::minmax(members_);
  for (const int member : members_) {
    const ValueId id = graph_.operations[member].results[0];
    const bool stays = member == last || contains(exposed, id);
    if (outputs_.contains(id) && !stays) return false;
    const auto readers = readers_.find(id);
    const auto gets_it = [&](int reader) { return contains(members_, reader) || (stays && reader > last); };
    if (readers != readers_.end() && !std::ranges::all_of(readers->second, gets_it)) return false;
  }
  // What lies between the members runs before them all, so it must not change what they read.
  return std::all_of(std::ranges::lower_bound(operations_, first), std::ranges::lower_bound(operations_, last),
                     [&](int between) { return !graph_.operations[between].writes || contains(members_, between); });
}

std::vector<int> Matcher::commit() {
  sort_unique(members_);
  taken_.insert(members_.begin(), members_.end());
  return members_;
}

}  // namespace stagecraft
