#include "core/planner/micro_batches.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/plan/framework.h"
#include "core/plan/validity.h"
#include "core/planner/candidates.h"
#include "core/planner/cutter.h"
#include "core/planner/layout_search.h"
#include "core/planner/variations.h"
#include "core/simulate/memory.h"

namespace stagecraft {
namespace {

constexpr int kPerPipelineDevice = 4;
constexpr int kUnsizedPasses = 1 << 18;
// Shares of a device's memory: what weights may take before the model needs a pipeline, and what all tensors may take,
// which leaves room for the kernels' own.
constexpr double kWeightsShare = 0.6;
constexpr double kTensorsShare = 0.9;

struct Count {
  int value = 1;
  Diagnostic rule;
};

/// What makes the result depend on the micro-batches; empty if nothing does.
Diagnostic split_cause(const Dag& dag) {
  if (!dag.coupling.empty()) return diagnose("cause-coupling", "samples meet in the node '{}'", dag.coupling);
  if (dag.batch_norm) return diagnose("cause-batch-norm", "BatchNorm normalises over a micro-batch");
  const auto buffer = std::ranges::find_if(dag.state, [](const DagState& it) { return it.changing || it.statistics; });
  if (buffer != dag.state.end())
    return diagnose("cause-buffer", "each micro-batch changes the buffer '{}'", buffer->name);
  return dag.random
             ? diagnose("cause-random", "random numbers, such as dropout's masks, are drawn for each micro-batch")
             : Diagnostic();
}

/// What the options say of the layout.
struct Grid {
  int length = 0;  ///< devices in a pipeline; 0 if that is open
  int copies = 0;
};

Grid grid_of(const Dag& dag, const Brief& options) {
  const int devices = std::max(1, *options.devices / options.tensor_parallel.value_or(1));
  const bool single = options.objective == Objective::bottleneck || std::ranges::any_of(dag.state, &DagState::changing);
  const int given = !options.replicas.empty() ? std::ranges::max(options.replicas) : single ? 1 : 0;
  const int turns = options.stage_streams.value_or(1) * (takes_turns(options) ? 2 : 1);
  const auto stages = fixed_stage_count(options);
  if (!stages && given == 0 && options.pinned.empty() && !takes_turns(options)) return {0, devices};
  const int slots = stages ? divide_up(*stages, turns) : devices;
  const int length = std::clamp(divide_up(devices, std::max(given, 1)), 1, slots);
  return {length, given > 0 ? given : devices / length};
}

Count count_by_layout(const Dag& dag, const Brief& options, const Grid& grid) {
  const int batch = batch_size(options, 0);
  Count count{grid.copies, diagnose("one-per-device", "one for each device")};
  if (grid.length > 1)
    count = {kPerPipelineDevice * grid.length * grid.copies,
             diagnose("per-pipeline-device", "{} for each device of a pipeline", kPerPipelineDevice)};
  if (count.value == 1) return {1, diagnose("batch-whole", "one device takes the batch whole")};
  int most = std::max(1, dag.batch_norm ? batch / kBatchNormSamples : batch);
  most = std::min(most, static_cast<int>(kMaxPasses / 2 / std::max(1, grid.length)));
  if (count.value <= most) return count;
  return {grid.length > 0 && most > grid.copies ? most - most % grid.copies : most,
          dag.batch_norm ? diagnose("keep-samples", "as many as keep {} samples each", kBatchNormSamples)
                         : diagnose("as-batch-allows", "as many as the batch allows")};
}

/// The profile's bytes, else those of the shapes, without anything that was timed or that the tuner chose.
Profile untimed(const Profile& profile) {
  const Dag& dag = profile.dag;
  const Machine& machine = profile.machine;
  Profile plain{.model = profile.model,
                .dag = dag,
                .machine = {.cores = machine.cores,
                            .device_cores = machine.device_cores,
                            .bandwidth = std::isinf(machine.bandwidth) ? kUnlimited : 1,
                            .memory = memory_limit(machine, std::nullopt)},
                .costs = profile.costs,
                .sample_bytes = profile.sample_bytes};
  if (plain.costs.empty()) {
    Costs& costs = plain.costs.emplace_back(Costs{.samples = 1});
    for (const DagNode& it : dag.nodes)
      costs.nodes.push_back({.saved_bytes = it.saved_bytes, .scratch_bytes = it.moved_bytes});
    for (const DagTensor& it : dag.tensors) costs.tensor_bytes.push_back(it.bytes);
  }
  for (Costs& costs : plain.costs) {
    for (int index = 0; index < count_of(dag.nodes); ++index) {
      const DagNode& node = dag.nodes[index];
      NodeCost& cost = costs.nodes[index];
      cost = {.forward = 1 + node.flops,
              .input_grad = 1 + node.flops,
              .weight_grad = node.splittable && node.backward ? 1 + node.flops : 0,
              .saved_bytes = cost.saved_bytes,
              .scratch_bytes = node.splittable ? node.moved_bytes * costs.samples : cost.scratch_bytes};
    }
  }
  return plain;
}

bool some_plan_fits(const Profile& profile, Brief options, const Recipe& recipe, int count) {
  options.micro_batches = count;
  options.bandwidth = kUnlimited;
  options.speeds.clear();
  options.device_order.clear();
  Cutter cutter(profile, options, recipe, {});
  return std::ranges::any_of(Variations(profile, options, recipe).leanest(), [&](const Plan& layout) {
    return cutter.allows(count_of(layout.stages)) && cutter.fits(cutter.cut_quickly(layout));
  });
}

/// Doubles the count until the shortest pipeline that has room for the weights would fit without recomputation, and
/// then until some plan is simulated to fit.
Count count_by_memory(const Profile& profile, const Brief& options, const Recipe& recipe, Grid grid) {
  const double limit = memory_limit(profile.machine, options.memory);
  const int degree = options.tensor_parallel.value_or(1);
  const double weights =
      resident_bytes(profile, options.precision, recipe) / degree / (options.shard_weights == true ? grid.copies : 1);
  if (grid.length == 0 && weights > kWeightsShare * limit) {
    grid.length = static_cast<int>(std::min<double>(grid.copies, std::ceil(weights / (kWeightsShare * limit))));
    grid.copies /= grid.length;
  }
  Count usual = count_by_layout(profile.dag, options, grid);
  if (std::isinf(limit)) return usual;

  const Profile plain = untimed(profile);
  const int batch = batch_size(options, 0), length = std::max(1, grid.length);
  const int stages = fixed_stage_count(options).value_or(*options.devices);
  const int most = std::max(usual.value, std::min({batch, kMaxMicroBatches, static_cast<int>(kMaxPasses / stages)}));
  const auto is_roomy = [&](int count) {
    // The first stage of a pipeline holds as much as the whole model saves for one micro-batch.
    const ActivationBytes bytes = activation_bytes(plain, divide_up(batch, count));
    return weights / length + (bytes.saved + bytes.scratch) / degree <= kTensorsShare * limit;
  };
  int count = usual.value;
  while (count < most && !is_roomy(count)) count = std::min(2 * count, most);
  while (count < most && !some_plan_fits(plain, options, recipe, count)) count = std::min(2 * count, most);
  return count == usual.value ? usual
                              : Count{count, diagnose("enough-to-fit", "enough to fit in {}", format_bytes(limit))};
}

Count ruled_count(const Profile& profile, const Brief& options, const Recipe& recipe) {
  if (options.schedule == kCsvSchedule || profile.fixed_samples > 0) {
    return {micro_batch_candidates(options, profile.fixed_samples).front(),
            options.schedule == kCsvSchedule
                ? diagnose("as-schedule-file", "those of the schedule's file")
                : diagnose("as-exported-size", "each of the {} sample(s) that the model was exported with",
                           profile.fixed_samples)};
  }
  if (!profile.dag.coupling.empty()) return {1, diagnose("stays-whole", "the batch stays whole")};
  if (is_large(profile) && !profile.dag.batch_norm)
    return {most_micro_batches(options), diagnose("one-per-sample", "one for each sample, in a model this large")};
  const Grid grid = grid_of(profile.dag, options);
  return profile.dag.batch_norm ? count_by_layout(profile.dag, options, grid)
                                : count_by_memory(profile, options, recipe, grid);
}

void check_unsplit(const Profile& profile, const Brief& options, const Count& count) {
  const int replicas = options.replicas.empty() ? 1 : std::ranges::max(options.replicas);
  // With a fixed size, --batch says how many micro-batches there are.
  const bool asked = profile.fixed_samples > 0 && options.schedule != kCsvSchedule;
  if ((count.value == 1 || asked) && replicas <= count.value) return;
  const int needed = std::max(count.value, replicas);
  refuse("samples-meet",
         "Samples meet in the node '{}', so splitting the batch changes the loss, but these options need {} "
         "micro-batches: {}. Change them, or give @micro-batches={} to let samples meet only within a micro-batch.",
         profile.dag.coupling, needed,
         needed == count.value ? count.rule : diagnose("one-per-replica", "one for each of the @replicas"), needed);
}

void settle_devices(const Profile& profile, Brief& options) {
  const int pinned_stages = options.pinned.empty() || fixed_stage_count(options) ? 1 : count_of(options.pinned) + 1;
  const int replicas = settings_for_stage(options, 0).replicas;
  Machine machine = profile.machine;
  if (machine.devices == 0 && pinned_stages > 1 && pinned_stages * replicas > device_count(options, machine))
    machine.devices = pinned_stages * replicas;
  options.devices = device_count(options, machine);
  if (pinned_stages > 1 && pinned_stages * replicas > *options.devices) options.stages = pinned_stages;
}

}  // namespace

SettledOptions settle(const Profile& profile, const PlanRequest& options, const Recipe& recipe) {
  SettledOptions settled{brief_of(options, recipe)};
  Brief& it = settled.options;
  restrict_to_framework(it, profile.dag);
  check_division(it.tensor_parallel.value_or(1), sharding_of(it), profile.dag, recipe);
  settle_devices(profile, it);
  if (it.micro_batches) return settled;
  const Dag& dag = profile.dag;
  if (const Diagnostic cause = split_cause(dag); !cause.empty()) {
    const bool coupled = !dag.coupling.empty();
    if (coupled && profile.fixed_samples > 0 && !it.batch) it.batch = profile.fixed_samples;
    const Count count = ruled_count(profile, it, recipe);
    if (coupled) check_unsplit(profile, it, count);
    it.micro_batches = count.value;
    settled.count_reason = diagnose(
        "count-reason", "{} micro-batch(es): {}. The count changes the result, since {}; @micro-batches sets another.",
        count.value, count.rule, cause);
  } else if (!profile.costs.empty() && profile.costs.front().samples == 0 && it.schedule != kCsvSchedule) {
    // Costs that do not depend on the micro-batch size cannot tell how to split a batch.
    const int stages = fixed_stage_count(options).value_or(std::min(*it.devices, count_of(dag.nodes)));
    it.micro_batches = std::min(
        {kPerPipelineDevice * *it.devices, std::max(1, kUnsizedPasses / stages), it.batch.value_or(kMaxBatch)});
  }
  return settled;
}

}  // namespace stagecraft
