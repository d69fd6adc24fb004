#include "core/settings/recipe.h"

#include <cmath>
#include <numbers>
#include "core/base/error.h"
#include "core/base/numbers.h"

namespace stagecraft {
namespace {

/// How much of the way down to the final rate is left when `done` of the run has passed.
double share_left(const Recipe& recipe, double done) {
  const auto cosine = [](double at) { return (1 + std::cos(std::numbers::pi * at)) / 2; };
  switch (recipe.lr_schedule) {
    case RateSchedule::cosine: return cosine(done);
    case RateSchedule::linear: return 1 - done;
    case RateSchedule::cosine_linear:
      return done <= recipe.lr_switch ? cosine(done) : cosine(recipe.lr_switch) * (1 - done) / (1 - recipe.lr_switch);
    case RateSchedule::constant: break;
  }
  return 1;
}

}  // namespace

double learning_rate(const Recipe& recipe, std::int64_t step, std::int64_t steps) {
  const double base = recipe.base_rate();
  if (step < recipe.warmup_steps) {
    return base * static_cast<double>(step + 1) / static_cast<double>(recipe.warmup_steps);
  }
  if (recipe.lr_schedule == RateSchedule::constant) return base;
  const double done =
      static_cast<double>(step - recipe.warmup_steps) / static_cast<double>(steps - recipe.warmup_steps);
  return recipe.final_lr + (base - recipe.final_lr) * share_left(recipe, done);
}

RateScale parse_rate_scale(const std::string& text) {
  const auto sign = text.rfind('=');
  const auto factor = sign != std::string::npos ? read_real(text.substr(sign + 1)) : std::nullopt;
  if (!factor || *factor < 0)
    refuse("bad-lr-scale", "@lr-scale is '{}'. Give a glob and a factor of 0 or more, as in fc.*=10.", text);
  return {text.substr(0, sign), *factor};
}

Recipe example_recipe() {
  return {.lr = 0.05, .momentum = 0.9, .weight_decay = 5e-4, .lr_schedule = RateSchedule::cosine};
}

}  // namespace stagecraft
