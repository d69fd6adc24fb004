#include "core/simulate/long_steps.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/indices.h"
#include "core/schedule/placement.h"

namespace stagecraft {
namespace {

// The shorter step fills the pipeline so many times.

constexpr int kFillings = 4;

}  // namespace

std::optional<std::array<Plan, 2>> shorter_steps(const Plan& plan, int passes) {
  const int count = plan.micro_batches, stages = count_of(plan.stages);
  if (plan.schedule == kCsvSchedule || count / 4 < passes / stages) return std::nullopt;
  // Replicas take turns, and a schedule may go in rounds of as many micro-batches as it has rows.
  std::int64_t period = 1, depth = 0;
  for (const StageSettings& stage : plan.stages) {
    period = std::min<std::int64_t>(count, std::lcm(period, stage.replicas));
    depth += stage.replicas;
  }
  period *= place(plan).rows;
  const std::int64_t least = std::max<std::int64_t>(kFillings * depth, passes / stages);
  const std::int64_t stride = (least + period - 1) / period * period;
  if (count < 4 * stride) return std::nullopt;

  std::array steps{plan, plan};
  steps[0].micro_batches = static_cast<int>(stride + count % period);
  steps[1].micro_batches = static_cast<int>(2 * stride + count % period);
  // The first micro-batches may have a sample more. Enough of them stay to fill the pipeline, which sets the memory.
  const std::int64_t larger = plan.batch % count, fewest = steps[0].micro_batches;
  const std::int64_t first = std::max(std::min(larger, 2 * depth), larger * fewest / count);
  const double share = static_cast<double>(stride) / static_cast<double>(count - fewest);
  const std::int64_t second = first + std::llround(share * static_cast<double>(larger - first));
  steps[0].batch = static_cast<int>(plan.batch / count * fewest + first);
  steps[1].batch = static_cast<int>(plan.batch / count * (fewest + stride) + second);
  return steps;
}

Simulation extended(const Simulation& shorter, Simulation longer, int micro_batches) {
  const double strides = static_cast<double>(micro_batches - longer.traced_micro_batches) /
                         (longer.traced_micro_batches - shorter.traced_micro_batches);
  const auto extend = [&](double& value, double before) { value += strides * (value - before); };
  extend(longer.step_seconds, shorter.step_seconds);
  Breakdown& parts = longer.breakdown;
  double sum = 0;
  constexpr std::array kExtendedParts{&Breakdown::work,       &Breakdown::imbalance, &Breakdown::bubble,
                                      &Breakdown::transfers,  &Breakdown::reduction, &Breakdown::update,
                                      &Breakdown::collectives};
  for (const auto part : kExtendedParts) {
    extend(parts.*part, shorter.breakdown.*part);
    parts.*part = std::max(0.0, parts.*part);
    sum += parts.*part;
  }
  for (const auto part : kExtendedParts) parts.*part *= sum > 0 ? longer.step_seconds / sum : 0;
  for (int lane = 0; lane < count_of(longer.lane_seconds); ++lane) {
    const auto same = std::ranges::find(shorter.trace.lanes, longer.trace.lanes[lane]);
    if (same != shorter.trace.lanes.end())
      extend(longer.lane_seconds[lane], shorter.lane_seconds[same - shorter.trace.lanes.begin()]);
  }
  for (int device = 0; device < count_of(longer.peak_memory_bytes); ++device) {
    double& peak = longer.peak_memory_bytes[device];
    longer.memory_breakdown[device].activations -= peak;
    extend(peak, std::min(peak, shorter.peak_memory_bytes[device]));
    longer.memory_breakdown[device].activations += peak;
  }
  longer.critical_path.clear();
  return longer;
}

}  // namespace stagecraft
