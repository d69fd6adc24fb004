#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "core/partition/boundaries.h"
#include "core/api/snapshot.h"

namespace stagecraft::gui {

struct Source {
  Settings request;
  bool is_plan = false;
};

/// From a zoo name or a file. Throws InputError for a missing or foreign file, or a damaged plan.
Source read_source(const std::string& name);
/// With a number of devices, and with paths that hold in any folder.
Settings completed(Settings request);
Settings example_request();
bool is_profile(const std::string& model);
bool same_nodes(const Dag& a, const Dag& b);

/// Leaves nothing open: what is saved, and what is trained.
Settings plan_file_of(const Snapshot& snapshot);
/// What an edit starts from: the same, except that what was left to the planner, apart from the cuts, still is.
Settings request_of(const Snapshot& snapshot);

/// Throws InputError if the request cannot be met. A plan that only exceeds the memory is returned: it is for the
/// problems list to say so. `progress` is told the share that is done.
Snapshot plan_request(const Settings& request, const MeasurementPtr& measurement, const std::stop_token& stop = {},
                      const std::function<void(double)>& progress = {});

/// Leaves the boundaries that are not pinned to the planner.
void open_cuts(PlanRequest& options);
/// Leaves the stages, their settings and the micro-batches to the planner as well.
void open_layout(PlanRequest& options);
void set_devices(PlanRequest& options, int devices);
/// The two devices take each other's stages.
void swap_devices(PlanRequest& options, int a, int b);
/// A preset's name or a machine file, with its devices; empty for the one that was profiled. Throws InputError.
void set_machine(PlanRequest& options, const std::string& machine);
/// Adds devices if the stage's replicas need them.
void set_stage_settings(PlanRequest& options, int stage, const StageSettings& settings);
/// Takes everything from the plan. Pins that are not among its boundaries go when it is planned.
void set_plan(PlanRequest& options, const Plan& plan, const Dag& dag);
/// Per pinned boundary, the names of its antichain.
std::vector<std::vector<std::string>> pin_names(const Dag& dag, const StageOf& stage_of,
                                                const std::vector<bool>& pinned);
/// Leaves the cuts to the planner. New stages take the settings of the last.
void set_stages(PlanRequest& options, int stages);
/// Schedules whose stages take turns on the lanes get two stages a lane, and the others go back to one.
void set_schedule(PlanRequest& options, const std::string& schedule);
/// With the stages and micro-batches that the CSV file is for. Throws InputError.
void set_schedule_file(PlanRequest& options, const std::string& path);
/// Takes the plan's cuts and the settings of its stages.
void set_partition(PlanRequest& options, const Plan& plan, const Dag& dag);

}  // namespace stagecraft::gui
