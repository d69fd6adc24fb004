#include "core/simulate/simulator.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/indices.h"
#include "core/plan/validity.h"
#include "core/schedule/buckets.h"
#include "core/schedule/check.h"
#include "core/schedule/communication.h"
#include "core/schedule/lowering.h"
#include "core/schedule/placement.h"
#include "core/schedule/ranks.h"
#include "core/simulate/collective_spans.h"
#include "core/simulate/cost_model.h"
#include "core/simulate/long_steps.h"
#include "core/simulate/memory.h"
#include "core/simulate/resident.h"
#include "core/simulate/timeline.h"

namespace stagecraft {
namespace {

Program build_program(const Dag& dag, const Plan& plan, const Recipe& recipe, CostModel& costs, Detail detail) {
  check_division(plan.tensor_parallel, plan.sharding, dag, recipe);
  const auto pass_costs = costs.pass_costs();
  Program program = lower_passes(dag, plan, pass_costs, detail);
  add_communication(program, plan, pass_costs, recipe.clip_norm || plan.precision == Precision::fp16);
  return program;
}

std::vector<double> loads_of(const Dag& dag, const Plan& plan, CostModel& costs) {
  std::vector<double> loads;
  for (const PassCosts& stage : costs.pass_costs()) loads.push_back(stage.forward + stage.of(Action::backward));
  const Costs& sized = costs.costs(divide_up(plan.batch, plan.micro_batches));
  for (int index = 0; index < count_of(dag.tensors); ++index) {
    std::vector<int> ends = dag.tensors[index].readers;
    ends.push_back(dag.tensors[index].producer);
    const auto stages = stages_of(ends, plan);
    if (stages.size() == 1) continue;
    for (const int stage : stages) loads[stage] += 2 * sized.tensor_bytes[index] / costs.bandwidth();
  }
  for (int stage = 0; stage < count_of(loads); ++stage) loads[stage] /= plan.stages[stage].replicas;
  return loads;
}

/// The busiest device sets the pace. What it waits for is read off the critical path.
Breakdown breakdown_of(const Program& program, const Timeline& timeline, double collectives_share) {
  const std::vector<double> busy = busy_seconds(timeline.trace, program.devices, is_pass);
  Breakdown parts;
  std::vector<bool> used(busy.size());
  for (const Worker& worker : program.workers) used[worker.device] = true;
  parts.work = std::accumulate(busy.begin(), busy.end(), 0.0) / static_cast<double>(std::ranges::count(used, true));
  parts.imbalance = std::max(0.0, std::ranges::max(busy) - parts.work);
  double idle = std::max(0.0, timeline.seconds - parts.work - parts.imbalance), previous_end = 0;
  for (const int index : timeline.critical_path) {
    const Span& span = timeline.trace.spans[index];
    const double seconds = span.end - std::exchange(previous_end, span.end);
    if (is_pass(span.action)) continue;
    const bool transfers = span.action == Action::send || span.action == Action::receive;
    (transfers ? parts.transfers : span.action == Action::step ? parts.update : parts.reduction) += seconds;
  }
  for (double* part : {&parts.update, &parts.reduction, &parts.transfers}) {
    *part = std::min(*part, idle);
    idle -= *part;
  }
  parts.bubble = idle;
  parts.collectives = collectives_share * parts.work;
  parts.work -= parts.collectives;
  return parts;
}

double collectives_share(const Plan& plan, CostModel& costs) {
  PassCosts passes{0, 0, 0}, collectives{0, 0, 0};
  for (int stage = 0; stage < count_of(plan.stages); ++stage) {
    passes.add(costs.stage_costs(stage, 0).passes);
    collectives.add(costs.stage_costs(stage, 0).collectives);
  }
  return collectives.forward > 0
             ? (collectives.forward + collectives.input_grad) / (passes.forward + passes.of(Action::backward))
             : 0;
}

/// Each device that the Program leaves out gets the figures of the one that stands for it.
void add_alike_devices(const Plan& plan, bool one_replica, Simulation& result) {
  if (plan.tensor_parallel == 1 && !one_replica) return;
  for (const std::vector<LaneId>& copies : place(plan).lanes) {
    for (const LaneId& copy : copies) {
      const int known = (one_replica ? copies.front() : copy).device;
      for (int device = copy.device; device < copy.device + plan.tensor_parallel; ++device) {
        result.peak_memory_bytes[device] = result.peak_memory_bytes[known];
        result.memory_breakdown[device] = result.memory_breakdown[known];
        if (device != known) result.memory[device].clear();
      }
    }
  }
}

/// As if the data were always there.
Simulation played(const Profile& profile, const Plan& plan, const Recipe& recipe) {
  CostModel costs(profile, plan);
  const bool one_replica = has_alike_replicas(profile, plan);
  const Program program =
      build_program(profile.dag, plan, recipe, costs, one_replica ? Detail::first_replica : Detail::passes);
  Timeline timeline = time_program(program, costs);
  const std::vector<MemoryBreakdown> resident = resident_by_device(profile, plan, recipe, program, costs);
  Simulation result{.step_seconds = timeline.seconds + profile.machine.step_overhead,
                    .stage_loads = loads_of(profile.dag, plan, costs),
                    .lane_seconds = std::vector<double>(program.lanes.size()),
                    .memory = memory_over_time(profile, plan, resident, timeline.trace, costs),
                    .breakdown = breakdown_of(program, timeline, collectives_share(plan, costs)),
                    .memory_breakdown = resident,
                    .traced_micro_batches = plan.micro_batches};
  result.trace = std::move(timeline.trace);
  result.critical_path = std::move(timeline.critical_path);
  result.breakdown.update += profile.machine.step_overhead;
  for (const Span& span : result.trace.spans) result.lane_seconds[span.lane] += span.end - span.start;
  for (const auto& points : result.memory)
    result.peak_memory_bytes.push_back(std::ranges::max(points, {}, &MemoryPoint::bytes).bytes);
  for (int device = 0; device < plan.devices; ++device)
    result.memory_breakdown[device].activations = result.peak_memory_bytes[device] - resident[device].total();
  add_alike_devices(plan, one_replica, result);
  return result;
}

/// One thread loads the next batch while this one trains.
Simulation with_loading(Simulation result, const Profile& profile, const Plan& plan) {
  result.breakdown.loading = std::max(0.0, profile.load_seconds * plan.batch - result.step_seconds);
  result.step_seconds += result.breakdown.loading;
  double busy = 0, lanes = 0;
  for (int lane = 0; lane < count_of(result.trace.lanes); ++lane) {
    if (result.trace.lanes[lane].role != LaneRole::compute) continue;
    busy += result.lane_seconds[lane];
    ++lanes;
  }
  result.bubble_fraction = result.step_seconds > 0 ? std::max(0.0, 1 - busy / (lanes * result.step_seconds)) : 0;
  return result;
}

}  // namespace

void MemoryBreakdown::add(const MemoryBreakdown& more, double times) {
  for (const auto part : {&MemoryBreakdown::weights, &MemoryBreakdown::gradients, &MemoryBreakdown::optimizer,
                          &MemoryBreakdown::activations, &MemoryBreakdown::other})
    this->*part += times * more.*part;
}

Program program_of(const Profile& profile, const Plan& plan, const Recipe& recipe) {
  check_plan(plan, profile);
  CostModel costs(profile, plan);
  Program program = build_program(profile.dag, plan, recipe, costs, Detail::steps);
  if (plan.tensor_parallel > 1) program = with_all_ranks(program, plan.tensor_parallel);
  check_program(program);
  return program;
}

Simulation simulate(const Profile& profile, const Plan& plan, const Recipe& recipe) {
  check_plan(plan, profile);
  return with_collectives(with_loading(played(profile, plan, recipe), profile, plan), profile, plan);
}

Simulation predict(const Profile& profile, const Plan& plan, const Recipe& recipe, int passes) {
  check_plan(plan, profile);
  const auto steps = shorter_steps(plan, passes);
  if (!steps) return with_loading(played(profile, plan, recipe), profile, plan);
  const Simulation shorter = played(profile, steps->front(), recipe);
  return with_loading(extended(shorter, played(profile, steps->back(), recipe), plan.micro_batches), profile, plan);
}

std::optional<double> flops_utilization(const Profile& profile, const Plan& plan, double step_seconds) {
  if (profile.machine.peak_flops <= 0) return std::nullopt;
  const Dag& dag = profile.dag;
  // A layer's backward pass is a product for its input, and one for its weight if that is trained.
  std::vector<bool> trains(dag.nodes.size());
  for (const DagState& state : dag.state) {
    for (const int node : state.readers) trains[node] = trains[node] || state.trained;
  }
  double flops = 0;
  for (int node = 0; node < count_of(dag.nodes); ++node) {
    const DagNode& it = dag.nodes[node];
    flops += it.flops * (!it.backward ? 1 : it.splittable && !trains[node] ? 2 : 3);
  }
  return flops * plan.batch / (step_seconds * plan.devices * profile.machine.peak_flops);
}

Simulation whole_step(Simulation known, const Profile& profile, const Plan& plan, const Recipe& recipe) {
  if (known.traced_micro_batches == plan.micro_batches) return with_collectives(std::move(known), profile, plan);
  return simulate(profile, plan, recipe);
}

}  // namespace stagecraft
