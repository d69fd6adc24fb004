#include "core/simulate/memory.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <numeric>
#include <ranges>
#include "core/base/indices.h"
#include "core/estimate/hardware.h"
#include "core/schedule/buckets.h"

namespace stagecraft {
namespace {

/// Per node of a recomputed block: the bytes of its results that stay, since another block of its stage reads them, or
/// since it is not run again.
std::vector<double> checkpoint_bytes(const Dag& dag, const Plan& plan, CostModel& model, const Costs& costs) {
  std::vector<const StageBlock*> block_of(dag.nodes.size());
  for (const StageScript& script : model.scripts()) {
    for (const StageBlock& block : script.blocks) {
      for (const int node : block.nodes) block_of[node] = &block;
    }
  }
  std::vector<double> bytes(dag.nodes.size());
  for (int index = 0; index < count_of(dag.tensors); ++index) {
    const int maker = dag.tensors[index].producer;
    const auto is_beyond = [&](int reader) {
      return block_of[reader] != block_of[maker] && plan.stage_of[reader] == plan.stage_of[maker];
    };
    if (block_of[maker]->recomputed &&
        (!model.is_repeated(maker) || std::ranges::any_of(dag.tensors[index].readers, is_beyond)))
      bytes[maker] += costs.tensor_bytes[index];
  }
  return bytes;
}

struct Interval {
  double start = kUnlimited;
  double end = 0;

  bool happens() const { return start < kUnlimited; }
};

/// The passes of one micro-batch in one stage.
struct Life {
  int device = 0;
  Interval forward, backward, weight_grad;
};

std::vector<std::vector<Life>> lives_in(const Plan& plan, int micro_batches, const Trace& trace) {
  std::vector<std::vector<Life>> lives(plan.stages.size(), std::vector<Life>(micro_batches));
  for (const Span& span : trace.spans) {
    if (!is_pass(span.action)) continue;
    Life& life = lives[span.stage][span.micro_batch];
    life.device = trace.lanes[span.lane].device;
    Interval& pass = span.action == Action::forward       ? life.forward
                     : span.action == Action::weight_grad ? life.weight_grad
                                                          : life.backward;
    pass = {std::min(pass.start, span.start), std::max(pass.end, span.end)};
  }
  return lives;
}

/// Appends the changes of level: each pass is taken to need its peak from its start to its end.
void add_changes(const Life& life, const StageBytes& bytes, bool recompute, std::vector<MemoryPoint>& changes) {
  double level = 0;
  const auto pass = [&](const Interval& interval, double during, double after) {
    for (const auto& [seconds, next] : {std::pair(interval.start, during), {interval.end, after}}) {
      if (next != level) changes.push_back({seconds, next - level});
      level = next;
    }
  };
  const bool saves = bytes.goes_back && !recompute;
  const double held = bytes.inputs + (saves ? bytes.saved : bytes.goes_back ? bytes.checkpoints : 0);
  if (!life.forward.happens()) return;
  pass(life.forward, held + (saves ? 0 : bytes.scratch), life.backward.happens() ? held : 0);
  if (!life.backward.happens()) return;
  const bool apart = life.weight_grad.happens();
  pass(life.backward, bytes.inputs + (apart ? bytes.input_grad : bytes.backward), apart ? bytes.deferred : 0);
  if (apart) pass(life.weight_grad, bytes.weight_grad, 0);
}

/// Turns changes into levels, one for each moment.
void accumulate(std::vector<MemoryPoint>& points) {
  std::ranges::stable_sort(points, {}, &MemoryPoint::seconds);
  std::size_t last = 0;
  for (std::size_t i = 1; i < points.size(); ++i) {
    const MemoryPoint level{points[i].seconds, points[last].bytes + points[i].bytes};
    if (level.seconds > points[last].seconds) ++last;
    points[last] = level;
  }
  points.resize(last + 1);
}

}  // namespace

// Walks each stage backwards, as its backward pass does. That frees what was saved, but a layer that puts off its
// weight gradient keeps its input and the gradient of its output.
std::vector<StageBytes> stage_bytes(const Profile& profile, const Plan& plan, CostModel& model, int samples) {
  const Dag& dag = profile.dag;
  const Costs& costs = model.costs(samples);
  const auto defers = [&](int node) { return dag.nodes[node].splittable && costs.nodes[node].weight_grad > 0; };
  std::vector<StageBytes> stages(plan.stages.size());
  std::vector<double> kept(dag.nodes.size());
  for (int index = 0; index < count_of(dag.tensors); ++index) {
    const DagTensor& tensor = dag.tensors[index];
    const double bytes = costs.tensor_bytes[index];
    const int home = plan.stage_of[tensor.producer];
    if (defers(tensor.producer)) kept[tensor.producer] += bytes;
    int reading = -1, keeping = -1;
    for (const int reader : tensor.readers) {
      const int stage = plan.stage_of[reader];
      if (stage != home && std::exchange(reading, stage) != stage) {
        stages[stage].inputs += bytes;
        stages[home].sent += bytes;
      }
      if (defers(reader) && std::exchange(keeping, stage) != stage)
        kept[stage == home ? tensor.producer : reader] += bytes;
    }
  }
  std::vector<NodeCost> nodes;
  for (int node = 0; node < count_of(dag.nodes); ++node)
    nodes.push_back(model.node_cost(node, plan.stages[plan.stage_of[node]], samples));
  // Each further layer stream sums its part of a weight gradient apart, beside the product that it adds.
  for (const DagState& state : dag.state) {
    for (const int node : state.readers) {
      const int parts = std::clamp(samples, 1, plan.stages[plan.stage_of[node]].layer_streams);
      if (state.trained && dag.nodes[node].splittable)
        nodes[node].scratch_bytes += 2.0 * (parts - 1) * static_cast<double>(kept_bytes(state));
    }
  }
  std::vector<bool> keeps_all(stages.size());
  for (int node = 0; node < count_of(dag.nodes); ++node) {
    const int stage = plan.stage_of[node];
    stages[stage].saved += nodes[node].saved_bytes;
    stages[stage].scratch = std::max(stages[stage].scratch, nodes[node].scratch_bytes);
    stages[stage].goes_back |= dag.nodes[node].backward;
    // Of a profile that does not tell its layers, nothing is known to be freed before the weight gradient.
    if (nodes[node].weight_grad > 0 && !dag.nodes[node].splittable) keeps_all[stage] = true;
  }
  const std::vector<double> stays = checkpoint_bytes(dag, plan, model, costs);
  const auto sum_over = [](const StageBlock& block, const auto& bytes_of) {
    return std::accumulate(block.nodes.begin(), block.nodes.end(), 0.0,
                           [&](double sum, int node) { return sum + bytes_of(node); });
  };
  const auto saved_by = [&](int node) { return nodes[node].saved_bytes; };
  const auto left_by = [&](int node) { return stays[node]; };
  for (int stage = 0; stage < count_of(stages); ++stage) {
    StageBytes& it = stages[stage];
    const std::vector<StageBlock>& blocks = model.scripts()[stage].blocks;
    for (const StageBlock& block : blocks)
      it.checkpoints += block.recomputed ? sum_over(block, left_by) : sum_over(block, saved_by);
    double held = it.checkpoints;
    for (const StageBlock& block : std::views::reverse(blocks)) {
      if (block.recomputed) held += sum_over(block, saved_by) - sum_over(block, left_by);
      for (const int node : std::views::reverse(block.nodes)) {
        const double level = held + nodes[node].scratch_bytes;
        it.backward = std::max(it.backward, level);
        it.input_grad = std::max(it.input_grad, level + it.deferred);
        // So far this is relative to the stage's deferred bytes, of which the earlier layers still hold theirs.
        if (defers(node)) it.weight_grad = std::max(it.weight_grad, nodes[node].scratch_bytes - it.deferred);
        held -= nodes[node].saved_bytes;
        it.deferred += kept[node];
      }
    }
  }
  for (int stage = 0; stage < count_of(stages); ++stage) {
    StageBytes& it = stages[stage];
    if (keeps_all[stage]) it.deferred = it.saved;
    it.weight_grad += it.deferred;
    it = on_device(it, profile, costs.samples, stage == 0, plan.stages[stage].recompute);
  }
  return stages;
}

ActivationBytes activation_bytes(const Profile& profile, int samples) {
  const Costs costs = costs_at(profile, samples);
  ActivationBytes bytes{.tensor = costs.tensor_bytes.empty() ? 0 : median(costs.tensor_bytes)};
  for (const NodeCost& node : costs.nodes) {
    bytes.saved += node.saved_bytes;
    bytes.scratch = std::max(bytes.scratch, node.scratch_bytes);
  }
  return bytes;
}

StageBytes on_device(StageBytes bytes, const Profile& profile, int samples, bool first, bool recompute) {
  const Machine& machine = profile.machine;
  if (first && machine.cores == 0) bytes.inputs += profile.sample_bytes * samples;
  if (samples == 0) {
    // Such a profile counts every output as saved, so what crosses is already charged to its producer.
    bytes.inputs = recompute ? std::min(bytes.inputs, bytes.saved) : 0;
    bytes.backward = bytes.input_grad = bytes.saved - bytes.inputs;
  } else if (machine.cores > 0 && std::isinf(machine.bandwidth)) {
    // An output is handed over and not copied, and its gradient takes its place.
    bytes.saved = std::max(0.0, bytes.saved - bytes.sent);
  } else {
    bytes.backward += bytes.sent;
    bytes.input_grad += bytes.sent;
  }
  return bytes;
}

std::vector<std::vector<MemoryPoint>> memory_over_time(const Profile& profile, const Plan& plan,
                                                       const std::vector<MemoryBreakdown>& resident, const Trace& trace,
                                                       CostModel& costs) {
  const std::vector<int> sizes = split_batch(plan.batch, plan.micro_batches);
  std::vector<std::vector<MemoryPoint>> devices;
  for (const MemoryBreakdown& it : resident) devices.push_back({{0, it.total()}});

  const auto lives = lives_in(plan, plan.micro_batches, trace);
  std::map<int, std::vector<StageBytes>> by_size;
  for (const int samples : {sizes.front(), sizes.back()}) {
    if (!by_size.contains(samples)) by_size[samples] = stage_bytes(profile, plan, costs, samples);
  }
  for (int stage = 0; stage < count_of(lives); ++stage) {
    for (int i = 0; i < plan.micro_batches; ++i) {
      const Life& life = lives[stage][i];
      add_changes(life, by_size[sizes[i]][stage], plan.stages[stage].recompute, devices[life.device]);
    }
  }
  for (auto& points : devices) accumulate(points);
  return devices;
}

std::vector<int> micro_batches_in_flight(const Plan& plan, const Simulation& simulation) {
  std::vector<int> held;
  for (const auto& lives : lives_in(plan, simulation.traced_micro_batches, simulation.trace)) {
    const StageSettings& stage = plan.stages[held.size()];
    // The first copy gets the most, and takes them in order.
    int most = 1;
    for (int newest = 0, oldest = 0; newest < count_of(lives); newest += stage.replicas) {
      while (oldest < newest && lives[oldest].backward.end <= lives[newest].forward.start) oldest += stage.replicas;
      most = std::max(most, (newest - oldest) / stage.replicas + 1);
    }
    held.push_back(most);
  }
  return held;
}

}  // namespace stagecraft
