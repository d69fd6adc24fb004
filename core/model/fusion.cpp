#include "core/model/fusion.h"

#include "core/model/operators.h"

namespace stagecraft {
namespace {

/// Nothing if the argument is not a constant.
std::optional<double> number_of(const Operation& operation, const char* name, double otherwise) {
  const Argument* argument = operation.find(name);
  if (argument == nullptr) return otherwise;
  if (const auto* integer = argument->as<std::int64_t>()) return static_cast<double>(*integer);
  return argument->as<double>() != nullptr ? std::optional(*argument->as<double>()) : std::nullopt;
}

bool is_either_form(const Operation& operation, std::string_view target) {
  return operation.overload != "out" && (operation.target == target || operation.target == std::string(target) + "_");
}

/// The other summand, if the operation is a plain sum of `value` and a tensor of its type.
ValueId residual_of(const Graph& graph, const Operation& operation, ValueId value) {
  if (!is_either_form(operation, "aten::add") || number_of(operation, "alpha", 1) != 1) return kNoValue;
  const ValueId left = operation.value_of("self"), right = operation.value_of("other");
  const ValueId other = left == value ? right : right == value ? left : kNoValue;
  const bool fits = other != kNoValue && other != value && graph.values[other].is_tensor &&
                    graph.values[other].type.shape == graph.values[value].type.shape;
  return fits ? other : kNoValue;
}

bool take_clamp(const Operation& operation, Fusion& fusion) {
  if (operation.value_of("self") != fusion.results.back()) return false;
  if (is_either_form(operation, "aten::relu")) {
    fusion.low = 0;
    return true;
  }
  // After a sum the backward pass needs the output, and what follows one of these is allowed to overwrite that.
  const bool six = is_either_form(operation, "aten::relu6");
  const auto low = number_of(operation, "min_val", six ? 0 : -1), high = number_of(operation, "max_val", six ? 6 : 1);
  if (fusion.residual != kNoValue || !(six || is_either_form(operation, "aten::hardtanh")) || !low || !high ||
      *low > *high)
    return false;
  fusion.low = static_cast<float>(*low);
  fusion.high = static_cast<float>(*high);
  return true;
}

}  // namespace

std::optional<Fusion> fusion_at(const Graph& graph, std::span<const int> operations,
                                const std::function<bool(ValueId)>& has_one_reader) {
  const Operation& norm = graph.operations[operations.front()];
  const Argument* epsilon = norm.find("eps");
  if (norm.target != "aten::batch_norm" || training_flag(norm) == nullptr || norm.results.at(0) == kNoValue ||
      epsilon == nullptr || epsilon->as<double>() == nullptr)
    return std::nullopt;
  Fusion fusion{&norm, {norm.results[0]}};
  const auto next = [&]() -> const Operation* {
    if (fusion.results.size() == operations.size() || !has_one_reader(fusion.results.back())) return nullptr;
    const Operation& it = graph.operations[operations[fusion.results.size()]];
    // A write without gradients leaves its tensor the history that it had, which a new tensor would lack.
    if (it.no_grad && it.writes) return nullptr;
    return it.no_grad == norm.no_grad && it.results.size() == 1 && it.results[0] != kNoValue ? &it : nullptr;
  };
  if (const Operation* sum = next()) {
    fusion.residual = residual_of(graph, *sum, fusion.results.back());
    if (fusion.residual != kNoValue) fusion.results.push_back(sum->results[0]);
  }
  if (const Operation* clamp = next(); clamp != nullptr && take_clamp(*clamp, fusion))
    fusion.results.push_back(clamp->results[0]);
  return fusion;
}

}  // namespace stagecraft
