#pragma once

#include <string>

#include "core/plan/plan.h"
#include "core/settings/table.h"

namespace stagecraft {

// Changes to a request that has its devices and stages. Each opens or adjusts what depended on the old value.

/// Any setting, by way of the functions below where it needs one.
void edit_setting(Settings& settings, const Change& change);

/// Leaves the boundaries that are not pinned to the planner.
void open_cuts(PlanRequest& options);
/// Leaves the stages, their settings and the micro-batches to the planner as well.
void open_layout(PlanRequest& options);
void set_devices(PlanRequest& options, int devices);
/// The two devices take each other's stages.
void swap_devices(PlanRequest& options, int a, int b);
/// A preset's name or a machine file, with its devices; empty for the one that was profiled. The layout is left to
/// the planner. Throws InputError.
void set_machine(PlanRequest& options, const std::string& machine);
/// Adds devices if the stage's replicas need them.
void set_stage_settings(PlanRequest& options, int stage, const StageSettings& settings);
/// Takes everything from the plan. Pins that are not among its boundaries go when it is planned.
void set_plan(Settings& settings, const Plan& plan, const Dag& dag);
/// Leaves the cuts to the planner. New stages take the settings of the last.
void set_stages(PlanRequest& options, int stages);
/// Schedules whose stages take turns on the lanes get two stages a lane, and the others go back to one.
void set_schedule(PlanRequest& options, const std::string& schedule);
/// With the stages and micro-batches that the CSV file is for. Throws InputError.
void set_schedule_file(PlanRequest& options, const std::string& path);
/// Takes the plan's cuts and the settings of its stages.
void set_partition(PlanRequest& options, const Plan& plan, const Dag& dag);
/// A setting that all stages share then holds for any number of them.
void collapse_stage_lists(PlanRequest& options);

/// What a request starts with where nothing says how many there are.
inline constexpr int kFirstDevices = 2;

}  // namespace stagecraft
