#include "core/planner/candidates.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/plan/validity.h"
#include "core/schedule/generators.h"
#include "core/schedule/placement.h"
#include "core/schedule/schedule_csv.h"
#include "core/simulate/cost_model.h"

namespace stagecraft {
namespace {

// With this many micro-batches for each device, the bubble is too small for more to pay.
constexpr int kMicroBatchesPerDevice = 8;
constexpr int kShortPipeline = 8;
constexpr int kLongestTail = 3;
constexpr int kMostSlowKinds = 3;  // of devices to leave out

std::optional<Schedule> schedule_file(const PlanRequest& options) {
  if (options.schedule != kCsvSchedule) return std::nullopt;
  return parse_schedule_csv(options.schedule_csv, "the schedule");
}

/// Replicas would each change their own copy of a buffer, so the planner adds none to such a model.
bool may_replicate(const PlanRequest& options, const Profile& profile) {
  return options.replicas.empty() && options.objective == Objective::step_time &&
         std::ranges::none_of(profile.dag.state, &DagState::changing);
}

int micro_batch_limit(const Brief& options, const Profile& profile) {
  const bool fixed = options.micro_batches || profile.fixed_samples > 0;
  return fixed ? micro_batch_candidates(options, profile.fixed_samples).front() : most_micro_batches(options);
}

/// Stages are spread over the devices first: they share one only if they must, and are replicated only onto spare ones.
std::vector<Plan> layouts_for_stages(const Brief& options, const Profile& profile, int devices, int stages) {
  const auto file = schedule_file(options);
  const int rows = file ? count_of(file->rows) : stages;
  int streams = options.stage_streams.value_or(1);
  if (!options.stage_streams && !takes_turns(options) && all_equal(options.replicas)) {
    streams = std::min(kMaxStreams, divide_up(rows, std::max(1, devices / settings_for_stage(options, 0).replicas)));
  }
  std::vector<Plan> plans{layout_of(options, profile, devices, stages, 1, streams)};
  const int spare = devices / divide_up(rows, streams);
  const int useful = std::min(spare, file ? spare : micro_batch_limit(options, profile));
  if (may_replicate(options, profile) && useful > 1)
    plans.push_back(layout_of(options, profile, devices, stages, useful, streams));
  if (may_replicate(options, profile) && options.shard_weights != true && !file && !takes_turns(options) &&
      streams == 1 && spare > 0 && useful == spare && devices % stages > 0) {
    // The first stages hold the most activations, so they get the devices that are left over.
    Plan& uneven = plans.emplace_back(layout_of(options, profile, devices, stages, spare, streams));
    for (int stage = 0; stage < devices % stages; ++stage) ++uneven.stages[stage].replicas;
  }
  return plans;
}

std::vector<Plan> layouts_for_devices(const Brief& options, const Profile& profile, int devices) {
  const int streams = options.stage_streams.value_or(1);
  const int per_device = streams * (takes_turns(options) ? 2 : 1);
  const int nodes = count_of(profile.dag.nodes);
  const auto pipeline = [&](int length, int replicas) {
    return layout_of(options, profile, devices, std::clamp(length * per_device, 1, nodes), replicas, streams);
  };
  const int given_replicas = settings_for_stage(options, 0).replicas;
  if (options.objective == Objective::bottleneck) return {pipeline(devices / given_replicas, 1)};
  std::vector<Plan> plans{pipeline(1, 1)};
  const auto add = [&](Plan plan) {
    if (!contains(plans, plan)) plans.push_back(std::move(plan));
  };
  // More CPU devices than cores, or more replicas than micro-batches, only get in each other's way.
  const int replica_limit = may_replicate(options, profile) ? micro_batch_limit(options, profile) : 1;
  for (const int usable : {devices, std::min(devices, profile.machine.cores)}) {
    const int share = usable / given_replicas;
    for (int length = 1; length <= share; ++length) {
      const int replicas = share / length;
      // Of the lengths that leave room for equally many replicas, short ones and the longest.
      if (length <= kShortPipeline || std::has_single_bit(static_cast<unsigned>(length)) || length == share / replicas)
        add(pipeline(length, std::min(replicas, replica_limit)));
    }
  }
  // Where the last layers hold most of the weights, as in VGG, they run on a few devices and the others on many.
  for (int tail = 1; tail <= kLongestTail && per_device == 1 && tail < std::min(nodes, devices - 1); ++tail) {
    if (devices - tail > replica_limit || options.shard_weights == true) continue;
    Plan plan = pipeline(tail + 1, 1);
    plan.stages.front().replicas = devices - tail;
    add(std::move(plan));
  }
  return plans;
}

}  // namespace

Plan layout_of(const Brief& options, const Profile& profile, int devices, int stages, int replicas, int streams) {
  Plan plan{.devices = devices,
            .batch = batch_size(options, profile.fixed_samples),
            .schedule = options.schedule.value_or("1f1b"),
            .schedule_csv = options.schedule_csv,
            .stage_streams = streams,
            .sync_streams = options.sync_streams.value_or(1),
            .overlap = options.overlap.value_or(true),
            .precision = options.precision,
            .bandwidth = options.bandwidth,
            .memory = options.memory,
            .speeds = options.speeds,
            .device_order = options.device_order,
            .cuda_graphs = options.cuda_graphs.value_or(false),
            .tensor_parallel = options.tensor_parallel.value_or(1),
            .sharding = sharding_of(options),
            .selective = options.selective.value_or(false),
            .framework = options.framework};
  for (int stage = 0; stage < stages; ++stage) {
    plan.stages.push_back(settings_for_stage(options, stage));
    if (options.replicas.empty()) plan.stages.back().replicas = replicas;
  }
  return plan;
}

bool takes_turns(const PlanRequest& options) {
  return options.schedule && options.schedule != kCsvSchedule && find_generator(*options.schedule).row_of != nullptr;
}

int batch_size(const Brief& options, int fixed_samples) {
  if (options.batch) return *options.batch;
  if (fixed_samples == 0) return std::max(kDefaultBatch, options.micro_batches.value_or(1));
  return fixed_samples * options.micro_batches.value_or(std::max(1, kDefaultBatch / fixed_samples));
}

std::optional<int> fixed_stage_count(const PlanRequest& options) {
  if (const auto stages = stage_count(options)) return stages;
  const auto file = schedule_file(options);
  return file ? std::optional(file->stages) : std::nullopt;
}

int device_count(const PlanRequest& options, int available) {
  check_options(options);
  if (options.devices) return *options.devices;
  if (!options.speeds.empty()) return count_of(options.speeds);
  if (!options.device_order.empty()) return count_of(options.device_order);
  const auto stages = fixed_stage_count(options);
  const int replicas = settings_for_stage(options, 0).replicas * options.tensor_parallel.value_or(1);
  if (!stages) return std::max(available, replicas);
  Plan plan = layout_of({options}, {}, kMaxDevices, *stages, 1, options.stage_streams.value_or(1));
  if (takes_turns(options)) return std::min(kMaxDevices, divide_up(*stages, 2 * plan.stage_streams) * replicas);
  return place(plan).devices;
}

int device_count(const PlanRequest& options, const Machine& machine) {
  const int count = device_count(options, machine.cores > 0 ? machine.cores / machine.device_cores : 1);
  const bool given = options.devices || !options.speeds.empty() || !options.device_order.empty();
  return machine.devices > 0 && !given ? machine.devices : count;
}

int most_micro_batches(const Brief& options) { return std::min(batch_size(options, 0), kMaxMicroBatches); }

std::vector<Plan> layout_candidates(const Brief& options, const Profile& profile) {
  const int devices = device_count(options, profile.machine);
  const auto stages = fixed_stage_count(options);
  if (stages > count_of(profile.dag.nodes)) {
    refuse("more-stages-than-nodes",
           "@stages is {}, but the model's {} nodes can be cut into at most {} stages. Give fewer.", *stages,
           profile.dag.nodes.size(), profile.dag.nodes.size());
  }
  const auto layouts_on = [&](int usable) {
    const int groups = std::max(1, usable / options.tensor_parallel.value_or(1));
    std::vector<Plan> found =
        stages ? layouts_for_stages(options, profile, groups, *stages) : layouts_for_devices(options, profile, groups);
    for (Plan& plan : found) plan.devices = usable;
    // Whoever asks for sharding means there to be replicas.
    const auto shards = [](const Plan& it) {
      return most_replicas(it) > 1 &&
             std::ranges::min(it.stages, {}, &StageSettings::replicas).replicas == most_replicas(it);
    };
    if (sharding_of(options) != Sharding::none && std::ranges::any_of(found, shards))
      std::erase_if(found, std::not_fn(shards));
    return found;
  };
  auto plans = layouts_on(devices);
  const int fewest = place(plans.front()).used_devices;
  // Copies share the micro-batches equally, so a slow device may do more harm than good.
  const std::vector<double>& speeds = options.speeds.empty() ? profile.machine.speeds : options.speeds;
  if (all_equal(speeds) || !options.device_order.empty() || !may_replicate(options, profile) ||
      options.tensor_parallel > 1)
    return plans;
  const auto speed = [&](int device) { return speeds[device % speeds.size()]; };
  std::vector<int> order(devices);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), speed);
  for (int usable = devices - 1, tried = 0; usable >= fewest && tried < kMostSlowKinds; --usable) {
    if (speed(order[usable]) == speed(order[usable - 1])) continue;
    ++tried;
    for (Plan& plan : layouts_on(usable)) {
      plan.devices = devices;
      plan.device_order = order;
      plans.push_back(std::move(plan));
    }
  }
  return plans;
}

std::vector<int> micro_batch_candidates(const Brief& options, int fixed_samples) {
  if (options.micro_batches) return {*options.micro_batches};
  const int batch = batch_size(options, fixed_samples);
  int groups = 0, widest = 1;
  for (const int replicas : options.replicas) {
    groups = std::gcd(groups, replicas);
    widest = std::max(widest, replicas);
  }
  if (const auto file = schedule_file(options)) return {file->micro_batches * std::max(groups, 1)};
  if (fixed_samples > 0) {
    if (batch % fixed_samples != 0)
      reject_fixed_size(fixed_samples, diagnose("batch-no-multiple", "@batch {} is no multiple of that", batch));
    return {batch / fixed_samples};
  }
  const int devices = std::max(device_count(options, 2), fixed_stage_count(options).value_or(1));
  const int most = std::min(most_micro_batches(options), kMicroBatchesPerDevice * devices);
  std::vector<int> counts;
  // Multiples of the replica and device counts give every copy the same work.
  for (const int unit : {1, widest, options.devices.value_or(1)}) {
    for (int count = unit; count <= most; count *= 2) counts.push_back(count);
  }
  sort_unique(counts);
  return counts;
}

}  // namespace stagecraft
