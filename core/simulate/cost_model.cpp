#include "core/simulate/cost_model.h"

#include <algorithm>
#include <cmath>

#include "core/base/indices.h"
#include "core/plan/framework.h"
#include "core/schedule/buckets.h"
#include "core/schedule/placement.h"
#include "core/simulate/split_costs.h"

namespace stagecraft {

double total_seconds(const Costs& costs) {
  double seconds = 0;
  for (const NodeCost& node : costs.nodes) seconds += node.total();
  return seconds;
}

bool has_alike_replicas(const Profile& profile, const Plan& plan) {
  constexpr int kFewDevices = 16;
  const int replicas = plan.stages.front().replicas, width = profile.machine.node_devices;
  const auto is_unlike = [&](const StageSettings& it) { return it.replicas != replicas; };
  if (plan.devices <= kFewDevices || replicas == 1 || profile.machine.cores > 0 || plan.schedule == kCsvSchedule ||
      std::ranges::any_of(plan.stages, is_unlike) || plan.micro_batches % replicas != 0 ||
      plan.batch % plan.micro_batches != 0 || !all_equal(speeds_of(profile.machine, plan)) ||
      !plan.device_order.empty())
    return false;
  // Each copy must lie across the nodes as the first does.
  const int run = replicas_adjoin(plan) ? replicas * plan.tensor_parallel : place(plan).used_devices / replicas;
  return width == 0 || run % width == 0 || width % run == 0;
}

CostModel::CostModel(const Profile& profile, const Plan& plan)
    : profile_(profile),
      plan_(plan),
      sizes_(split_batch(plan.batch, plan.micro_batches)),
      serial_share_(profile.machine.serial_share),
      stage_bandwidth_(link_bandwidth(false)),
      one_replica_(has_alike_replicas(profile, plan)),
      stage_speeds_(plan.stages.size(), 1) {
  if (plan.selective) repeated_ = repeated_selectively(profile.dag, plan.framework);
  if (profile.machine.cores > 0) {
    device_cores_ = std::max(1, profile.machine.cores / plan.devices);
    lane_cores_ = std::max(1, device_cores_ / plan.stage_streams);
  } else if (serial_share_ > 0) {
    // On a GPU the serial part is launching kernels, which takes no longer for more samples.
    if (const double seconds = total_seconds(costs(sizes_[0])); seconds > 0)
      serial_share_ *= std::min(1.0, total_seconds(profile.costs.front()) / seconds);
  }
  if (speeds_of(machine(), plan).empty() && machine().node_devices == 0 && !splits_passes(plan)) return;
  const auto& lanes = lanes_ = place(plan).lanes;
  for (int stage = 0; stage < count_of(lanes); ++stage) {
    stage_speeds_[stage] = kUnlimited;
    for (const LaneId& lane : lanes[stage])
      stage_speeds_[stage] = std::min(stage_speeds_[stage], speed_of(lane.device));
    if (node_of(lanes[stage][0].device) != node_of(lanes[0][0].device))
      stage_bandwidth_ = std::min(stage_bandwidth_, link_bandwidth(true) / plan.tensor_parallel);
  }
}

double CostModel::speed_of(int device) const {
  const auto& speeds = speeds_of(machine(), plan_);
  double slowest = kUnlimited;
  for (int rank = 0; rank < plan_.tensor_parallel; ++rank)
    slowest = std::min(slowest, speeds.empty() ? 1 : speeds[(device + rank) % speeds.size()]);
  // Ranks beyond the cores share theirs.
  return machine().cores > 0 ? slowest / divide_up(plan_.tensor_parallel, machine().cores) : slowest;
}

double CostModel::link_bandwidth(bool between_nodes) const {
  return plan_.bandwidth.value_or(between_nodes ? machine().network_bandwidth : machine().bandwidth);
}

// The sizes of one step's micro-batches differ by one at most.
const Costs* CostModel::measured_with(const StageSettings& stage, int samples) const {
  if (device_cores_ != machine().device_cores || has_ranks()) return nullptr;
  const auto found = std::ranges::find_if(profile_.stream_costs, [&](const Costs& it) {
    return it.layer_streams == stage.layer_streams &&
           it.stage_streams == (device_cores_ > 0 ? plan_.stage_streams : 1) && it.samples >= std::max(samples, 1) &&
           it.samples <= samples + 1;
  });
  return found != profile_.stream_costs.end() ? &*found : nullptr;
}

const Costs& CostModel::costs(int samples) {
  const auto found = costs_.find(samples);
  return found != costs_.end() ? found->second : costs_[samples] = costs_of_rank(profile_, plan_, samples);
}

const std::vector<StageScript>& CostModel::scripts() {
  if (!scripts_.empty()) return scripts_;
  scripts_ = scripts_of(profile_.dag, plan_);
  if (plan_.sharding == Sharding::weights) buckets_ = make_buckets(profile_.dag, plan_, scripts_);
  return scripts_;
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
  // A split pass forks. On a GPU the library's kernels then gather its parts by a copy of about the size of its input.
  const double copying = machine().cores > 0 ? 0 : cost.saved_bytes / machine().copy_rate;
  const double extra = parts > 1 ? parts * machine().fork_seconds + copying : 0;
  const NodeCost& part = measured != nullptr ? cost : costs(divide_up(samples, parts)).nodes[node];
  // Parts of an estimated layer overlap as far as one leaves the GPU empty.
  const double slowdown = part.filled > 0 ? std::max(1.0, parts * part.filled / part.total()) : stretch(parts);
  for (const auto pass : {&NodeCost::forward, &NodeCost::input_grad, &NodeCost::weight_grad}) {
    if (measured != nullptr) {
      cost.*pass *= static_cast<double>(samples) / measured->samples;
    } else if (cost.*pass > 0) {
      cost.*pass = part.*pass * slowdown + extra;
    }
  }
  if (stage.recompute && is_repeated(node)) {
    cost.filled *= cost.filled > 0 ? 1 + cost.forward / cost.total() : 1;
    cost.input_grad += cost.forward;
  }
  return cost;
}

// Independent branches take different streams. They then last as long as their longest path, or as it takes to fill the
// GPU with them all.
double CostModel::branch_share(const StageBlock& block, const std::vector<NodeCost>& costs, int streams) {
  if (streams == 1 || !machine().estimated) return 1;
  if (!adjacency_) adjacency_ = adjacency_of(profile_.dag);
  std::map<int, double> ends;
  double total = 0, filled = 0, longest = 0;
  for (std::size_t index = 0; index < costs.size(); ++index) {
    double start = 0;
    for (const int before : adjacency_->predecessors[block.nodes[index]]) start = std::max(start, ends[before]);
    longest = std::max(longest, ends[block.nodes[index]] = start + costs[index].total());
    total += costs[index].total();
    filled += costs[index].filled;
  }
  return filled > 0 ? std::min(1.0, std::max({longest, filled, total / streams}) / total) : 1;
}

void CostModel::add_stage(int stage, int samples, StageCosts& sum) {
  const TensorSplit* split = split_of(profile_.dag, plan_.tensor_parallel);
  const Ring group =
      split != nullptr ? ring_of(machine(), plan_, lanes_[stage].front().device, plan_.tensor_parallel, 1) : Ring();
  StageSettings settings = plan_.stages[stage];
  double filled = 0, busy = 0;
  std::vector<PassCosts> blocks;
  for (const StageBlock& block : scripts()[stage].blocks) {
    PassCosts& own = blocks.emplace_back(PassCosts{0, 0, 0});
    settings.recompute = block.recomputed;
    std::vector<NodeCost> nodes;
    for (const int node : block.nodes) nodes.push_back(node_cost(node, settings, samples));
    const double share = branch_share(block, nodes, settings.layer_streams);
    for (const NodeCost& cost : nodes) {
      own.add({share * cost.forward, share * cost.input_grad, share * cost.weight_grad});
      sum.saved_bytes += cost.saved_bytes;
      filled += cost.filled;
      busy += share * cost.total();
    }
    for (const int index : block.collectives) {
      const Collective& it = split->collectives[index];
      const double seconds = seconds_of(it, group, plan_, samples);
      const PassCosts waits{seconds, ((it.gradient ? 1 : 0) + (block.recomputed ? 1 : 0)) * seconds, 0};
      own.add(waits);
      sum.collectives.add(waits);
    }
    sum.passes.add(own);
  }
  if (!buckets_.empty()) add_gathers(stage, blocks, sum);
  if (!lanes_.empty() && node_of(lanes_.front().front().device) != node_of(lanes_.back().front().device))
    sum.passes.add({machine().message_seconds, machine().message_seconds, 0});
  sum.demand = filled > 0 ? std::min(1.0, filled / busy) : lane_demand();
}

// Gathers and reductions run beside the neighbouring block, unless they need its cores.
void CostModel::add_gathers(int stage, const std::vector<PassCosts>& blocks, StageCosts& sum) const {
  const Ring replicas =
      ring_of(machine(), plan_, lanes_[stage].front().device, count_of(lanes_[stage]), plan_.tensor_parallel);
  const int count = count_of(blocks);
  const auto moving = [&](int block, bool gradients) {
    double seconds = 0;
    if (block < 0 || block >= count || (gradients && !scripts_[stage].blocks[block].backward)) return seconds;
    for (const int bucket : scripts_[stage].blocks[block].buckets) {
      const Bucket& it = buckets_[bucket];
      if (!gradients || !it.frozen)
        seconds += replicas.seconds(it.bytes * (gradients ? 1 : weight_share(plan_))) +
                   (gradients ? it.bytes / machine().copy_rate : 0);
    }
    return seconds;
  };
  const double hides = device_cores_ > 0 ? 0 : 1;
  PassCosts waits{moving(0, false), 0, 0};
  for (int block = 0; block < count; ++block) {
    waits.forward += std::max(0.0, moving(block + 1, false) - hides * blocks[block].forward);
    waits.input_grad +=
        std::max(0.0, moving(block - 1, false) + moving(block + 1, true) - hides * blocks[block].of(Action::backward));
  }
  waits.input_grad += moving(0, true);
  sum.passes.add(waits);
  sum.collectives.add(waits);
}

const StageCosts& CostModel::stage_costs(int stage, int micro_batch) {
  const int samples = sizes_[micro_batch];
  if (const auto known = stage_costs_.find(samples); known != stage_costs_.end()) return known->second[stage];
  const auto entry = stage_costs_.try_emplace(samples, plan_.stages.size(), StageCosts{.passes = {0, 0, 0}}).first;
  const Dag& dag = profile_.dag;
  for (int index = 0; index < count_of(plan_.stages); ++index) add_stage(index, samples, entry->second[index]);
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

// A ring that spans nodes leaves each node once, so the members in a node share that one transfer.
Work CostModel::reduction(const Program& program, const Instruction& instruction) const {
  const auto& [team, stream, across_ranks] = program.teams[instruction.team];
  const int degree = plan_.tensor_parallel, members = count_of(team) * (across_ranks ? degree : 1),
            width = machine().node_devices;
  const Bucket* bucket = instruction.bucket >= 0 ? &program.buckets[instruction.bucket] : nullptr;
  const double bytes =
      bucket == nullptr
          ? 0
          : bucket->bytes * (instruction.action == Action::gather ? weight_share(plan_) : gradient_share(plan_));
  const int rounds = bucket != nullptr && bucket->sharding != Sharding::none ? 1 : 2;
  if (members == 1) return {bytes / machine().copy_rate};
  const Ring near = ring_over(machine(), plan_.bandwidth, members, 1, 1);
  if (node_of(team.front()) != node_of(team.back())) {
    const int first = node_of(program.lanes[instruction.lane].id.device) * width;
    const auto beside =
        static_cast<int>(std::ranges::lower_bound(team, first + width) - std::ranges::lower_bound(team, first));
    const Ring far = ring_over(machine(), plan_.bandwidth, members, divide_up(count_of(team), beside),
                               across_ranks ? 1 : std::min(degree, width));
    if (far.seconds(bytes, rounds) >= near.seconds(bytes, rounds))
      return {far.seconds(bytes, rounds), one_replica_ ? 1 : 1.0 / beside, true, true};
  }
  return {.seconds = near.seconds(bytes, rounds),
          .on_link = near.waits_for_link() && (device_cores_ == 0 || std::isfinite(link_bandwidth(false)))};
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
    packing_per_byte_ = bytes > 0 ? seconds * plan_.tensor_parallel / bytes : 0;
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
      if (!far) return {.seconds = bytes / link_bandwidth(false), .on_link = true};
      // The node's network also carries the same message of each device that is not spelt out, and each goes through
      // one card.
      const int alike =
          plan_.tensor_parallel * (one_replica_ && replicas_adjoin(plan_) ? plan_.stages.front().replicas : 1);
      const double messages = std::min(alike, machine().node_devices),
                   cards = plan_.bandwidth ? 1 : machine().network_cards;
      return {bytes * std::max(messages, cards) / link_bandwidth(true), std::min(1.0, messages / cards), true, true};
    }
    case Action::receive: return {.on_link = true};
    case Action::reduce:
    case Action::gather:
    case Action::norm: return reduction(program, instruction);
    case Action::step: {
      const Bucket& bucket = program.buckets[instruction.bucket];
      const double own = bucket.bytes / (bucket.sharding != Sharding::none ? holder_count(bucket, plan_) : 1);
      return {own * update_seconds_per_byte() / speed_of(device), lane_demand()};
    }
    default: {
      const StageCosts& stage = stage_costs(instruction.stage, instruction.micro_batch);
      const double whole = stage.passes.of(instruction.action) / speed_of(device);
      return {instruction.bucket >= 0 ? whole * bucket_share(program, instruction) : whole, stage.demand};
    }
  }
}

}  // namespace stagecraft
