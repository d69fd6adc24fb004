#include "core/plan/plan.h"

#include <algorithm>

#include <cmath>
#include "core/base/indices.h"
#include "core/settings/table.h"

namespace stagecraft {
namespace {

/// A setting that all stages share carries over to another number of stages.
template <typename T>
void keep_if_shared(std::vector<T>& per_stage) {
  per_stage = all_equal(per_stage) && !per_stage.empty() ? std::vector<T>(1, per_stage.front()) : std::vector<T>();
}

template <typename T>
T for_stage(const std::vector<T>& given, int stage, T otherwise) {
  return given.empty() ? otherwise : given[given.size() == 1 ? 0 : stage];
}

}  // namespace

double reserved_memory(const Machine& machine) {
  constexpr double kLibraries = 2.0 * (1 << 30), kFragmentation = 0.06, kMost = 0.25;
  if (machine.backend != "cuda" || std::isinf(machine.memory)) return 0;
  return std::min(kMost * machine.memory, kLibraries + kFragmentation * machine.memory);
}

double memory_limit(const Machine& machine, std::optional<double> given) {
  return given.value_or(machine.memory - reserved_memory(machine));
}

Sharding sharding_of(const PlanRequest& options) {
  return options.shard_weights == true     ? Sharding::weights
         : options.shard_optimizer == true ? Sharding::optimizer
                                           : Sharding::none;
}

int most_replicas(const Plan& plan) { return std::ranges::max(plan.stages, {}, &StageSettings::replicas).replicas; }

int recomputing_stages(const Plan& plan) {
  return static_cast<int>(std::ranges::count(plan.stages, true, &StageSettings::recompute));
}

StageSettings settings_for_stage(const PlanRequest& options, int stage) {
  const int blocks = for_stage(options.recomputed_blocks, stage, 0);
  const bool recompute = for_stage(options.recompute, stage, blocks > 0);
  return {for_stage(options.replicas, stage, 1), for_stage(options.layer_streams, stage, 1), recompute,
          recompute ? blocks : 0};
}

PlanRequest options_of(const Plan& plan, const Dag& dag, PlanRequest base) {
  PlanRequest options = std::move(base);
  options.devices = plan.devices;
  options.stages.reset();
  options.cut_after.clear();
  options.micro_batches = plan.micro_batches;
  options.schedule = plan.schedule;
  options.schedule_csv = plan.schedule_csv;
  options.stage_streams = plan.stage_streams;
  options.sync_streams = plan.sync_streams;
  options.overlap = plan.overlap;
  options.bandwidth = plan.bandwidth;
  options.memory = plan.memory;
  options.speeds = plan.speeds;
  options.device_order = plan.device_order;
  options.framework = plan.framework;
  // A plan that was made without a GPU leaves this to the machine that runs it.
  if (plan.cuda_graphs || options.cuda_graphs) options.cuda_graphs = plan.cuda_graphs;
  // With the stages' nodes given, these are off unless they are asked for.
  if (plan.tensor_parallel > 1 || options.tensor_parallel) options.tensor_parallel = plan.tensor_parallel;
  if (plan.selective || options.selective) options.selective = plan.selective;
  if (sharding_of(options) != plan.sharding) {
    options.shard_optimizer = options.shard_weights = std::nullopt;
    if (plan.sharding != Sharding::none)
      (plan.sharding == Sharding::weights ? options.shard_weights : options.shard_optimizer) = true;
  }
  options.replicas = options.layer_streams = options.recomputed_blocks = {};
  options.recompute = {};
  options.stage_nodes.assign(plan.stages.size(), {});
  for (int node = 0; node < count_of(dag.nodes); ++node) {
    options.stage_nodes[plan.stage_of[node]].push_back(dag.nodes[node].name);
  }
  for (const StageSettings& stage : plan.stages) {
    options.replicas.push_back(stage.replicas);
    options.layer_streams.push_back(stage.layer_streams);
    options.recompute.push_back(stage.recompute);
    options.recomputed_blocks.push_back(stage.recomputed_blocks);
  }
  if (std::ranges::max(options.recomputed_blocks) == 0) options.recomputed_blocks.clear();
  return options;
}

Settings settled(Settings settings, const Plan& plan, const Dag& dag) {
  settings.options = options_of(plan, dag, std::move(settings.options));
  settings.options.objective = Objective::step_time;
  settings.recipe.batch = plan.batch;
  settings.recipe.precision = plan.precision;
  return settings;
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
    keep_if_shared(saved.recomputed_blocks);
  }
  if (!given.recompute.empty()) saved.recomputed_blocks.clear();
  if (!given.recomputed_blocks.empty()) saved.recompute.clear();
  if (given.shard_optimizer == false) saved.shard_weights.reset();
  if (given.tensor_parallel && *given.tensor_parallel != saved.tensor_parallel.value_or(1)) saved.devices.reset();
  // One stage per device was no wish of the user's, and would forbid fewer devices or more stages.
  if (saved.stage_streams == 1) saved.stage_streams.reset();
  if (!given.replicas.empty() && given.replicas != saved.replicas) saved.devices.reset();
  if (given.devices ? given.devices != saved_devices : saved.devices != saved_devices) {
    saved.speeds.clear();
    saved.device_order.clear();
  }
  if (given.schedule) saved.schedule_csv = given.schedule_csv;
  if (!given.stage_nodes.empty()) saved.stage_nodes = given.stage_nodes;
  Settings result{.options = std::move(saved)};
  const Settings wishes{.options = given};
  for (const Setting& setting : all_settings()) {
    if (!setting.is_default(wishes)) setting.field.set(result, setting.field.get(wishes));
  }
  return result.options;
}

std::vector<int> split_batch(int samples, int micro_batches) {
  std::vector<int> sizes(micro_batches, samples / micro_batches);
  for (int i = 0; i < samples % micro_batches; ++i) ++sizes[i];
  return sizes;
}

}  // namespace stagecraft
