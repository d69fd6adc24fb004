#include "core/schedule/lowering.h"

#include <map>
#include <numeric>

#include <span>
#include <tuple>
#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/schedule/buckets.h"
#include "core/schedule/gathers.h"
#include "core/schedule/generators.h"
#include "core/schedule/placement.h"
#include "core/schedule/schedule_csv.h"

namespace stagecraft {
namespace {

/// A schedule whose micro-batch `j` stands for the plan's `j * groups` to `j * groups + groups - 1`, one per group.
struct GroupSchedule {
  Schedule schedule;
  int groups = 1;
};

GroupSchedule schedule_of(const Plan& plan, int rows, const std::vector<PassCosts>& costs) {
  int groups = 0;
  for (const StageSettings& stage : plan.stages) groups = std::gcd(groups, stage.replicas);
  if (plan.schedule == kCsvSchedule) {
    Schedule schedule = parse_schedule_csv(plan.schedule_csv, "the schedule");
    if (plan.micro_batches == schedule.micro_batches && plan.sharding != Sharding::weights) groups = 1;
    if (plan.micro_batches != schedule.micro_batches * groups) {
      refuse("schedule-micro-batches",
             "@micro-batches is {}, but the schedule's file has {} for each pipeline. Leave the option out.",
             plan.micro_batches, schedule.micro_batches);
    }
    return {std::move(schedule), groups};
  }
  ScheduleRequest request{.rows = rows, .micro_batches = divide_up(plan.micro_batches, groups), .costs = costs};
  for (const StageSettings& stage : plan.stages) request.copies.push_back(stage.replicas / groups);
  return {find_generator(plan.schedule).generate(request), groups};
}

class Lowering {
 public:
  Lowering(const Dag& dag, const Plan& plan, Detail detail)
      : plan_(plan), detail_(detail), stages_(plan.stages.size()) {
    program_.scripts = scripts_of(dag, plan);
    program_.boundaries = boundaries_of(dag, plan);
    program_.buckets = make_buckets(dag, plan, program_.scripts);
    for (int node = 0; node < count_of(dag.nodes); ++node) {
      stages_[plan.stage_of[node]].backward |= dag.nodes[node].backward;
    }
    for (const DagState& state : dag.state) {
      if (state.changing && !state.readers.empty()) stages_[plan.stage_of[state.readers.front()]].changed = &state;
    }
    for (int bucket = 0; bucket < count_of(program_.buckets); ++bucket) {
      const Bucket& it = program_.buckets[bucket];
      const bool reduced = plan.overlap && holder_count(it, plan) > (it.across_ranks ? plan.tensor_parallel : 1);
      for (const int stage : it.stages) {
        if (it.sharding != Sharding::weights) stages_[stage].buckets.push_back(bucket);
        stages_[stage].gathers |= it.sharding == Sharding::weights;
        // Deferred weight gradients would keep all that recomputing by block, or sharding, has saved.
        stages_[stage].reduces |=
            reduced && program_.scripts[stage].blocks.size() == 1 && plan.sharding != Sharding::weights;
      }
    }
  }

  Program run(const std::vector<PassCosts>& costs) {
    const Placement placement = place(plan_);
    add_workers(placement);
    const auto [schedule, groups] = schedule_of(plan_, placement.rows, costs);
    for (const auto& row : schedule.rows) {
      for (const Pass& pass : row) {
        // A replica without a micro-batch of its own still gives its shards to the others.
        const int first = pass.micro_batch * groups;
        const int end = detail_ == Detail::first_replica           ? first + 1
                        : stages_[pass.stage].gather_lanes.empty() ? std::min(first + groups, plan_.micro_batches)
                                                                   : first + groups;
        for (int i = first; i < end; ++i) add_pass(pass.action, pass.stage, i);
      }
    }
    for (Stage& stage : stages_) std::ranges::for_each(stage.gather_lanes, &GatherLane::flush);
    add_messages();
    return std::move(program_);
  }

 private:
  /// The instructions of one stage and micro-batch that messages start and end at.
  struct Ends {
    int takes_activations = -1;
    int forward = -1;
    int takes_gradient = -1;
    int gives_gradient = -1;
  };
  struct Stage {
    bool backward = false;
    bool reduces = false;
    bool gathers = false;
    const DagState* changed = nullptr;  ///< a buffer that each forward pass changes
    std::vector<int> buckets;
    std::vector<int> lanes;                ///< per replica
    std::vector<int> unfinished;           ///< per replica: micro-batches without their weight gradient
    std::vector<Ends> ends;                ///< per micro-batch
    std::vector<int> teams;                ///< per replica: its tensor-parallel group
    std::vector<GatherLane> gather_lanes;  ///< per replica, if the steps are spelt out
  };

  void add_workers(const Placement& placement) {
    program_.devices = placement.devices;
    std::vector<LaneId> lanes;
    const auto with_work = [&](int stage) {
      const std::span all(placement.lanes[stage]);
      return detail_ == Detail::first_replica ? all.first(1) : all;
    };
    for (int stage = 0; stage < count_of(stages_); ++stage)
      std::ranges::copy(with_work(stage), std::back_inserter(lanes));
    sort_unique(lanes);
    for (const LaneId& lane : lanes) program_.lane_for(lane);
    std::vector<int> stages_on(program_.devices);
    for (int index = 0; index < count_of(stages_); ++index) {
      Stage& stage = stages_[index];
      stage.ends.resize(plan_.micro_batches + (stage.gathers ? plan_.stages[index].replicas : 0));
      const int gather_stream = plan_.sync_streams + stages_on[placement.lanes[index].front().device]++;
      if (stage.gathers) form_gather_team(index, placement.lanes[index], gather_stream);
      stage.unfinished = split_batch(plan_.micro_batches, plan_.stages[index].replicas);
      for (const LaneId& lane : with_work(index)) {
        const int team = plan_.tensor_parallel > 1 ? program_.team_for({{lane.device}, -1 - lane.stream, true}) : -1;
        const Worker worker{index, count_of(stage.lanes), program_.lane_for(lane), lane.device, 0, team};
        program_.workers.push_back(worker);
        stage.lanes.push_back(worker.lane);
        stage.teams.push_back(team);
        if (stage.gathers && detail_ == Detail::steps)
          stage.gather_lanes.emplace_back(program_, worker,
                                          program_.lane_for({lane.device, LaneRole::sync, gather_stream}));
      }
    }
  }

  void form_gather_team(int stage, const std::vector<LaneId>& lanes, int stream) {
    Team team{.stream = stream};
    for (const LaneId& lane : lanes) team.devices.push_back(lane.device);
    sort_unique(team.devices);
    const int index = program_.team_for(team);
    for (const StageBlock& block : program_.scripts[stage].blocks) {
      for (const int bucket : block.buckets) program_.buckets[bucket].team = index;
    }
  }

  /// Appends a forward or backward pass, and returns its first and its last instruction.
  std::pair<int, int> add_run(Action action, int index, int micro_batch, int replica) {
    Stage& stage = stages_[index];
    const StageScript& script = program_.scripts[index];
    if (detail_ != Detail::steps || !splits_passes(plan_)) {
      const int whole = program_.append({action, stage.lanes[replica], index, micro_batch});
      return {whole, whole};
    }
    GatherLane* gathers = stage.gather_lanes.empty() ? nullptr : &stage.gather_lanes[replica];
    const int begin = action == Action::forward ? 0 : script.forward_steps;
    std::pair ends(-1, -1);
    for (int step = begin; step < (action == Action::forward ? script.forward_steps : count_of(script.steps)); ++step) {
      const bool begins_block = step == begin || script.ends_block(step - 1), exchanges = script.steps[step].exchanges;
      const std::vector<int> awaited =
          gathers != nullptr && begins_block ? gathers->begin(step, micro_batch) : std::vector<int>();
      ends.second = program_.append({exchanges ? Action::collective : action, stage.lanes[replica], index, micro_batch,
                                     -1, -1, -1, exchanges ? stage.teams[replica] : -1, step});
      if (step == begin) ends.first = ends.second;
      for (const int before : awaited) program_.waits.push_back({before, ends.second});
      if (gathers != nullptr && script.ends_block(step)) gathers->end(ends.second);
    }
    return ends;
  }

  void add_pass(Action action, int index, int micro_batch) {
    Stage& stage = stages_[index];
    Ends& ends = stage.ends[micro_batch];
    const int replica = micro_batch % count_of(stage.lanes);
    // A block's gradients have a room only during its backward pass, so none of them can wait.
    if (stage.gathers && action == Action::weight_grad) return;
    if (stage.gathers && action == Action::input_grad) action = Action::backward;
    if (action == Action::forward && stage.changed != nullptr && micro_batch > 0 &&
        stage.ends[micro_batch - 1].forward < 0) {
      refuse("schedule-reorders-buffer",
             "@schedule: stage {} runs micro-batch {} before {}, but each forward pass changes the buffer '{}'. Put "
             "that stage's forward passes in order.",
             index, micro_batch, micro_batch - 1, stage.changed->name);
    }
    if (action == Action::forward)
      std::tie(ends.takes_activations, ends.forward) = add_run(action, index, micro_batch, replica);
    if (action == Action::forward || !stage.backward) return;

    // The last weight gradient goes bucket by bucket, so that each can be reduced while the next is computed.
    const bool by_bucket = action != Action::input_grad && --stage.unfinished[replica] == 0 && stage.reduces;
    if (action != Action::weight_grad)
      std::tie(ends.takes_gradient, ends.gives_gradient) =
          add_run(by_bucket ? Action::input_grad : action, index, micro_batch, replica);
    if (!by_bucket && action != Action::weight_grad) return;
    for (const int bucket : by_bucket ? stage.buckets : std::vector{-1}) {
      const int added = program_.append({Action::weight_grad, stage.lanes[replica], index, micro_batch, bucket});
      if (action == Action::backward) ends.gives_gradient = added;
    }
  }

  void add_messages() {
    const int copies = plan_.stages.front().replicas;
    program_.messages.reserve(2 * program_.boundaries.size() * plan_.micro_batches);
    for (int index = 0; index < count_of(program_.boundaries); ++index) {
      const Boundary& boundary = program_.boundaries[index];
      for (int i = 0; i < plan_.micro_batches; i += detail_ == Detail::first_replica ? copies : 1) {
        const Ends &from = stages_[boundary.from].ends[i], &to = stages_[boundary.to].ends[i];
        program_.messages.push_back({index, i, false, from.forward, to.takes_activations});
        if (boundary.gradient) program_.messages.push_back({index, i, true, to.gives_gradient, from.takes_gradient});
      }
    }
  }

  const Plan& plan_;
  Detail detail_;
  std::vector<Stage> stages_;
  Program program_;
};

}  // namespace

std::vector<Boundary> boundaries_of(const Dag& dag, const Plan& plan) {
  std::map<std::pair<int, int>, Boundary> found;
  for (int index = 0; index < count_of(dag.tensors); ++index) {
    const DagTensor& tensor = dag.tensors[index];
    const int from = plan.stage_of[tensor.producer];
    for (const int reader : tensor.readers) {
      const int to = plan.stage_of[reader];
      if (to == from) continue;
      Boundary& boundary = found.try_emplace({from, to}, Boundary{from, to}).first->second;
      if (boundary.tensors.empty() || boundary.tensors.back() != index) boundary.tensors.push_back(index);
      boundary.gradient |= tensor.gradient && dag.nodes[reader].backward && dag.nodes[tensor.producer].backward;
    }
  }
  std::vector<Boundary> boundaries;
  for (auto& [stages, boundary] : found) boundaries.push_back(std::move(boundary));
  return boundaries;
}

Program lower_passes(const Dag& dag, const Plan& plan, const std::vector<PassCosts>& costs, Detail detail) {
  return Lowering(dag, plan, detail).run(costs);
}

}  // namespace stagecraft
