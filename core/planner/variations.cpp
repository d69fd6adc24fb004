#include "core/planner/variations.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/base/indices.h"
#include "core/estimate/node_costs.h"
#include "core/model/blocks.h"
#include "core/plan/validity.h"
#include "core/planner/candidates.h"
#include "core/schedule/generators.h"
#include "core/schedule/placement.h"
#include "core/schedule/schedule_csv.h"
#include "core/simulate/cost_model.h"
#include "core/simulate/memory.h"

namespace stagecraft {
namespace {

constexpr int kMostTriedStreams = 4;
constexpr int kMostTriedOrders = 24;
// The update of a smaller state takes a few milliseconds, so timing noise would decide whether it is sharded.
constexpr double kLeastShardedBytes = 32 << 20;

bool stages_take_turns(const std::string& schedule) { return takes_turns({.schedule = schedule}); }

Plan recomputing(Plan plan) {
  for (StageSettings& stage : plan.stages) stage.recompute = true;
  return plan;
}

/// At most.
int shard_count(const Plan& plan) { return plan.sharding != Sharding::none ? most_replicas(plan) : 1; }

/// The devices that share one copy of the model.
int pipeline_length(const Plan& plan) { return divide_up(place(plan).rows, plan.stage_streams); }

}  // namespace

Variations::Variations(const Profile& profile, const Brief& options, const Recipe& recipe)
    : profile_(profile),
      options_(options),
      resident_bytes_(resident_bytes(profile, options.precision, recipe)),
      counts_(micro_batch_candidates(options, profile.fixed_samples)),
      count_is_open_(!options.micro_batches && profile.fixed_samples == 0 && options.schedule != kCsvSchedule),
      stages_are_open_(!fixed_stage_count(options)),
      may_shard_(options.shard_optimizer != false && recipe.optimizer != Optimizer::muon &&
                 resident_bytes_ >= kLeastShardedBytes),
      blocks_(block_count(profile.dag)) {}

std::vector<Plan> Variations::with_counts(const Plan& layout) const {
  std::vector<int> counts = counts_;
  if (count_is_open_) {
    const int replicas = most_replicas(layout);
    for (int count = replicas; count <= counts_.back(); count *= 2) counts.push_back(count);
    if (replicas <= counts_.back()) std::erase_if(counts, [&](int count) { return count % replicas != 0; });
    sort_unique(counts);
  }
  if (layout.schedule == kCsvSchedule && options_.replicas.empty()) {
    // The file's micro-batches are those of the whole step, or of each pipeline.
    const int own = parse_schedule_csv(layout.schedule_csv, "the schedule").micro_batches,
              all = own * most_replicas(layout);
    if (!options_.micro_batches && profile_.costs.front().samples > 0 && all <= most_micro_batches(options_))
      counts = {all};
    if (counts.front() != own && counts.front() != all) return {};
  }
  std::vector<Plan> plans;
  for (const int count : counts) {
    if (!plans.empty() && std::int64_t{count} * count_of(layout.stages) > kMaxPasses) break;
    plans.emplace_back(layout).micro_batches = count;
  }
  return plans;
}

double Variations::rough_seconds(const Plan& plan) const {
  const Machine& machine = profile_.machine;
  Costs costs = costs_at(profile_, divide_up(plan.batch, plan.micro_batches));
  if (machine.estimated) add_launch_waits(profile_.dag, costs);
  const int replicas = most_replicas(plan), stages = count_of(plan.stages);
  const double bandwidth = plan.bandwidth.value_or(machine.bandwidth);
  double total = total_seconds(costs);
  if (recomputing_stages(plan) == stages) {
    for (const NodeCost& node : costs.nodes) total += node.forward;
  }
  const int used = place(plan).used_devices, working = machine.cores > 0 ? std::min(used, machine.cores) : used;
  double pace = std::max(total / working, std::ranges::max(costs.nodes, {}, &NodeCost::total).total() / replicas);
  if (stages > 1 && !costs.tensor_bytes.empty())
    pace = std::max(pace, median(costs.tensor_bytes) / bandwidth / replicas);
  double weights = 0;
  for (const DagState& state : profile_.dag.state)
    weights += state.trained ? static_cast<double>(kept_bytes(state)) : 0;
  const bool spans_nodes = machine.node_devices > 0 && used > machine.node_devices;
  const double reduction =
      weights / stages / (spans_nodes ? plan.bandwidth.value_or(machine.network_bandwidth) : bandwidth);
  return (divide_up(plan.micro_batches, replicas) - 1) * replicas * pace + total +
         (plan.stages.back().replicas > 1 ? reduction : 0);
}

Variations::Crowding Variations::crowding_of(const Plan& plan) const {
  const double limit = memory_limit(profile_.machine, plan);
  if (std::isinf(limit)) return {};
  const double length = pipeline_length(plan) * plan.tensor_parallel, stages = count_of(plan.stages);
  const double room = limit - resident_bytes_ / length / shard_count(plan);
  if (room <= 0) return {kUnlimited, kUnlimited};
  const ActivationBytes bytes = activation_bytes(profile_, divide_up(plan.batch, plan.micro_batches));
  const double own = divide_up(plan.micro_batches, most_replicas(plan));
  const double most = plan.schedule == "gpipe" ? own : std::min(own, stages);
  const double mean = plan.schedule == "gpipe" ? own : most - most * (most - 1) / (2 * stages);
  const auto share = [&](double in_flight) {
    const double held = plan.stages.front().recompute
                            ? bytes.saved / std::max<double>(length, blocks_) + (in_flight - 1) * bytes.tensor
                            : in_flight * bytes.saved / length;
    return held / room;
  };
  return {share(most), share(mean)};
}

int Variations::most_count(const Plan& layout) const {
  return std::min(most_micro_batches(options_), static_cast<int>(kMaxPasses / count_of(layout.stages)));
}

/// A single stage that recomputes as a whole holds as much in its backward pass, unless it runs all forward passes
/// first.
bool Variations::may_recompute(const Plan& layout) const {
  return leaves_recomputation_open(options_) && options_.objective == Objective::step_time &&
         (layout.stages.size() > 1 || blocks_ > 1 || layout.schedule == "gpipe" || layout.schedule == kCsvSchedule);
}

std::vector<Plan> Variations::leanest() const {
  std::vector<Plan> plans;
  for (const Plan& layout : layout_candidates(options_, profile_)) {
    const std::vector<Plan> counted = with_counts(layout);
    if (counted.empty() || resident_bytes_ / (pipeline_length(layout) * layout.tensor_parallel * shard_count(layout)) >
                               memory_limit(profile_.machine, layout))
      continue;
    Plan& plan = plans.emplace_back(may_recompute(layout) ? recomputing(counted.back()) : counted.back());
    if (count_is_open_) plan.micro_batches = most_count(plan);
  }
  std::ranges::stable_sort(plans, std::greater(), [](const Plan& it) { return it.stages.size(); });
  return plans;
}

std::vector<Plan> Variations::starts() const {
  std::multimap<std::pair<bool, double>, Plan> by_seconds;
  // Returns whether it is short of memory.
  const auto add = [&](const Plan& plan) {
    const Crowding crowding = crowding_of(plan);
    // The stages that take over from a crowded one get slower.
    const double slowdown = crowding.mean <= 1 ? std::sqrt(std::max(1.0, crowding.first_stage)) : 1;
    by_seconds.emplace(std::pair(crowding.mean > 1, slowdown * rough_seconds(plan)), plan);
    return crowding.first_stage > 1 && std::isfinite(crowding.first_stage);
  };
  const std::vector<Plan> layouts = layout_candidates(options_, profile_);
  for (const Plan& layout : layouts) {
    std::vector<Plan> counted = with_counts(layout);
    for (std::size_t index = 0; index < counted.size(); ++index) {
      Plan plan = counted[index];
      if (!add(plan)) continue;
      if (may_recompute(plan) && crowding_of(recomputing(plan)).mean <= 1) add(recomputing(plan));
      if (!count_is_open_ || index + 1 < counted.size() || plan.micro_batches >= most_count(plan)) continue;
      plan.micro_batches = std::min(2 * plan.micro_batches, most_count(plan));
      counted.push_back(std::move(plan));
    }
  }
  std::vector<Plan> plans;
  for (auto& [seconds, plan] : by_seconds) plans.push_back(std::move(plan));
  // Simulating it will say what is wrong with the count.
  if (plans.empty()) plans.emplace_back(layouts.front()).micro_batches = counts_.front();
  return plans;
}

void Variations::add_schedules(const Plan& plan, std::vector<Plan>& plans) const {
  const int rows = place(plan).rows, stages = count_of(plan.stages), replicas = most_replicas(plan);
  if (options_.schedule || (rows == 1 && stages == 1)) return;
  const bool even = std::ranges::all_of(plan.stages, [&](const StageSettings& it) { return it.replicas == replicas; });
  const int slots = std::max(1, plan.devices / (replicas * plan.tensor_parallel));
  for (const Generator& generator : generators()) {
    if (!generator.searched) continue;
    Plan other = plan;
    other.schedule = generator.name;
    const bool turns = stages_take_turns(other.schedule);
    if (turns != stages_take_turns(plan.schedule)) {
      if (!even) continue;
      if (stages_are_open_) {
        other.stages.assign(turns ? 2 * rows : rows, plan.stages.front());
      } else if (!options_.stage_streams) {
        other.stage_streams = turns ? 1 : divide_up(stages, slots);
      }
      // Stages must take turns if, and only if, they outnumber the lanes.
      if (turns != (count_of(other.stages) > slots * other.stage_streams) || other.stage_streams > kMaxStreams)
        continue;
    }
    plans.push_back(std::move(other));
  }
}

void Variations::add_streams(const Plan& plan, std::vector<Plan>& plans) const {
  const Machine& machine = profile_.machine;
  const int streams = plan.stage_streams * plan.stages.front().layer_streams;
  const int most = machine.cores > 0 ? std::min(machine.cores / plan.devices, kMaxStreams) : kMostTriedStreams;
  const int room = machine.serial_share == 0 && !machine.estimated ? 1 : most;
  if (2 * streams <= room && stages_are_open_ && !options_.stage_streams) {
    Plan& other = plans.emplace_back(plan);
    other.stage_streams *= 2;
    other.stages.clear();
    for (const StageSettings& stage : plan.stages) other.stages.insert(other.stages.end(), 2, stage);
    // A pipeline within a device needs micro-batches to fill it.
    const int count = 4 * plan.micro_batches;
    if (count_is_open_) other.micro_batches = std::max(plan.micro_batches, std::min(count, counts_.back()));
  }
  if (2 * streams <= room && options_.layer_streams.empty()) {
    for (StageSettings& stage : plans.emplace_back(plan).stages) stage.layer_streams *= 2;
  }
  if (!options_.sync_streams && most_replicas(plan) > 1 && 2 * plan.sync_streams <= kMostTriedStreams &&
      machine.cores == 0)
    plans.emplace_back(plan).sync_streams *= 2;
}

// The first stages hold the most micro-batches, so they are the last to do without.
void Variations::add_recomputation(const Plan& plan, bool fits, std::vector<Plan>& plans) const {
  if (!leaves_recomputation_open(options_)) return;
  const int now = recomputing_stages(plan);
  for (const int count : fits ? std::vector{now / 2, now - 1} : std::vector{count_of(plan.stages)}) {
    if (count < 0 || count == now) continue;
    Plan& other = plans.emplace_back(plan);
    for (int stage = 0; stage < count_of(other.stages); ++stage) other.stages[stage].recompute = stage < count;
  }
}

std::vector<Plan> Variations::reordered(const Plan& plan) const {
  const std::vector<double>& speeds = speeds_of(profile_.machine, plan);
  if (all_equal(speeds) || plan.tensor_parallel > 1 || !options_.device_order.empty() || !options_.stage_nodes.empty())
    return {};
  const auto slower = [&](int a, int b) { return speeds[a % speeds.size()] < speeds[b % speeds.size()]; };
  std::vector<int> order(plan.devices);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, slower);
  std::vector<std::vector<int>> orders{order, {order.rbegin(), order.rend()}};
  while (std::next_permutation(order.begin(), order.end(), slower)) {
    orders.push_back(order);
    if (count_of(orders) <= kMostTriedOrders + 1) continue;
    // With too many to try, only the slowest first and the fastest first.
    orders.resize(2);
    break;
  }
  std::vector<Plan> plans;
  for (std::vector<int>& it : orders)
    plans.emplace_back(plan).device_order = std::ranges::is_sorted(it) ? std::vector<int>() : std::move(it);
  return plans;
}

std::vector<Plan> Variations::around(const Plan& plan, bool fits) const {
  std::vector<Plan> plans;
  if (count_is_open_) {
    const int more = std::min(2 * plan.micro_batches, most_count(plan));
    if (fits ? 2 * plan.micro_batches <= counts_.back() : more > plan.micro_batches)
      plans.emplace_back(plan).micro_batches = more;
    if (fits && plan.micro_batches % (2 * most_replicas(plan)) == 0) plans.emplace_back(plan).micro_batches /= 2;
  }
  if (options_.objective == Objective::bottleneck) return plans;
  add_recomputation(plan, fits, plans);
  add_schedules(plan, plans);
  if (fits && !splits_passes(plan)) add_streams(plan, plans);
  // Each replica then updates only its share. On a GPU that would cost the CUDA graphs, for a far shorter update, and
  // among processes it would spread a checkpoint over several files.
  const bool is_one_process = profile_.machine.cores > 0 && std::isinf(profile_.machine.bandwidth);
  if (may_shard_ && is_one_process && most_replicas(plan) > 1 && plan.sharding == Sharding::none)
    plans.emplace_back(plan).sharding = Sharding::optimizer;
  if (fits) std::ranges::move(reordered(plan), std::back_inserter(plans));
  std::erase_if(plans,
                [](const Plan& it) { return std::int64_t{it.micro_batches} * count_of(it.stages) > kMaxPasses; });
  return plans;
}

}  // namespace stagecraft
