#include "core/schedule/communication.h"

#include <algorithm>
#include <map>
#include <numeric>

#include <utility>
#include "core/base/indices.h"
#include "core/schedule/buckets.h"
#include "core/schedule/check.h"
#include "core/schedule/placement.h"
#include "core/schedule/precedence.h"

namespace stagecraft {
namespace {

/// Per instruction, the first of those that it meets within a pass; else itself.
std::vector<int> meetings_in_passes(const Program& program) {
  std::vector<int> meeting(program.instructions.size());
  std::map<std::pair<int, int>, int> first;  // by team and the lowering's number for the meeting
  for (int index = 0; index < count_of(meeting); ++index) {
    const Instruction& it = program.instructions[index];
    meeting[index] = it.turn < 0 ? index : first.try_emplace({it.team, it.turn}, index).first->second;
  }
  return meeting;
}

/// Per instruction, its place in the order in which they are expected to end. Those that meet share one.
std::vector<int> finishing_places(const Program& program, const std::vector<PassCosts>& costs) {
  const std::vector<int> meeting = meetings_in_passes(program);
  std::vector<Wait> edges = dependencies(program);
  for (Wait& edge : edges) edge = {meeting[edge.before], meeting[edge.after]};
  const Precedence precedence(count_of(program.instructions), edges);
  const std::vector<int> order = precedence.order();
  if (order.size() != program.instructions.size()) check_order(program, edges);
  std::vector<int> parts(costs.size());
  for (const Bucket& bucket : program.buckets) {
    for (const int stage : bucket.stages) ++parts[stage];
  }
  std::vector<double> time(order.size());
  for (const int index : order) {
    const Instruction& it = program.instructions[index];
    const StageScript& script = program.scripts[it.stage];
    const int steps =
        it.action == Action::forward ? script.forward_steps : count_of(script.steps) - script.forward_steps;
    if (is_pass(it.action))
      time[index] += costs[it.stage].of(it.action) / (it.step >= 0 ? steps : it.bucket >= 0 ? parts[it.stage] : 1);
    for (const int follower : precedence.followers(index)) time[follower] = std::max(time[follower], time[index]);
  }
  // The times go along, since looking them up while sorting millions would miss the cache each time.
  std::vector<std::pair<double, int>> timed;
  timed.reserve(order.size());
  for (const int index : order) timed.emplace_back(time[index], index);
  std::ranges::stable_sort(timed, {}, &std::pair<double, int>::first);
  std::vector<int> places(order.size());
  for (int place = 0; place < count_of(timed); ++place) places[timed[place].second] = place;
  for (int index = 0; index < count_of(places); ++index) places[index] = places[meeting[index]];
  return places;
}

class Inserter {
 public:
  Inserter(Program& program, const Plan& plan, bool clips)
      : program_(program),
        plan_(plan),
        clips_(clips),
        lanes_(place(plan).lanes),
        workers_(plan.stages.size()),
        transfer_lanes_(program.devices, -1) {
    for (const Worker& worker : program.workers) workers_[worker.stage].push_back(worker);
  }

  void run(const std::vector<PassCosts>& costs) {
    const std::vector<int> places = finishing_places(program_, costs);
    struct Exchange {
      int place, bucket, message;
      int in_pass = -1;  ///< an instruction that is there already
    };
    std::vector<Exchange> exchanges;
    exchanges.reserve(program_.messages.size() + program_.buckets.size());
    for (int index = 0; splits_passes(plan_) && index < count_of(program_.instructions); ++index) {
      if (is_communication(program_.instructions[index].action)) exchanges.push_back({places[index], -1, -1, index});
    }
    for (int index = 0; index < count_of(program_.messages); ++index) {
      const Message& message = program_.messages[index];
      if (program_.device_of(message.from) == program_.device_of(message.to)) continue;
      exchanges.push_back({places[message.from], -1, index});
    }
    for (int bucket = 0; bucket < count_of(program_.buckets); ++bucket) {
      completed_by_.push_back(completing(bucket));
      if (holder_count(program_.buckets[bucket], plan_) == 1 || is_gathered(bucket)) continue;
      int place = plan_.overlap ? 0 : count_of(places);
      for (const int index : completed_by_.back()) place = std::max(place, places[index]);
      exchanges.push_back({place, bucket, -1});
    }
    std::ranges::stable_sort(exchanges, {}, &Exchange::place);
    program_.instructions.reserve(program_.instructions.size() + 2 * (exchanges.size() + program_.workers.size()));
    program_.waits.reserve(2 * exchanges.size());
    int met_at = -1;
    for (const Exchange& exchange : exchanges) {
      if (exchange.in_pass < 0) {
        exchange.message >= 0 ? add_transfer(exchange.message) : add_reduction(exchange.bucket);
      } else {
        program_.instructions[exchange.in_pass].turn =
            std::exchange(met_at, exchange.place) == exchange.place ? turn_ - 1 : turn_++;
      }
    }
    if (clips_) add_norm();
    for (int bucket = 0; bucket < count_of(program_.buckets); ++bucket) {
      const Bucket& it = program_.buckets[bucket];
      if (!it.frozen && (clips_ || it.team < 0 || is_gathered(bucket))) add_steps(bucket);
    }
  }

 private:
  /// For each holder that has work, the pass after which it leaves the bucket alone.
  std::vector<int> completing(int bucket) const {
    std::vector<int> passes;
    for (const int stage : program_.buckets[bucket].stages) {
      for (const Worker& worker : workers_[stage]) {
        const auto& lane = program_.lanes[worker.lane].instructions;
        const auto last = std::find_if(lane.rbegin(), lane.rend(), [&](int index) {
          const Instruction& it = program_.instructions[index];
          return !plan_.overlap || (it.stage == stage && (it.bucket < 0 || it.bucket == bucket));
        });
        if (last != lane.rend()) passes.push_back(*last);
      }
    }
    return passes;
  }

  bool is_gathered(int bucket) const { return program_.buckets[bucket].sharding == Sharding::weights; }

  /// The sync lanes of those of the team's devices that the Program spells out.
  std::vector<int> lanes_of(int bucket) {
    const Bucket& it = program_.buckets[bucket];
    std::vector<int> devices, lanes;
    for (const int stage : it.stages) {
      for (const Worker& worker : workers_[stage]) devices.push_back(worker.device);
    }
    sort_unique(devices);
    for (const int device : devices)
      lanes.push_back(program_.lane_for({device, LaneRole::sync, program_.teams[it.team].stream}));
    return lanes;
  }

  /// Returns its instructions by device.
  std::map<int, int> add_meeting(Action action, int bucket) {
    const Bucket& it = program_.buckets[bucket];
    std::map<int, int> added;
    for (const int lane : lanes_of(bucket))
      added[program_.lanes[lane].id.device] =
          program_.append({action, lane, it.stages.front(), -1, bucket, -1, turn_, it.team});
    ++turn_;
    return added;
  }

  void add_transfer(int index) {
    const Message message = program_.messages[index];
    const auto add = [&](Action action, int pass) {
      const int device = program_.device_of(pass);
      int& lane = transfer_lanes_[device];
      if (lane < 0) lane = program_.lane_for({device, LaneRole::transfer, 0});
      return program_.append({action, lane, program_.instructions[pass].stage, message.micro_batch, -1, index, turn_});
    };
    program_.waits.push_back({message.from, add(Action::send, message.from)});
    program_.waits.push_back({add(Action::receive, message.to), message.to});
    ++turn_;
  }

  void add_reduction(int index) {
    Bucket& bucket = program_.buckets[index];
    Team team{.across_ranks = bucket.across_ranks};
    for (const int stage : bucket.stages) {
      for (const LaneId& lane : lanes_[stage]) team.devices.push_back(lane.device);
    }
    sort_unique(team.devices);
    team.stream = reductions_[team.devices]++ % plan_.sync_streams;
    bucket.team = program_.team_for(team);
    const std::map<int, int> reduction_on = add_meeting(Action::reduce, index);
    for (const int pass : completed_by_[index])
      program_.waits.push_back({pass, reduction_on.at(program_.device_of(pass))});
    if (!clips_) add_steps(index);
  }

  void add_norm() {
    Team team{.across_ranks = plan_.tensor_parallel > 1};
    for (int device = 0; device < program_.devices; device += plan_.tensor_parallel) team.devices.push_back(device);
    program_.norm_team = program_.team_for(team);
    const bool has_all_replicas = std::ranges::equal(workers_, lanes_, {}, std::ranges::size, std::ranges::size);
    std::vector<int> devices = has_all_replicas ? team.devices : std::vector<int>();
    for (const Worker& worker : program_.workers) devices.push_back(worker.device);
    sort_unique(devices);
    norms_.resize(program_.devices);
    for (const int device : devices) {
      const int lane = program_.lane_for({device, LaneRole::sync, 0});
      norms_[device] =
          program_.append({.action = Action::norm, .lane = lane, .turn = turn_, .team = program_.norm_team});
    }
    ++turn_;
    for (const Lane& lane : program_.lanes) {
      const int norm = norms_[lane.id.device];
      if (lane.id.role == LaneRole::transfer || lane.instructions.empty() || lane.instructions.back() == norm) continue;
      program_.waits.push_back({lane.instructions.back(), norm});
    }
  }

  void add_steps(int index) {
    const Bucket& bucket = program_.buckets[index];
    for (const int lane :
         bucket.team < 0 ? std::vector{workers_[bucket.stages.front()].front().lane} : lanes_of(index)) {
      const int step = program_.append({Action::step, lane, bucket.stages.front(), -1, index});
      if (clips_) program_.waits.push_back({norms_[program_.device_of(step)], step});
      // Where a pass is one instruction, its reductions are a part of it.
      for (const int pass : completed_by_[index]) {
        if (is_gathered(index) && program_.instructions[pass].step < 0 &&
            program_.device_of(pass) == program_.device_of(step))
          program_.waits.push_back({pass, step});
      }
    }
    if (bucket.sharding == Sharding::optimizer) add_meeting(Action::gather, index);
  }

  Program& program_;
  const Plan& plan_;
  bool clips_;
  std::vector<std::vector<LaneId>> lanes_;      ///< per stage and replica, spelt out or not
  std::vector<std::vector<Worker>> workers_;    ///< per stage
  std::vector<int> transfer_lanes_;             ///< per device, once it has one
  std::vector<std::vector<int>> completed_by_;  ///< per bucket

  std::map<std::vector<int>, int> reductions_;  ///< so far, by the devices that take part
  std::vector<int> norms_;                      ///< per device
  int turn_ = 0;
};

}  // namespace

void add_communication(Program& program, const Plan& plan, const std::vector<PassCosts>& costs, bool clips) {
  Inserter(program, plan, clips).run(costs);
}

}  // namespace stagecraft
