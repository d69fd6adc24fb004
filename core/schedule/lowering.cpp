#include "core/schedule/lowering.h"

#include <map>
#include <numeric>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/schedule/buckets.h"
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
    if (plan.micro_batches == schedule.micro_batches) groups = 1;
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
  Lowering(const Dag& dag, const Plan& plan) : plan_(plan), stages_(plan.stages.size()) {
    program_.boundaries = boundaries_of(dag, plan);
    program_.buckets = make_buckets(dag, plan);
    for (int node = 0; node < count_of(dag.nodes); ++node) {
      stages_[plan.stage_of[node]].backward |= dag.nodes[node].backward;
    }
    for (const DagState& state : dag.state) {
      if (state.changing && !state.readers.empty()) stages_[plan.stage_of[state.readers.front()]].changed = &state;
    }
    for (int bucket = 0; bucket < count_of(program_.buckets); ++bucket) {
      const bool reduced = plan.overlap && holder_count(program_.buckets[bucket], plan) > 1;
      for (const int stage : program_.buckets[bucket].stages) {
        stages_[stage].buckets.push_back(bucket);
        stages_[stage].reduces |= reduced;
      }
    }
  }

  Program run(const std::vector<PassCosts>& costs) {
    const Placement placement = place(plan_);
    add_workers(placement);
    const auto [schedule, groups] = schedule_of(plan_, placement.rows, costs);
    for (const auto& row : schedule.rows) {
      for (const Pass& pass : row) {
        const int end = std::min((pass.micro_batch + 1) * groups, plan_.micro_batches);
        for (int i = pass.micro_batch * groups; i < end; ++i) add_pass(pass.action, pass.stage, i);
      }
    }
    add_messages();
    return std::move(program_);
  }

 private:
  /// The instructions of one stage and micro-batch that messages start and end at.
  struct Ends {
    int forward = -1;
    int takes_gradient = -1;
    int gives_gradient = -1;
  };
  struct Stage {
    bool backward = false;
    bool reduces = false;
    const DagState* changed = nullptr;  ///< a buffer that each forward pass changes
    std::vector<int> buckets;
    std::vector<int> lanes;       ///< per replica
    std::vector<int> unfinished;  ///< per replica: micro-batches without their weight gradient
    std::vector<Ends> ends;       ///< per micro-batch
  };

  void add_workers(const Placement& placement) {
    program_.devices = placement.devices;
    std::vector<LaneId> lanes;
    for (const auto& copies : placement.lanes) lanes.insert(lanes.end(), copies.begin(), copies.end());
    sort_unique(lanes);
    for (const LaneId& lane : lanes) program_.lane_for(lane);
    for (int index = 0; index < count_of(stages_); ++index) {
      Stage& stage = stages_[index];
      stage.ends.resize(plan_.micro_batches);
      stage.unfinished = split_batch(plan_.micro_batches, plan_.stages[index].replicas);
      for (const LaneId& lane : placement.lanes[index]) {
        program_.workers.push_back({index, count_of(stage.lanes), program_.lane_for(lane), lane.device});
        stage.lanes.push_back(program_.workers.back().lane);
      }
    }
  }

  void add_pass(Action action, int index, int micro_batch) {
    Stage& stage = stages_[index];
    Ends& ends = stage.ends[micro_batch];
    const int replica = micro_batch % count_of(stage.lanes);
    const auto add = [&](Action what, int bucket = -1) {
      return program_.append({what, stage.lanes[replica], index, micro_batch, bucket});
    };
    if (action == Action::forward && stage.changed != nullptr && micro_batch > 0 &&
        stage.ends[micro_batch - 1].forward < 0) {
      refuse("schedule-reorders-buffer",
             "@schedule: stage {} runs micro-batch {} before {}, but each forward pass changes the buffer '{}'. Put "
             "that stage's forward passes in order.",
             index, micro_batch, micro_batch - 1, stage.changed->name);
    }
    if (action == Action::forward) ends.forward = add(action);
    if (action == Action::forward || !stage.backward) return;

    const bool last = action != Action::input_grad && --stage.unfinished[replica] == 0;
    const int first = count_of(program_.instructions);
    if (last && stage.reduces) {
      // The last weight gradient goes bucket by bucket, so that each can be reduced while the next is computed.
      if (action == Action::backward) add(Action::input_grad);
      for (const int bucket : stage.buckets) add(Action::weight_grad, bucket);
    } else {
      add(action);
    }
    if (action == Action::weight_grad) return;
    ends.takes_gradient = first;
    ends.gives_gradient = count_of(program_.instructions) - 1;
  }

  void add_messages() {
    program_.messages.reserve(2 * program_.boundaries.size() * plan_.micro_batches);
    for (int index = 0; index < count_of(program_.boundaries); ++index) {
      const Boundary& boundary = program_.boundaries[index];
      for (int i = 0; i < plan_.micro_batches; ++i) {
        const Ends &from = stages_[boundary.from].ends[i], &to = stages_[boundary.to].ends[i];
        program_.messages.push_back({index, i, false, from.forward, to.forward});
        if (boundary.gradient) program_.messages.push_back({index, i, true, to.gives_gradient, from.takes_gradient});
      }
    }
  }

  const Plan& plan_;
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

Program lower_passes(const Dag& dag, const Plan& plan, const std::vector<PassCosts>& costs) {
  return Lowering(dag, plan).run(costs);
}

}  // namespace stagecraft
