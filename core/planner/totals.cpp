#include "core/planner/totals.h"

#include <cmath>

namespace stagecraft {

std::optional<Totals> totals_of(const Profile& profile, const Settings& settings, const Plan& plan,
                                double step_seconds) {
  constexpr double kHour = 3600;
  const PlanRequest& options = settings.options;
  // Generated samples only stand in for the user's.
  const bool has_data = settings.recipe.data != Recipe().data && settings.recipe.data != "tokens";
  const auto samples = static_cast<double>(options.epoch_samples.value_or(has_data ? profile.train_samples : 0));
  Totals totals{.steps = settings.recipe.steps ? static_cast<double>(*settings.recipe.steps)
                                               : settings.recipe.epochs * std::ceil(samples / plan.batch)};
  if (options.total_tokens)
    totals.steps = profile.dag.tokens > 0 ? std::ceil(*options.total_tokens / profile.dag.tokens / plan.batch) : 0;
  if (totals.steps == 0) return std::nullopt;
  totals.seconds = totals.steps * step_seconds;
  totals.device_hours = totals.seconds * plan.devices / kHour;
  if (options.price) totals.cost = totals.device_hours * *options.price;
  return totals;
}

}  // namespace stagecraft
