#include "core/engine/ops/scalar_call.h"

#include <cmath>
#include <map>

#include "core/base/error.h"

namespace stagecraft {
namespace {

/// Sizes are far below 2^53, so a double holds them exactly.
struct Function {
  enum Result { like_arguments, integer, real, boolean } result;
  std::size_t arity;
  double (*apply)(double, double);
};

const std::map<std::string_view, Function>& functions() {
  using enum Function::Result;
  static const std::map<std::string_view, Function> kFunctions{
      {"add", {like_arguments, 2, [](double a, double b) { return a + b; }}},
      {"sub", {like_arguments, 2, [](double a, double b) { return a - b; }}},
      {"mul", {like_arguments, 2, [](double a, double b) { return a * b; }}},
      {"floordiv", {like_arguments, 2, [](double a, double b) { return std::floor(a / b); }}},
      {"mod", {like_arguments, 2, [](double a, double b) { return a - b * std::floor(a / b); }}},
      {"pow", {like_arguments, 2, [](double a, double b) { return std::pow(a, b); }}},
      {"sym_max", {like_arguments, 2, [](double a, double b) { return std::max(a, b); }}},
      {"sym_min", {like_arguments, 2, [](double a, double b) { return std::min(a, b); }}},
      {"neg", {like_arguments, 1, [](double a, double) { return -a; }}},
      {"pos", {like_arguments, 1, [](double a, double) { return a; }}},
      {"abs", {like_arguments, 1, [](double a, double) { return std::abs(a); }}},
      {"truediv", {real, 2, [](double a, double b) { return a / b; }}},
      {"sym_float", {real, 1, [](double a, double) { return a; }}},
      {"sym_sqrt", {real, 1, [](double a, double) { return std::sqrt(a); }}},
      {"_sym_sqrt", {real, 1, [](double a, double) { return std::sqrt(a); }}},
      {"sym_int", {integer, 1, [](double a, double) { return std::trunc(a); }}},
      {"trunc", {integer, 1, [](double a, double) { return std::trunc(a); }}},
      {"floor", {integer, 1, [](double a, double) { return std::floor(a); }}},
      {"ceil", {integer, 1, [](double a, double) { return std::ceil(a); }}},
      {"lshift", {integer, 2, [](double a, double b) { return a * std::exp2(b); }}},
      {"rshift", {integer, 2, [](double a, double b) { return std::floor(a / std::exp2(b)); }}},
      {"eq", {boolean, 2, [](double a, double b) -> double { return a == b; }}},
      {"ne", {boolean, 2, [](double a, double b) -> double { return a != b; }}},
      {"lt", {boolean, 2, [](double a, double b) -> double { return a < b; }}},
      {"le", {boolean, 2, [](double a, double b) -> double { return a <= b; }}},
      {"gt", {boolean, 2, [](double a, double b) -> double { return a > b; }}},
      {"ge", {boolean, 2, [](double a, double b) -> double { return a >= b; }}},
      {"sym_not", {boolean, 1, [](double a, double) -> double { return a == 0; }}},
      {"and_",
       {like_arguments, 2, [](double a, double b) { return static_cast<double>(std::llround(a) & std::llround(b)); }}},
      {"or_",
       {like_arguments, 2, [](double a, double b) { return static_cast<double>(std::llround(a) | std::llround(b)); }}},
  };
  return kFunctions;
}

c10::Scalar scalar_of(const Argument& argument, const Frame& frame) {
  if (const auto* ref = argument.as<Ref>()) return frame[ref->id].toScalar();
  if (const auto* number = argument.as<double>()) return *number;
  if (const auto* flag = argument.as<bool>()) return *flag;
  return std::get<std::int64_t>(argument.value);
}

}  // namespace

Call make_scalar_call(const Operation& operation) {
  const auto found = functions().find(short_name(operation));
  if (found == functions().end() || found->second.arity != operation.arguments.size() ||
      operation.results.size() != 1) {
    refuse("unknown-size-function",
           "{} cannot run: Stagecraft lacks this function on sizes. Compute the size another way.",
           describe(operation));
  }
  return [function = found->second, &operation](Frame& frame, const PassContext&) {
    const c10::Scalar a = scalar_of(operation.arguments.front().argument, frame);
    const c10::Scalar b = scalar_of(operation.arguments.back().argument, frame);
    const double value = function.apply(a.toDouble(), b.toDouble());
    if (operation.results[0] == kNoValue) return;
    c10::IValue& result = frame[operation.results[0]];
    const bool any_real = a.isFloatingPoint() || b.isFloatingPoint() || value != std::floor(value);
    if (function.result == Function::boolean) {
      result = value != 0;
    } else if (function.result == Function::real || (function.result == Function::like_arguments && any_real)) {
      result = value;
    } else {
      TORCH_CHECK(std::isfinite(value), "a size is divided by zero");
      result = static_cast<std::int64_t>(value);
    }
  };
}

}  // namespace stagecraft
