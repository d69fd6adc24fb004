#include "core/planner/edits.h"

#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/estimate/machine_file.h"
#include "core/planner/candidates.h"
#include "core/schedule/schedule_csv.h"

namespace stagecraft {
namespace {

template <typename Edit>
void change_stage_lists(PlanRequest& options, const Edit& change) {
  change(options.replicas);
  change(options.layer_streams);
  change(options.recompute);
  if (!options.recomputed_blocks.empty()) change(options.recomputed_blocks);
}

}  // namespace

void edit_setting(Settings& settings, const Change& change) {
  const auto& [setting, value] = change;
  PlanRequest& options = settings.options;
  if (setting->name == "devices") return set_devices(options, value);
  if (setting->name == "stages") return set_stages(options, value);
  if (setting->name == "machine") return set_machine(options, value);
  if (setting->name == "schedule")
    return is_file(value.get<std::string>()) ? set_schedule_file(options, value) : set_schedule(options, value);
  // Each copy of a stage gets the devices that it now needs.
  if (setting->name == "tensor-parallel" && options.devices) {
    const int groups = std::max(1, *options.devices / options.tensor_parallel.value_or(1));
    set_devices(options, std::min(kMaxDevices, groups * (value.is_null() ? 1 : value.get<int>())));
  }
  if (setting->name == "shard-weights" && value == true) options.shard_optimizer.reset();
  if (setting->name == "shard-optimizer" && value == false) options.shard_weights.reset();
  setting->field.set(settings, value);
  if (setting->name == "framework") {
    open_layout(options);
    options.sync_streams.reset();
    options.overlap.reset();
  }
  if (setting->name == "objective" || (setting->name == "module-cuts" && options.module_cuts)) open_cuts(options);
}

void collapse_stage_lists(PlanRequest& options) {
  change_stage_lists(options, [](auto& list) {
    if (all_equal(list)) list.resize(1);
  });
}

void open_layout(PlanRequest& options) {
  open_cuts(options);
  change_stage_lists(options, [](auto& list) { list.clear(); });
  options.stages.reset();
  options.stage_streams.reset();
  options.micro_batches.reset();
  options.schedule.reset();
  options.schedule_csv.clear();
  options.device_order.clear();
  options.tensor_parallel.reset();
  options.shard_optimizer = options.shard_weights = options.selective = std::nullopt;
}

void set_devices(PlanRequest& options, int devices) {
  if (options.devices == devices) return;
  options.devices = devices;
  options.device_order.clear();
  if (!options.speeds.empty()) options.speeds.resize(devices, 1);
}

void swap_devices(PlanRequest& options, int a, int b) {
  std::vector<int>& order = options.device_order;
  for (int device = count_of(order); device < *options.devices; ++device) order.push_back(device);
  if (std::max(a, b) < count_of(order)) std::iter_swap(std::ranges::find(order, a), std::ranges::find(order, b));
  if (std::ranges::is_sorted(order)) order.clear();
}

void set_machine(PlanRequest& options, const std::string& machine) {
  if (options.machine == machine) return;
  int devices = machine.empty() ? std::min(*options.devices, kFirstDevices) : load_machine(machine).devices;
  // A preset is one node, of which the cluster has as many as before.
  if (!options.machine.empty() && !machine.empty() && !is_file(machine) &&
      *options.devices > load_machine(options.machine).devices)
    devices = *options.devices;
  open_layout(options);
  options.machine = machine;
  options.memory.reset();
  options.bandwidth.reset();
  options.speeds.clear();
  set_devices(options, devices);
}

void set_stage_settings(PlanRequest& options, int stage, const StageSettings& settings) {
  const bool more_replicas = settings.replicas > settings_for_stage(options, stage).replicas;
  change_stage_lists(options, [&](auto& list) { list.resize(*options.stages, list.front()); });
  options.replicas[stage] = settings.replicas;
  options.layer_streams[stage] = settings.layer_streams;
  options.recompute[stage] = settings.recompute;
  options.recomputed_blocks.resize(*options.stages);
  options.recomputed_blocks[stage] = settings.recompute ? settings.recomputed_blocks : 0;
  if (std::ranges::max(options.recomputed_blocks) == 0) options.recomputed_blocks.clear();
  collapse_stage_lists(options);
  if (!more_replicas) return;
  PlanRequest unbounded = options;
  unbounded.devices.reset();
  unbounded.speeds.clear();
  unbounded.device_order.clear();
  set_devices(options, std::max(*options.devices, device_count(unbounded, 1)));
}

void set_plan(Settings& settings, const Plan& plan, const Dag& dag) {
  settings.options = options_of(plan, dag, std::move(settings.options));
  settings.options.stages = count_of(plan.stages);
  collapse_stage_lists(settings.options);
  settings.recipe.batch = plan.batch;
}

void open_cuts(PlanRequest& options) {
  options.stage_nodes.clear();
  options.cut_after.clear();
}

void set_stages(PlanRequest& options, int stages) {
  if (options.stages == stages) return;
  options.stages = stages;
  open_cuts(options);
  if (count_of(options.pinned) >= stages) options.pinned.resize(stages - 1);
  change_stage_lists(options, [&](auto& list) {
    if (list.size() > 1) list.resize(stages, list.back());
  });
}

void set_schedule(PlanRequest& options, const std::string& schedule) {
  const bool took_turns = takes_turns(options);
  options.schedule = schedule;
  options.schedule_csv.clear();
  if (takes_turns(options) == took_turns) return;
  const int lanes =
      std::max(*options.devices / (std::ranges::max(options.replicas) * options.tensor_parallel.value_or(1)), 1) *
      options.stage_streams.value_or(1);
  set_stages(options, took_turns ? std::min(*options.stages, lanes) : std::max(*options.stages, 2 * lanes));
}

void set_schedule_file(PlanRequest& options, const std::string& path) {
  options.schedule = kCsvSchedule;
  options.schedule_csv = read_file(path);
  set_stages(options, parse_schedule_csv(options.schedule_csv, path).stages);
  options.micro_batches.reset();
}

void set_partition(PlanRequest& options, const Plan& plan, const Dag& dag) {
  PlanRequest given = options_of(plan, dag);
  options.stages = count_of(plan.stages);
  options.stage_nodes = std::move(given.stage_nodes);
  options.replicas = std::move(given.replicas);
  options.layer_streams = std::move(given.layer_streams);
  options.recompute = std::move(given.recompute);
  options.recomputed_blocks = std::move(given.recomputed_blocks);
  collapse_stage_lists(options);
}

}  // namespace stagecraft
