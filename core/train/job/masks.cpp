#include "core/train/job/masks.h"

#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "core/model/batch/axes.h"

namespace stagecraft {
namespace {

bool is(const Operation* operation, std::string_view name) {
  return operation != nullptr && bare_name(*operation) == name;
}

class MaskFinder {
 public:
  explicit MaskFinder(const Graph& graph) : graph_(graph), producers_(producers_of(graph)) {
    for_each_operation(graph.operations, [&](const Operation& it) {
      if (const auto divisor = number_in(it, "other"); divisor && is(&it, "div")) divisors_.insert(*divisor);
    });
  }

  std::map<ValueId, double> find() const {
    std::map<ValueId, double> masks;
    std::set<const Operation*> alpha_draws;
    for_each_operation(graph_.operations, [&](const Operation& it) {
      const auto other = number_in(it, "other");
      // torchvision, timm and Dropout2d: x * (draw / keep)
      if (is(&it, "div") && other && keep_of(source(&it)) == other) masks[it.results[0]] = 1;
      // Transformers: x / keep * draw
      if (const auto keep = keep_of(&it); keep && is(&it, "floor") && divisors_.contains(*keep))
        masks[it.results[0]] = *keep;
      // AlphaDropout: x * (draw * a) + ((draw - 1) * b + c)
      const Operation* lowered = source(source(&it));
      if (is(&it, "add") && other && is(source(&it), "mul") && is(lowered, "add") &&
          number_in(*lowered, "other") == -1.0 && keep_of(source(lowered))) {
        masks[it.results[0]] = 0;
        alpha_draws.insert(source(lowered));
      }
      if (is(&it, "mul") && other && alpha_draws.contains(source(&it))) masks[it.results[0]] = 1;
    });
    return masks;
  }

 private:
  /// What made its first argument, before any conversions and copies.
  const Operation* source(const Operation* operation) const {
    do {
      const ValueId id = operation != nullptr ? operation->value_of("self") : kNoValue;
      operation = id != kNoValue ? producers_[id] : nullptr;
    } while (is(operation, "to") || is(operation, "_to_copy") || is(operation, "copy") || is(operation, "clone"));
    return operation;
  }

  /// If it draws ones and zeros, the probability of a one.
  std::optional<double> keep_of(const Operation* draw) const {
    const auto is_uniform = [](const Operation* it) { return is(it, "rand") || is(it, "rand_like"); };
    if (is(draw, "bernoulli"))
      return draw->overload == "float" ? number_in(*draw, "p").value_or(0.5) : number_in(*draw, "p");
    if (is(draw, "lt") && is_uniform(source(draw))) return number_in(*draw, "other");
    const Operation* sum = is(draw, "floor") ? source(draw) : nullptr;
    return is(sum, "add") && is_uniform(source(sum)) ? number_in(*sum, "other") : std::nullopt;
  }

  const Graph& graph_;
  std::vector<const Operation*> producers_;  ///< by ValueId
  std::set<double> divisors_;
};

}  // namespace

std::map<ValueId, double> find_masks(const Graph& graph) { return MaskFinder(graph).find(); }

}  // namespace stagecraft
