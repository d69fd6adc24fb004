#include "core/schedule/placement.h"

#include <numeric>

#include <utility>
#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/plan/framework.h"
#include "core/schedule/generators.h"
#include "core/schedule/schedule_csv.h"

namespace stagecraft {
namespace {

/// Per device of one pipeline: how many copies of it there are.
std::vector<int> copies_per_slot(const Plan& plan, const Placement& placement) {
  std::vector<int> copies(divide_up(placement.rows, plan.stage_streams));
  for (int stage = 0; stage < count_of(plan.stages); ++stage) {
    int& slot = copies[placement.row_of[stage] / plan.stage_streams];
    slot = std::max(slot, plan.stages[stage].replicas);
  }
  return copies;
}

int devices_needed(const Plan& plan, const Placement& placement) {
  const auto copies = copies_per_slot(plan, placement);
  return plan.tensor_parallel * std::accumulate(copies.begin(), copies.end(), 0);
}

Placement rows_of(const Plan& plan) {
  const int stages = count_of(plan.stages);
  Placement placement{.rows = stages, .row_of = std::vector<int>(stages)};
  std::iota(placement.row_of.begin(), placement.row_of.end(), 0);
  if (plan.schedule == kCsvSchedule) {
    const Schedule schedule = parse_schedule_csv(plan.schedule_csv, "the schedule");
    if (schedule.stages != stages) {
      refuse("schedule-stages", "@schedule: the file has {} stages, but the plan has {}. Make them agree.",
             schedule.stages, stages);
    }
    placement.rows = count_of(schedule.rows);
    for (int row = 0; row < placement.rows; ++row) {
      for (const Pass& pass : schedule.rows[row]) placement.row_of[pass.stage] = row;
    }
  } else if (const auto row_of = find_generator(plan.schedule).row_of) {
    for (placement.rows = std::min(stages, std::max(1, plan.devices / plan.tensor_parallel) * plan.stage_streams);;
         --placement.rows) {
      for (int stage = 0; stage < stages; ++stage) placement.row_of[stage] = row_of(stage, placement.rows);
      if (placement.rows == 1 || devices_needed(plan, placement) <= plan.devices) break;
    }
  }
  return placement;
}

}  // namespace

Placement place(const Plan& plan) {
  Placement placement = rows_of(plan);
  if (const int needed = devices_needed(plan, placement); needed > plan.devices) {
    refuse("too-few-devices",
           "@devices is {}, but these stages and replicas need {}. Give more devices, fewer stages or replicas, or let "
           "stages share a device with @stage-streams.",
           plan.devices, needed);
  }
  const auto copies = copies_per_slot(plan, placement);
  std::vector<std::vector<int>> devices(copies.size());
  const int most = std::ranges::max(copies), slots = count_of(copies);
  const bool adjoin = replicas_adjoin(plan);
  for (int place = 0; place < most * slots; ++place) {
    const int slot = adjoin ? place / most : place % slots;
    if ((adjoin ? place % most : place / slots) >= copies[slot]) continue;
    const int next = std::exchange(placement.used_devices, placement.used_devices + plan.tensor_parallel);
    devices[slot].push_back(next < count_of(plan.device_order) ? plan.device_order[next] : next);
    placement.devices = std::max(placement.devices, devices[slot].back() + plan.tensor_parallel);
  }
  for (int stage = 0; stage < count_of(plan.stages); ++stage) {
    const int row = placement.row_of[stage];
    auto& lanes = placement.lanes.emplace_back();
    for (int replica = 0; replica < plan.stages[stage].replicas; ++replica) {
      lanes.push_back({devices[row / plan.stage_streams][replica], LaneRole::compute, row % plan.stage_streams});
    }
  }
  return placement;
}

}  // namespace stagecraft
