#include "core/simulate/cost_model.h"

#include <algorithm>
#include <cmath>

#include "core/base/indices.h"
#include "core/schedule/buckets.h"
#include "core/schedule/placement.h"

namespace stagecraft {

double total_seconds(const Costs& costs) {
  double seconds = 0;
  for (const NodeCost& node : costs.nodes) seconds += node.total();
  return seconds;
}

CostModel::CostModel(const Profile& profile, const Plan& plan)
    : profile_(profile),
      plan_(plan),
      sizes_(split_batch(plan.batch, plan.micro_batches)),
      serial_share_(profile.machine.serial_share),
      stage_bandwidth_(link_bandwidth(false)),
      stage_speeds_(plan.stages.size(), 1) {
  if (profile.machine.cores > 0) {
    device_cores_ = std::max(1, profile.machine.cores / plan.devices);
    lane_cores_ = std::max(1, device_cores_ / plan.stage_streams);
  } else if (serial_share_ > 0) {
    // On a GPU the serial part is launching kernels, which takes no longer for more samples.
    if (const double seconds = total_seconds(costs(sizes_[0])); seconds > 0)
      serial_share_ *= std::min(1.0, total_seconds(profile.costs.front()) / seconds);
  }
  if (speeds_of(machine(), plan).empty() && machine().node_devices == 0) return;
  const auto lanes = place(plan).lanes;
  for (int stage = 0; stage < count_of(lanes); ++stage) {
    stage_speeds_[stage] = kUnlimited;
    for (const LaneId& lane : lanes[stage])
      stage_speeds_[stage] = std::min(stage_speeds_[stage], speed_of(lane.device));
    if (node_of(lanes[stage][0].device) != node_of(lanes[0][0].device))
      stage_bandwidth_ = std::min(stage_bandwidth_, link_bandwidth(true));
  }
}

double CostModel::speed_of(int device) const {
  const auto& speeds = speeds_of(machine(), plan_);
  return speeds.empty() ? 1 : speeds[device % speeds.size()];
}

double CostModel::link_bandwidth(bool between_nodes) const {
  return plan_.bandwidth.value_or(between_nodes ? machine().network_bandwidth : machine().bandwidth);
}

// The sizes of one step's micro-batches differ by one at most.
const Costs* CostModel::measured_with(const StageSettings& stage, int samples) const {
  if (device_cores_ != machine().device_cores) return nullptr;
  const auto found = std::ranges::find_if(profile_.stream_costs, [&](const Costs& it) {
    return it.layer_streams == stage.layer_streams &&
           it.stage_streams == (device_cores_ > 0 ? plan_.stage_streams : 1) && it.samples >= std::max(samples, 1) &&
           it.samples <= samples + 1;
  });
  return found != profile_.stream_costs.end() ? &*found : nullptr;
}

const Costs& CostModel::costs(int samples) {
  const auto found = costs_.find(samples);
  return found != costs_.end() ? found->second : costs_[samples] = costs_at(profile_, samples);
}

int CostModel::processor_of(int device) const { return device_cores_ > 0 ? device % profile_.machine.cores : device; }

// How many times longer than measured each of `jobs` equal jobs takes when they run together on one lane. Only the
// serial share of a job leaves room for another, so streams stop helping once the rest fills the device.
double CostModel::stretch(int jobs) const {
  const Machine& machine = profile_.machine;
  const double serial = serial_share_;
  if (lane_cores_ == 0) return std::max(1.0, jobs * (1 - serial));
  const int cores = std::max(1, lane_cores_ / jobs);
  return (serial + (1 - serial) * machine.device_cores / cores) *
         std::max(1.0, static_cast<double>(jobs) / lane_cores_);
}

double CostModel::lane_demand() const {
  return lane_cores_ > 0 ? static_cast<double>(lane_cores_) / device_cores_ : 1 - serial_share_;
}

NodeCost CostModel::node_cost(int node, const StageSettings& stage, int samples) {
  const int parts = profile_.dag.nodes[node].splittable ? std::min(stage.layer_streams, samples) : 1;
  const Costs* measured = measured_with(stage, samples);
  NodeCost cost = measured != nullptr ? measured->nodes[node] : costs(samples).nodes[node];
  // A split pass forks, and gathers its parts by a copy of about the size of the layer's input.
  const double extra = parts > 1 ? parts * machine().fork_seconds + cost.saved_bytes / machine().copy_rate : 0;
  for (const auto pass : {&NodeCost::forward, &NodeCost::input_grad, &NodeCost::weight_grad}) {
    if (measured != nullptr) {
      cost.*pass *= static_cast<double>(samples) / measured->samples;
    } else if (cost.*pass > 0) {
      cost.*pass = costs(divide_up(samples, parts)).nodes[node].*pass * stretch(parts) + extra;
    }
  }
  if (stage.recompute) cost.input_grad += cost.forward;
  return cost;
}

const StageCosts& CostModel::stage_costs(int stage, int micro_batch) {
  const int samples = sizes_[micro_batch];
  if (const auto known = stage_costs_.find(samples); known != stage_costs_.end()) return known->second[stage];
  const auto entry = stage_costs_.try_emplace(samples, plan_.stages.size(), StageCosts{.passes = {0, 0, 0}}).first;
  const Dag& dag = profile_.dag;
  for (int node = 0; node < count_of(dag.nodes); ++node) {
    const NodeCost cost = node_cost(node, plan_.stages[plan_.stage_of[node]], samples);
    StageCosts& sum = entry->second[plan_.stage_of[node]];
    sum.passes.forward += cost.forward;
    sum.passes.input_grad += cost.input_grad;
    sum.passes.weight_grad += cost.weight_grad;
    sum.saved_bytes += cost.saved_bytes;
  }
  for (int tensor = 0; tensor < count_of(dag.tensors); ++tensor) {
    for (const int reader : stages_of(dag.tensors[tensor].readers, plan_)) {
      if (reader == plan_.stage_of[dag.tensors[tensor].producer]) continue;
      entry->second[reader].input_bytes += costs(samples).tensor_bytes[tensor];
    }
  }
  return entry->second[stage];
}

std::vector<PassCosts> CostModel::pass_costs() {
  std::vector<PassCosts> passes;
  for (int stage = 0; stage < count_of(plan_.stages); ++stage) {
    const PassCosts& it = stage_costs(stage, 0).passes;
    const double speed = stage_speeds_[stage];
    passes.push_back({it.forward / speed, it.input_grad / speed, it.weight_grad / speed});
  }
  return passes;
}

// A node's weight gradient belongs to the bucket of its largest parameter.
double CostModel::bucket_share(const Program& program, const Instruction& instruction) {
  if (bucket_shares_.empty()) {
    const Dag& dag = profile_.dag;
    std::vector<std::pair<std::int64_t, int>> largest(dag.nodes.size(), {-1, -1});
    for (int bucket = 0; bucket < count_of(program.buckets); ++bucket) {
      for (const int state : program.buckets[bucket].state) {
        for (const int node : dag.state[state].readers) {
          largest[node] = std::max(largest[node], {dag.state[state].bytes, bucket});
        }
      }
    }
    for (int node = 0; node < count_of(dag.nodes); ++node) {
      const int stage = plan_.stage_of[node];
      const double seconds = node_cost(node, plan_.stages[stage], sizes_[0]).weight_grad;
      bucket_shares_[{stage, largest[node].second}] +=
          seconds > 0 ? seconds / stage_costs(stage, 0).passes.weight_grad : 0;
    }
  }
  return bucket_shares_[{instruction.stage, instruction.bucket}];
}

// A ring moves 2(n-1)/n of the bytes over each link. Whichever of moving and adding takes longer sets the time. A ring
// that spans nodes leaves each node once, so the members in a node share that one transfer.
Work CostModel::reduction(const Program& program, const Instruction& instruction) const {
  const std::vector<int>& team = program.teams[program.team_of(instruction)].devices;
  const double hops = 2.0 * (count_of(team) - 1);
  const double piece = instruction.bucket >= 0 ? program.buckets[instruction.bucket].bytes / count_of(team) : 0;
  const double moving = hops * (piece / link_bandwidth(false) + machine().latency);
  const double adding = std::max(hops, 1.0) * piece / machine().copy_rate;
  if (const int width = machine().node_devices; node_of(team.front()) != node_of(team.back())) {
    const int first = node_of(program.lanes[instruction.lane].id.device) * width;
    const auto beside =
        static_cast<double>(std::ranges::lower_bound(team, first + width) - std::ranges::lower_bound(team, first));
    const double crossing = hops * (piece / link_bandwidth(true) + machine().network_latency);
    if (crossing >= std::max(moving, adding)) return {crossing, 1 / beside, true, true};
  }
  return {.seconds = std::max(moving, adding),
          .on_link = moving >= adding && (device_cores_ == 0 || std::isfinite(link_bandwidth(false)))};
}

double CostModel::latency_of(const Program& program, const Message& message) const {
  const bool near =
      machine().node_devices == 0 || node_of(program.device_of(message.from)) == node_of(program.device_of(message.to));
  return near ? machine().latency : machine().network_latency;
}

// Packing is done at a weight's first use, but it is the update that makes it necessary.
double CostModel::update_seconds_per_byte() {
  if (!packing_per_byte_) {
    double seconds = 0, bytes = 0;
    for (const NodeCost& node : costs(sizes_[0]).nodes) seconds += node.packing;
    for (const DagState& state : profile_.dag.state)
      bytes += static_cast<double>(state.parameter ? kept_bytes(state) : 0);
    packing_per_byte_ = bytes > 0 ? seconds / bytes : 0;
  }
  return 1 / machine().update_rate + *packing_per_byte_;
}

Work CostModel::loading() const {
  return {profile_.load_seconds * plan_.batch, device_cores_ > 0 ? 1.0 / device_cores_ : 0};
}

Work CostModel::work_of(const Program& program, const Instruction& instruction) {
  const int device = program.lanes[instruction.lane].id.device;
  switch (instruction.action) {
    case Action::send: {
      if (std::isinf(link_bandwidth(false)) && std::isinf(link_bandwidth(true))) return {.on_link = true};
      const Costs& sized = costs(sizes_[instruction.micro_batch]);
      const Message& message = program.messages[instruction.message];
      double bytes = 0;
      for (const int tensor : program.boundaries[message.boundary].tensors) {
        if (!message.gradient || profile_.dag.tensors[tensor].gradient) bytes += sized.tensor_bytes[tensor];
      }
      const bool far = machine().node_devices > 0 && node_of(device) != node_of(program.device_of(message.to));
      return {.seconds = bytes / link_bandwidth(far), .on_link = true, .between_nodes = far};
    }
    case Action::receive: return {.on_link = true};
    case Action::reduce:
    case Action::norm: return reduction(program, instruction);
    case Action::step:
      return {program.buckets[instruction.bucket].bytes * update_seconds_per_byte() / speed_of(device), lane_demand()};
    default: {
      const double whole =
          stage_costs(instruction.stage, instruction.micro_batch).passes.of(instruction.action) / speed_of(device);
      return {instruction.bucket >= 0 ? whole * bucket_share(program, instruction) : whole, lane_demand()};
    }
  }
}

}  // namespace stagecraft
