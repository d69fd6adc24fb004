#include "core/plan/plan.h"

#include <algorithm>

#include "core/base/indices.h"

namespace stagecraft {
namespace {

template <typename T>
void replace(std::optional<T>& saved, const std::optional<T>& given) {
  if (given) saved = given;
}

template <typename T>
void replace(std::vector<T>& saved, const std::vector<T>& given) {
  if (!given.empty()) saved = given;
}

/// A setting that all stages share carries over to another number of stages.
template <typename T>
void keep_if_shared(std::vector<T>& per_stage) {
  per_stage.resize(all_equal(per_stage) && !per_stage.empty() ? 1 : 0);
}

template <typename T>
T for_stage(const std::vector<T>& given, int stage, T otherwise) {
  return given.empty() ? otherwise : given[given.size() == 1 ? 0 : stage];
}

}  // namespace

int most_replicas(const Plan& plan) { return std::ranges::max(plan.stages, {}, &StageSettings::replicas).replicas; }

int recomputing_stages(const Plan& plan) {
  return static_cast<int>(std::ranges::count(plan.stages, true, &StageSettings::recompute));
}

StageSettings settings_for_stage(const PlanRequest& options, int stage) {
  return {for_stage(options.replicas, stage, 1), for_stage(options.layer_streams, stage, 1),
          for_stage(options.recompute, stage, false)};
}

PlanRequest options_of(const Plan& plan, const Dag& dag) {
  PlanRequest options{.devices = plan.devices,
                      .batch = plan.batch,
                      .micro_batches = plan.micro_batches,
                      .schedule = plan.schedule,
                      .schedule_csv = plan.schedule_csv,
                      .stage_streams = plan.stage_streams,
                      .sync_streams = plan.sync_streams,
                      .overlap = plan.overlap,
                      .precision = plan.precision,
                      .bandwidth = plan.bandwidth,
                      .memory = plan.memory,
                      .speeds = plan.speeds,
                      .device_order = plan.device_order};
  options.stage_nodes.resize(plan.stages.size());
  for (int node = 0; node < count_of(dag.nodes); ++node) {
    options.stage_nodes[plan.stage_of[node]].push_back(dag.nodes[node].name);
  }
  for (const StageSettings& stage : plan.stages) {
    options.replicas.push_back(stage.replicas);
    options.layer_streams.push_back(stage.layer_streams);
    options.recompute.push_back(stage.recompute);
  }
  return options;
}

PlanRequest override_options(PlanRequest saved, const PlanRequest& given) {
  const std::optional<int> saved_devices = saved.devices;
  const int saved_stages = count_of(saved.stage_nodes);
  const int stages = given.cut_after.empty() ? given.stages.value_or(saved_stages) : count_of(given.cut_after) + 1;
  const bool new_rules = !given.pinned.empty() || given.module_cuts;
  if (!given.cut_after.empty() || stages != saved_stages || new_rules) {
    saved.stage_nodes.clear();
    saved.cut_after.clear();
    saved.stages.reset();
    if (stages == saved_stages && stages > 0) saved.stages = stages;
  }
  if (stages != saved_stages) {
    keep_if_shared(saved.replicas);
    keep_if_shared(saved.layer_streams);
    keep_if_shared(saved.recompute);
  }
  // One stage per device was no wish of the user's, and would forbid fewer devices or more stages.
  if (saved.stage_streams == 1) saved.stage_streams.reset();
  if (!given.replicas.empty() && given.replicas != saved.replicas) saved.devices.reset();
  if (given.devices ? given.devices != saved_devices : saved.devices != saved_devices) {
    saved.speeds.clear();
    saved.device_order.clear();
  }
  if (!given.machine.empty()) saved.machine = given.machine;
  saved.module_cuts |= given.module_cuts;
  if (given.schedule) saved.schedule_csv = given.schedule_csv;

  replace(saved.backend, given.backend);
  replace(saved.devices, given.devices);
  replace(saved.stages, given.stages);
  replace(saved.cut_after, given.cut_after);
  replace(saved.stage_nodes, given.stage_nodes);
  replace(saved.replicas, given.replicas);
  replace(saved.layer_streams, given.layer_streams);
  replace(saved.recompute, given.recompute);
  replace(saved.batch, given.batch);
  replace(saved.micro_batches, given.micro_batches);
  replace(saved.schedule, given.schedule);
  replace(saved.stage_streams, given.stage_streams);
  replace(saved.sync_streams, given.sync_streams);
  replace(saved.overlap, given.overlap);
  replace(saved.precision, given.precision);
  replace(saved.bandwidth, given.bandwidth);
  replace(saved.memory, given.memory);
  replace(saved.speeds, given.speeds);
  replace(saved.device_order, given.device_order);
  replace(saved.pinned, given.pinned);
  saved.objective = given.objective;
  return saved;
}

std::vector<int> split_batch(int samples, int micro_batches) {
  std::vector<int> sizes(micro_batches, samples / micro_batches);
  for (int i = 0; i < samples % micro_batches; ++i) ++sizes[i];
  return sizes;
}

}  // namespace stagecraft
