#include "core/planner/cutter.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/model/blocks.h"
#include "core/plan/validity.h"
#include "core/planner/lean_cuts.h"
#include "core/schedule/placement.h"
#include "core/simulate/memory.h"
#include "core/simulate/split_costs.h"

namespace stagecraft {
namespace {

constexpr double kQuickEffort = 0.001;
constexpr double kBoundEffort = 0.02;
constexpr double kLeastGain = 1e-6;
constexpr int kSqueezes = 4;
// Cuts out of the graph's order are not expected to save more memory than this.
constexpr double kBeyondLeanCuts = 1.25;
constexpr double kLighteningBudget = 3e6;
constexpr double kSteepness = 12;

bool same_loads(const PartitionProblem& a, const PartitionProblem& b) {
  return a.speeds == b.speeds && a.traffic_factors == b.traffic_factors && a.node_seconds == b.node_seconds &&
         a.tensor_seconds == b.tensor_seconds;
}

/// Moves the first `nodes` of a stage to the one before, or with a negative count, the last of that one to it. Returns
/// false if that would leave a stage empty.
bool shift(std::vector<int>& stage_of, int stage, int nodes) {
  const int from = nodes > 0 ? stage : stage - 1, to = nodes > 0 ? stage - 1 : stage;
  if (std::ranges::count(stage_of, from) <= std::abs(nodes)) return false;
  for (int moved = 0; moved < std::abs(nodes); ++moved)
    (nodes > 0 ? *std::ranges::find(stage_of, from) : *std::find(stage_of.rbegin(), stage_of.rend(), from)) = to;
  return true;
}

/// Among stages that do not, one that recomputes is slower by the model's share of forward passes. Returns whether the
/// plan has such stages.
bool slow_recomputing_stages(const Profile& profile, const Plan& plan, PartitionProblem& problem) {
  const int recomputing = recomputing_stages(plan);
  if (recomputing == 0 || recomputing == count_of(plan.stages)) return false;
  const Costs costs = costs_at(profile, divide_up(plan.batch, plan.micro_batches));
  double forward = 0;
  for (const NodeCost& node : costs.nodes) forward += node.forward;
  for (int stage = 0; stage < count_of(plan.stages) && forward > 0; ++stage) {
    if (plan.stages[stage].recompute) problem.speeds[stage] /= 1 + forward / total_seconds(costs);
  }
  return true;
}

}  // namespace

PartitionProblem problem_of(const Profile& profile, const Plan& plan) {
  CostModel costs(profile, plan);
  const int samples = divide_up(plan.batch, plan.micro_batches);
  StageSettings shared = plan.stages.front();
  double slowest = kUnlimited;
  for (int stage = 0; stage < count_of(plan.stages); ++stage) {
    if (plan.stages[stage].layer_streams != shared.layer_streams) shared.layer_streams = 1;
    shared.recompute &= plan.stages[stage].recompute;
    slowest = std::min(slowest, costs.stage_speed(stage));
  }
  PartitionProblem problem;
  for (int node = 0; node < count_of(profile.dag.nodes); ++node) {
    problem.node_seconds.push_back(costs.node_cost(node, shared, samples).total() / slowest);
  }
  for (const double bytes : costs.costs(samples).tensor_bytes) {
    problem.tensor_seconds.push_back(2 * bytes / costs.bandwidth());
  }
  for (int stage = 0; stage < count_of(plan.stages); ++stage) {
    problem.traffic_factors.push_back(costs.stage_speed(stage) / slowest);
    problem.speeds.push_back(plan.stages[stage].replicas * problem.traffic_factors.back());
  }
  if (all_equal(problem.traffic_factors)) problem.traffic_factors.clear();
  return problem;
}

double peak_memory(const Simulation& simulation) { return std::ranges::max(simulation.peak_memory_bytes); }

Cutter::Cutter(const Profile& profile, const PlanRequest& options, const Recipe& recipe, std::stop_token stop)
    : profile_(profile),
      recipe_(recipe),
      stop_(std::move(stop)),
      given_(given_stages(options, profile.dag)),
      rules_(given_ ? CutRules{} : cut_rules(options, profile.dag)),
      most_stages_(rules_.most_stages(count_of(profile.dag.nodes))),
      module_cuts_(options.module_cuts),
      by_bottleneck_(options.objective == Objective::bottleneck),
      allow_fewer_(by_bottleneck_ && !fixed_stage_count(options)) {
  if (module_cuts_ && rules_.positions && rules_.positions->empty())
    refuse("no-module-boundary", "@module-cuts: {} has no boundary between modules to cut at. Give @module-cuts=off.",
           profile.model);
}

bool Cutter::allows(int stages) const {
  return stages >= rules_.fewest_stages() && (allow_fewer_ || stages <= most_stages_);
}

void Cutter::require(int stages) const {
  if (stages < rules_.fewest_stages()) {
    refuse("more-pins-than-stages",
           "@pin-after makes at least {} stages, but the plan has {}. Give more @stages or @devices, or fewer pins.",
           rules_.fewest_stages(), stages);
  }
  if (stages > most_stages_) {
    module_cuts_
        ? refuse("too-few-modules", "@module-cuts allows at most {} stages, but the plan has {}. Give fewer @stages.",
                 most_stages_, stages)
        : refuse("buffer-limits-stages",
                 "A buffer that each forward pass changes stays in one stage, which allows at most {} stages, but the "
                 "plan has {}. Give fewer @stages.",
                 most_stages_, stages);
  }
}

bool Cutter::fits(const PlanResult& result) const {
  return peak_memory(result.simulation) <= memory_limit(profile_.machine, result.plan);
}

// A pass forward, two back, and a send and a receive each way.
double Cutter::cost_of(const Plan& plan) const {
  return 7.0 * count_of(plan.stages) * plan.micro_batches + 20.0 * plan.devices + 4.0 * count_of(profile_.dag.nodes) +
         500;
}

PlanResult Cutter::simulated(Plan plan) {
  spent_ += cost_of(plan);
  Simulation simulation = predict(profile_, plan, recipe_);
  const double bottleneck = std::ranges::max(simulation.stage_loads);
  return {std::move(plan), std::move(simulation), bottleneck};
}

Partition Cutter::solve(const PartitionProblem& problem) {
  const bool reusable = problem.effort == kQuickEffort && problem.memory.empty();
  for (const Remembered& it : remembered_) {
    if (reusable && same_loads(it.problem, problem)) return it.partition;
  }
  if (problem.speeds.size() > 1) spent_ += 30.0 * count_of(problem.node_seconds) + 5000;
  Partition found = partition_by_rules(profile_.dag, problem, rules_, stop_);
  if (reusable) remembered_.push_back({problem, found});
  return found;
}

PlanResult Cutter::with_cuts(Plan plan, const std::vector<int>& stage_of, std::optional<PlanResult>& known) {
  if (known && known->plan.stage_of == stage_of) return *std::exchange(known, {});
  plan.stage_of = stage_of;
  plan.stages.resize(std::ranges::max(stage_of) + 1);
  return simulated(std::move(plan));
}

/// The partitioner knows the weights and saved activations of each node. What the simulation shows on top of those is
/// taken off the stages' capacities, until the plan fits. Failing that, the cuts go by memory alone.
PlanResult Cutter::squeeze(const Plan& layout, PartitionProblem problem, PlanResult result) {
  const Dag& dag = profile_.dag;
  const double limit = memory_limit(profile_.machine, layout);
  problem.node_bytes.resize(dag.nodes.size());
  for (const DagState& state : dag.state) {
    if (!state.readers.empty())
      problem.node_bytes[state.readers.front()] +=
          sharded(resident_parts(profile_, state, layout.precision, recipe_), layout.sharding, most_replicas(layout))
              .total() /
          layout.tensor_parallel;
  }
  if (std::accumulate(problem.node_bytes.begin(), problem.node_bytes.end(), 0.0) > limit * layout.devices)
    return result;
  for (const NodeCost& node : costs_of_rank(profile_, layout, layout.batch / layout.micro_batches).nodes) {
    problem.node_bytes[problem.saved_bytes.size()] += node.packed_bytes;
    problem.saved_bytes.push_back(node.saved_bytes);
  }

  std::optional<PlanResult> none;
  const Placement placement = place(layout);
  std::vector<int> sharing(layout.devices);
  for (const auto& lanes : placement.lanes) ++sharing[lanes.front().device];
  std::vector<int> held = micro_batches_in_flight(result.plan, result.simulation);
  std::vector<StageUse> uses;
  for (int stage = 0; stage < count_of(held); ++stage) {
    uses.push_back({held[stage], sharing[placement.lanes[stage].front().device]});
    if (layout.stages[stage].recompute) held[stage] = 1;
    problem.memory.push_back({limit / uses.back().sharing, static_cast<double>(held[stage])});
  }
  std::optional<LeanCuts> lean;
  const bool pinned = rules_.fewest_stages() > 1;
  if (!pinned && layout.tensor_parallel == 1 && layout.sharding == Sharding::none) {
    spent_ += 30.0 * count_of(dag.nodes);
    lean = lean_cuts(profile_, layout, recipe_, rules_, uses, kBeyondLeanCuts * peak_memory(result.simulation));
  }
  const bool hopeless = !by_bottleneck_ && lean && (recomputing_stages(layout) == 0 || block_count(dag) < 2) &&
                        std::ranges::max(sharing) == 1 && lean->peak_bytes > kBeyondLeanCuts * limit;
  // Only then is every plan that fits among those that the partitioner considers at first.
  const bool bound_holds = std::ranges::max(sharing) == 1 &&
                           (recomputing_stages(layout) == 0 || block_count(dag) < 2) &&
                           (layout.schedule == "1f1b" || layout.schedule == "gpipe") &&
                           (profile_.machine.cores == 0 || std::isfinite(profile_.machine.bandwidth));
  double bound = result.lower_bound_seconds;
  for (int round = 0; round < kSqueezes && !hopeless && !fits(result) && !stop_.stop_requested(); ++round) {
    const Partition found = solve(problem);
    if (round == 0 && bound_holds) bound = std::max(bound, found.lower_bound_seconds);
    if (!found.fits) break;
    PlanResult trial = with_cuts(layout, found.stage_of, none);
    std::vector<double> counted(layout.devices);
    for (int node = 0; node < count_of(dag.nodes); ++node) {
      const int stage = found.stage_of[node];
      counted[placement.lanes[stage].front().device] +=
          problem.node_bytes[node] + held[stage] * problem.saved_bytes[node];
    }
    for (int stage = 0; stage < count_of(held); ++stage) {
      const int device = placement.lanes[stage].front().device;
      const double room = limit - (trial.simulation.peak_memory_bytes[device] - counted[device]);
      problem.memory[stage].capacity =
          std::min(problem.memory[stage].capacity, room / sharing[device] * (1 - kLeastGain));
    }
    if (peak_memory(trial.simulation) < peak_memory(result.simulation)) result = std::move(trial);
  }
  const auto try_cuts = [&](const std::vector<int>& stage_of) {
    PlanResult trial = with_cuts(layout, stage_of, none);
    if (peak_memory(trial.simulation) < peak_memory(result.simulation)) result = std::move(trial);
  };
  if (!fits(result) && lean) try_cuts(lean->stage_of);
  if (!fits(result) && (pinned || std::ranges::max(sharing) > 1)) {
    PartitionProblem bytes{problem.node_bytes, std::vector<double>(dag.tensors.size()),
                           std::vector<double>(held.size(), 1), false, kQuickEffort};
    for (std::size_t node = 0; node < dag.nodes.size(); ++node)
      bytes.node_seconds[node] += held.front() * problem.saved_bytes[node];
    try_cuts(solve(bytes).stage_of);
  }
  result.lower_bound_seconds = bound;
  return result;
}

PlanResult Cutter::cut_into(const Plan& plan, double effort, bool or_fewer, std::optional<PlanResult> known) {
  const bool quick = effort == kQuickEffort;
  if (given_ && quick) return with_cuts(plan, *given_, known);
  PartitionProblem problem = problem_of(profile_, plan);
  problem.allow_fewer = or_fewer;
  problem.effort = given_ ? kBoundEffort : effort;
  const PartitionProblem relaxed = problem;
  const bool slowed = !given_ && slow_recomputing_stages(profile_, plan, problem);
  const Partition found = solve(problem);
  PlanResult result = with_cuts(plan, given_.value_or(found.stage_of), known);
  result.lower_bound_seconds = found.lower_bound_seconds;
  if (!given_ && !or_fewer && !fits(result) && plan.stages.size() > 1)
    result = squeeze(plan, problem, std::move(result));
  const double bound = slowed && !quick ? solve(relaxed).lower_bound_seconds : result.lower_bound_seconds;

  // The smallest bottleneck need not give the shortest step.
  if (known && fits(*known) &&
      (!fits(result) ||
       (!by_bottleneck_ && known->simulation.step_seconds < result.simulation.step_seconds * (1 - kLeastGain)))) {
    result = std::move(*known);
  }
  result.lower_bound_seconds = bound;
  return result;
}

// The micro-batches that a stage holds depend on how many stages follow it, and pins divide the stages among their
// sections. So in those cases "at most so many stages" means trying each number.
PlanResult Cutter::cut(const Plan& plan, double effort, std::optional<PlanResult> known) {
  const bool ruled = !rules_.allow_any_cut();
  std::optional<PlanResult> best;
  if (!allow_fewer_ || !ruled) best = cut_into(plan, effort, allow_fewer_, std::move(known));
  if (allow_fewer_ && (ruled || !fits(*best))) {
    const PartitionProblem problem = problem_of(profile_, plan);
    const double seconds = std::accumulate(problem.node_seconds.begin(), problem.node_seconds.end(), 0.0);
    const auto rank = [&](const PlanResult& it) {
      return std::pair(!fits(it), fits(it) ? it.bottleneck_seconds : peak_memory(it.simulation));
    };
    double bound = kUnlimited;
    Plan fewer = plan;
    for (int stages = std::min(count_of(plan.stages), most_stages_); stages >= rules_.fewest_stages(); --stages) {
      const double even_load = seconds / std::accumulate(problem.speeds.begin(), problem.speeds.begin() + stages, 0.0);
      if (best && ((fits(*best) && even_load >= best->bottleneck_seconds) || stop_.stop_requested())) {
        bound = std::min(bound, even_load);
        break;
      }
      fewer.stages.resize(stages);
      PlanResult result = cut_into(fewer, std::max(kQuickEffort, effort / count_of(plan.stages)), false, {});
      if (stages > 1 || fits(result)) bound = std::min(bound, result.lower_bound_seconds);
      if (!best || rank(result) <= rank(*best)) best = std::move(result);
    }
    best->lower_bound_seconds = bound;
  }
  best->lower_bound_seconds = std::min(best->lower_bound_seconds, best->bottleneck_seconds);
  best->optimal = best->bottleneck_seconds <= best->lower_bound_seconds * (1 + kLeastGain);
  return std::move(*best);
}

PlanResult Cutter::lighten(PlanResult result) {
  // Steep, so that the fullest devices count most, but smooth, so that the others make room for them.
  const auto strain = [limit = memory_limit(profile_.machine, result.plan)](const PlanResult& it) {
    double sum = 0;
    for (const double bytes : it.simulation.peak_memory_bytes) sum += std::pow(bytes / limit, kSteepness);
    return sum;
  };
  const double budget = spent_ + kLighteningBudget, bound = result.lower_bound_seconds;
  const int stages = count_of(result.plan.stages);
  for (bool gained = cuts_are_free(); std::exchange(gained, false);) {
    for (int boundary = 1; boundary < stages; ++boundary) {
      for (const int nodes : {1, -1, 2, -2, 3, -3, 4, -4, 6, -6, 9, -9}) {
        if (fits(result) || spent_ > budget || stop_.stop_requested()) break;
        Plan plan = result.plan;
        if (!shift(plan.stage_of, boundary, nodes)) continue;
        PlanResult trial = simulated(std::move(plan));
        if (strain(trial) >= strain(result) * (1 - kLeastGain)) continue;
        result = std::move(trial);
        gained = true;
      }
    }
  }
  result.lower_bound_seconds = std::min(bound, result.bottleneck_seconds);
  return result;
}

PlanResult Cutter::recompute_less(PlanResult result) {
  const double budget = spent_ + kLighteningBudget;
  for (int stage = 0; stage < count_of(result.plan.stages) && fits(result); ++stage) {
    int enough = result.plan.stages[stage].recompute ? blocks_in(profile_.dag, result.plan.stage_of, stage) : 0;
    for (int too_few = 0; enough - too_few > 1 && spent_ < budget && !stop_.stop_requested();) {
      Plan plan = result.plan;
      const int count = plan.stages[stage].recomputed_blocks = (too_few + enough) / 2;
      PlanResult trial = simulated(std::move(plan));
      (fits(trial) ? enough : too_few) = count;
      trial.lower_bound_seconds = std::min(result.lower_bound_seconds, trial.bottleneck_seconds);
      if (enough == count) result = std::move(trial);
    }
  }
  return result;
}

PlanResult Cutter::cut_quickly(const Plan& plan) { return cut(plan, kQuickEffort, {}); }

PlanResult Cutter::cut_fully(const Plan& plan, std::optional<PlanResult> known) {
  return cut(plan, 1, std::move(known));
}

}  // namespace stagecraft
