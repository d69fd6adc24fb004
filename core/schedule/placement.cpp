#include "core/schedule/placement.h"

#include <numeric>

#include "core/base/error.h"
#include "core/base/indices.h"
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
  return std::accumulate(copies.begin(), copies.end(), 0);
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
    for (placement.rows = std::min(stages, plan.devices * plan.stage_streams);; --placement.rows) {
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
  for (int replica = 0; replica < std::ranges::max(copies); ++replica) {
    for (int slot = 0; slot < count_of(copies); ++slot) {
      if (replica >= copies[slot]) continue;
      const int next = placement.used_devices++;
      devices[slot].push_back(next < count_of(plan.device_order) ? plan.device_order[next] : next);
      placement.devices = std::max(placement.devices, devices[slot].back() + 1);
    }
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
