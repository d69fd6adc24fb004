#include "core/model/graph.h"

#include <fmt/format.h>

#include "core/base/indices.h"

namespace stagecraft {
namespace {

/// Serves both constant and mutable operations.
template <typename AnArgument, typename Visit>
void visit_argument(AnArgument& argument, const Visit& visit) {
  if (auto* ref = std::get_if<Ref>(&argument.value)) visit(ref->id);
  if (auto* list = std::get_if<Argument::List>(&argument.value)) {
    for (auto& element : *list) visit_argument(element, visit);
  }
}

template <typename AnOperation, typename Visit>
void visit_operation(AnOperation& operation, const Visit& visit) {
  for (auto& named : operation.arguments) visit_argument(named.argument, visit);
  if (operation.counter != kNoValue) visit(operation.counter);
  if (operation.division && operation.division->length != kNoValue) visit(operation.division->length);
  for (auto& block : operation.blocks) {
    for (auto& inner : block.operations) visit_operation(inner, visit);
    for (auto& result : block.results) {
      if (result != kNoValue) visit(result);
    }
  }
}

}  // namespace

const Argument* Operation::find(std::string_view argument) const {
  const auto found = std::ranges::find(arguments, argument, &NamedArgument::name);
  return found == arguments.end() ? nullptr : &found->argument;
}

ValueId Operation::value_of(std::string_view argument) const {
  const Argument* found = find(argument);
  return found != nullptr && found->as<Ref>() != nullptr ? found->as<Ref>()->id : kNoValue;
}

void Operation::set(std::string_view argument, Argument value) {
  const auto found = std::ranges::find(arguments, argument, &NamedArgument::name);
  if (found == arguments.end()) return arguments.push_back({std::string(argument), std::move(value)});
  found->argument = std::move(value);
}

ValueId Graph::add(Value value) {
  values.push_back(std::move(value));
  return count_of(values) - 1;
}

std::vector<int> Graph::state_indices() const {
  std::vector<int> indices(values.size(), -1);
  for (int index = 0; index < count_of(state); ++index) indices[state[index].value] = index;
  return indices;
}

Argument integers(const Shape& numbers) {
  Argument::List list;
  for (const std::int64_t number : numbers) list.push_back({number});
  return {std::move(list)};
}

std::string_view short_name(const Operation& operation) {
  const std::string_view target = operation.target;
  return target.substr(target.find_last_of(":.") + 1);
}

std::string describe(const Operation& operation) {
  return fmt::format("{}{}{} (node '{}' in {})", operation.target, operation.overload.empty() ? "" : ".",
                     operation.overload, operation.name,
                     operation.module.empty() ? "the top module" : fmt::format("module '{}'", operation.module));
}

void for_each_ref(Operation& operation, const std::function<void(ValueId&)>& visit) {
  visit_operation(operation, visit);
}

std::vector<ValueId> reads_of(const Operation& operation) {
  std::vector<ValueId> reads;
  visit_operation(operation, [&](ValueId id) { reads.push_back(id); });
  sort_unique(reads);
  for (const Block& block : operation.blocks) {
    for_each_operation(block.operations, [&](const Operation& inner) {
      for (const ValueId result : inner.results) std::erase(reads, result);
    });
  }
  return reads;
}

void for_each_operation(const std::vector<Operation>& operations, const std::function<void(const Operation&)>& visit) {
  for (const Operation& operation : operations) {
    visit(operation);
    for (const Block& block : operation.blocks) for_each_operation(block.operations, visit);
  }
}

}  // namespace stagecraft
