#include "core/planner/headroom.h"

#include <algorithm>
#include <cmath>
#include "core/base/indices.h"
#include "core/simulate/simulator.h"

namespace stagecraft {

std::optional<int> largest_batch(const Profile& profile, Plan plan, const Recipe& recipe, const std::stop_token& stop) {
  constexpr int kMostBatch = 1 << 30, kPasses = 1 << 12;
  const double limit = memory_limit(profile.machine, plan);
  if (limit == kUnlimited || profile.costs.front().samples == 0 || profile.fixed_samples > 0) return std::nullopt;
  const int most = kMostBatch / plan.micro_batches;
  // Samples in a micro-batch, and the peak that they give.
  std::pair fits(0, 0.0), fails(most + 1, kUnlimited);
  for (int samples = divide_up(plan.batch, plan.micro_batches), round = 0; fails.first - fits.first > 1; ++round) {
    if (stop.stop_requested()) return std::nullopt;
    plan.batch = samples * plan.micro_batches;
    const double peak = std::ranges::max(predict(profile, plan, recipe, kPasses).peak_memory_bytes);
    (peak <= limit ? fits : fails) = {samples, peak};
    // Memory grows almost in a line. Every third round halves, in case it does not.
    const double share = round % 3 == 2 ? 0.5 : (limit - fits.second) / (fails.second - fits.second);
    const double guess = fails.first > most ? 2.0 * samples : std::lerp(fits.first, fails.first, share);
    samples = static_cast<int>(std::max<double>(fits.first + 1, std::min<double>(guess, fails.first - 1)));
  }
  return fits.first == most ? std::nullopt : std::optional(fits.first * plan.micro_batches);
}

}  // namespace stagecraft
