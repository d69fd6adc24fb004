#include "core/api/sweeps.h"

#include "core/base/error.h"
#include "core/planner/edits.h"

namespace stagecraft {
namespace {

constexpr int kMostMicroBatches = 256;
constexpr int kMostStreams = 4;
constexpr int kDevicesAtLeast = 8;

/// 1, 2, 3, 4, 6, 8, 12 and so on, with the plan's own value among them.
std::vector<int> values_up_to(int most, int own) {
  std::vector<int> values{own};
  for (int power = 1; power <= most; power *= 2)
    values.insert(values.end(), {power, std::min(most, power + power / 2)});
  sort_unique(values);
  return values;
}

/// Nothing but the setting changes, so the simulator alone can answer.
Snapshot simulated(const Snapshot& snapshot, const Plan& plan) {
  return {snapshot.request, snapshot.measurement, plan, simulate(snapshot.profile(), plan, snapshot.request.recipe)};
}

Snapshot variant(const Snapshot& snapshot, Sweep sweep, int value, const std::stop_token& stop) {
  Plan plan = snapshot.plan;
  if (sweep == Sweep::micro_batches) {
    plan.micro_batches = value;
    if (const int fixed = snapshot.profile().fixed_samples; fixed > 0) plan.batch = fixed * value;
    return simulated(snapshot, plan);
  }
  if (sweep == Sweep::layer_streams) {
    for (StageSettings& stage : plan.stages) stage.layer_streams = value;
    return simulated(snapshot, plan);
  }
  if (sweep == Sweep::stage_streams && value == plan.stage_streams) return snapshot;

  Settings request = request_of(snapshot);
  PlanRequest& options = request.options;
  options.pinned.clear();
  if (sweep == Sweep::stage_streams) {
    set_stages(options, divide_up(snapshot.stage_count(), plan.stage_streams) * value);
    options.stage_streams = value;
    options.micro_batches = plan.micro_batches;
  } else {
    open_layout(options);
    set_devices(options, value);
    options.stages = sweep == Sweep::pipeline ? value : 1;
    options.replicas = {sweep == Sweep::pipeline ? 1 : value};
  }
  return plan_request(request, snapshot.measurement, stop);
}

}  // namespace

void run_sweeps(const Snapshot& snapshot, const std::function<void(const SweepPoint&)>& found,
                const std::stop_token& stop) {
  const Plan& plan = snapshot.plan;
  const std::vector<int> devices =
      values_up_to(std::clamp(2 * plan.devices, kDevicesAtLeast, kMaxDevices), plan.devices);
  const std::pair<Sweep, std::vector<int>> sweeps[] = {
      {Sweep::micro_batches, values_up_to(std::min(plan.batch, kMostMicroBatches), plan.micro_batches)},
      {Sweep::layer_streams, values_up_to(kMostStreams, plan.stages.front().layer_streams)},
      {Sweep::data_parallel, devices},
      {Sweep::stage_streams, values_up_to(kMostStreams, plan.stage_streams)},
      {Sweep::pipeline, devices}};
  for (const auto& [sweep, values] : sweeps) {
    for (const int value : values) {
      if (stop.stop_requested()) return;
      try {
        const Snapshot result = variant(snapshot, sweep, value, stop);
        found({sweep, value, result.throughput(), result.fits(), result.plan});
      } catch (const InputError&) {
        continue;  // such as more stages than nodes, or a count that a schedule's file does not have
      }
    }
  }
}

}  // namespace stagecraft
