#include "core/engine/probes/node_timer.h"

#include <ATen/SequenceNumber.h>
#include <c10/util/ThreadLocalDebugInfo.h>
#include <torch/csrc/autograd/function.h>

#include <map>
#include <unordered_set>

#include "core/base/indices.h"
#include "core/engine/ops/stage_call.h"
#include "core/engine/ops/tensors.h"
#include "core/engine/runtime/layer_streams.h"
#include "core/engine/runtime/tape.h"
#include "core/engine/state/weight_queue.h"

namespace stagecraft {
namespace {

/// Charges the time from each mark to the next to the marked node.
class Stopwatch {
 public:
  void mark(int node) { marks_.emplace_back(node, this_stream().record()); }

  int node() const { return marks_.empty() ? -1 : marks_.back().first; }

  void charge(Costs& costs, double NodeCost::* pass) {
    mark(-1);
    for (std::size_t i = 0; i + 1 < marks_.size(); ++i) {
      costs.nodes[marks_[i].first].*pass +=
          std::max(0.0, marks_[i + 1].second->seconds() - marks_[i].second->seconds());
    }
    marks_.clear();
  }

 private:
  std::vector<std::pair<int, EventPtr>> marks_;
};

/// Follows the allocator on this thread during one pass, and charges each allocation to the marked node.
struct Allocations : c10::MemoryReportingInfoBase {
  explicit Allocations(const Stopwatch& stopwatch) : stopwatch(stopwatch) {}

  void reportMemoryUsage(void* address, std::int64_t bytes, std::size_t, std::size_t, c10::Device) override {
    if (bytes < 0 && live.erase(address) > 0) level += bytes;
    if (const auto found = saved.find(address); bytes < 0 && found != saved.end()) {
      if (found->second.first != stopwatch.node()) freed_early[found->second.first] -= bytes;
      saved.erase(found);
    }
    if (bytes <= 0 || stopwatch.node() < 0) return;
    live[address] = {stopwatch.node(), bytes};
    level += bytes;
    peaks[stopwatch.node()] = std::max(peaks[stopwatch.node()], level);
  }
  bool memoryProfilingEnabled() const override { return true; }

  const Stopwatch& stopwatch;
  std::map<void*, std::pair<int, std::int64_t>> live;   ///< what the pass has allocated and not freed
  std::int64_t level = 0;                               ///< the bytes of that
  std::map<int, std::int64_t> peaks;                    ///< per node: the highest level
  std::map<void*, std::pair<int, std::int64_t>> saved;  ///< in a backward pass: what the forward pass left
  std::map<int, std::int64_t> freed_early;              ///< per node: of that, what is gone before its own turn
};

struct MarkHook : torch::autograd::FunctionPreHook {
  MarkHook(Stopwatch& stopwatch, int node) : stopwatch(stopwatch), node(node) {}
  torch::autograd::variable_list operator()(const torch::autograd::variable_list& gradients) override {
    stopwatch.mark(node);
    return gradients;
  }

  Stopwatch& stopwatch;
  int node;
};

/// Autograd numbers its nodes as they are made, which tells whose forward pass made each.
void mark_backward(const Tape& tape, const std::map<std::uint64_t, int>& node_from, Stopwatch& stopwatch) {
  std::unordered_set<torch::autograd::Node*> seen;
  for (std::vector<torch::autograd::Edge> open = tape.outputs(); !open.empty();) {
    torch::autograd::Node* function = open.back().function.get();
    open.pop_back();
    // A gradient accumulator has the highest number, and is charged to whatever ran before it.
    if (function == nullptr || function->sequence_nr() == UINT64_MAX || !seen.insert(function).second) continue;
    const auto after = node_from.upper_bound(function->sequence_nr());
    if (after != node_from.begin())
      function->add_pre_hook(std::make_unique<MarkHook>(stopwatch, std::prev(after)->second));
    open.insert(open.end(), function->next_edges().begin(), function->next_edges().end());
  }
}

}  // namespace

NodeTimer::NodeTimer(const std::vector<int>& nodes, StageState& state, LayerStreams& streams)
    : state_(state),
      streams_(streams),
      outputs_(outputs_of(nodes, state)),
      routine_(nodes, outputs_, state),
      node_of_(state.model().graph.operations.size(), -1),
      nodes_(nodes) {
  for (const int node : nodes) {
    for (const int operation : state.model().nodes.operations[node]) {
      if (node_of_[operation] < 0) node_of_[operation] = node;
    }
    const Graph& graph = state.model().graph;
    const auto note = [&](const Operation& operation) {
      if (const auto layer = layer_of(graph, operation)) nodes_by_weight_.emplace(layer->weight, node);
    };
    const Operation& own = graph.operations[state.model().nodes.own_operation[node]];
    note(own);
    for (const Block& block : own.blocks) for_each_operation(block.operations, note);
  }
}

Frame NodeTimer::frame_for(const Frame& values, Tape& tape) const {
  Frame frame = state_.frame();
  for (const ValueId id : routine_.inputs()) {
    if (frame[id].isNone()) frame[id] = tape.add_input(values[id], state_.model().nodes.gradient[id]);
  }
  return frame;
}

std::vector<at::Tensor> NodeTimer::seeds_for(Frame& frame, HeadLoss& loss, Tape& tape, Frame& outputs) const {
  std::vector<at::Tensor> seeds;
  for (const ValueId id : outputs_) {
    outputs[id] = tape.add_output(std::exchange(frame[id], {}));
    const bool flows = state_.model().nodes.gradient[id] && tape.outputs().back().is_valid();
    seeds.push_back(flows ? outputs[id].toTensor().clone().fill_(1e-3) : at::Tensor());
  }
  if (loss.sum.defined()) seeds.push_back(tape.add_output(std::exchange(loss.sum, {})).toTensor().clone().fill_(1e-3));
  return seeds;
}

double NodeTimer::seconds_on(LayerStreams& streams, const Frame& values) {
  if (!in_parallel_) in_parallel_ = make_stage_call(nodes_, state_, true);
  Tape tape;
  Frame frame = frame_for(values, tape), outputs(frame.size());
  HeadLoss loss{.ignored = state_.model().loss.criterion.ignore_index};
  const PassContext pass{
      .mode = Mode::repeat, .weight_queue = std::make_shared<WeightQueue>(), .streams = &streams, .loss = &loss};
  const double forward = stream_seconds([&] { in_parallel_(frame, pass); });
  const std::vector<at::Tensor> seeds = seeds_for(frame, loss, tape, outputs);
  const double backward = stream_seconds([&] { tape.backward(seeds); });
  streams.take_records();
  return forward + backward;
}

Frame NodeTimer::run(const Frame& values, bool weigh, Costs& costs) const {
  const Model& model = state_.model();
  Tape tape;
  Frame frame = frame_for(values, tape), outputs(frame.size());
  HeadLoss loss{.ignored = model.loss.criterion.ignore_index};
  const PassContext pass{
      .mode = Mode::repeat, .weight_queue = std::make_shared<WeightQueue>(), .streams = &streams_, .loss = &loss};
  Stopwatch stopwatch;
  std::map<std::uint64_t, int> node_from;
  const auto allocations = std::make_shared<Allocations>(stopwatch);
  {
    std::optional<c10::DebugInfoGuard> following;
    if (weigh) following.emplace(c10::DebugInfoKind::PROFILER_STATE, allocations);
    std::map<ValueId, int> unweighed;
    for (int tensor = 0; weigh && tensor < count_of(model.nodes.tensor_values); ++tensor) {
      if (std::ranges::binary_search(nodes_, model.nodes.dag.tensors[tensor].producer))
        unweighed[model.nodes.tensor_values[tensor]] = tensor;
    }
    const auto weigh_tensors = [&] {
      std::erase_if(unweighed, [&](const auto& entry) {
        const c10::IValue& value = frame[entry.first];
        if (value.isTensor()) costs.tensor_bytes[entry.second] = static_cast<double>(value.toTensor().nbytes());
        return !value.isNone();
      });
    };
    routine_.run(frame, pass, [&](int operation) {
      weigh_tensors();
      node_from[at::sequence_number::peek()] = node_of_[operation];
      stopwatch.mark(node_of_[operation]);
    });
    stopwatch.charge(costs, &NodeCost::forward);
    weigh_tensors();
  }
  for (const auto& [address, allocation] : allocations->live)
    costs.nodes[allocation.first].saved_bytes += static_cast<double>(allocation.second);

  const std::vector<at::Tensor> seeds = seeds_for(frame, loss, tape, outputs);
  mark_backward(tape, node_from, stopwatch);
  if (weigh) {
    // With both gradients at once, which needs the most.
    const auto scratch = std::make_shared<Allocations>(stopwatch);
    scratch->saved = allocations->live;
    {
      const c10::DebugInfoGuard following(c10::DebugInfoKind::PROFILER_STATE, scratch);
      tape.backward(seeds);
    }
    stopwatch.charge(costs, &NodeCost::input_grad);
    for (const auto& [node, bytes] : scratch->peaks)
      costs.nodes[node].scratch_bytes =
          static_cast<double>(std::max<std::int64_t>(0, bytes - scratch->freed_early[node]));
    for (const auto& [weight, node] : nodes_by_weight_) {
      if (state_.is_stable_float32(weight))
        state_.tuned(weight).report(node, state_.kept(weight, kValueSlot), state_.gradient(weight), costs);
    }
    return outputs;
  }
  pass.weight_queue->deferring = true;
  tape.backward(seeds);
  stopwatch.charge(costs, &NodeCost::input_grad);

  std::multimap<ValueId, int> nodes_by_weight = nodes_by_weight_;
  const c10::NoGradGuard no_grad;
  pass.weight_queue->run([&](const WeightQueue::Item& item) {
    // The backward pass meets the users of a shared weight last first.
    const auto [first, end] = nodes_by_weight.equal_range(item.weight);
    stopwatch.mark(first != end ? std::prev(end)->second : nodes_.front());
    if (first != end) nodes_by_weight.erase(std::prev(end));
    return true;
  });
  stopwatch.charge(costs, &NodeCost::weight_grad);
  return outputs;
}

}  // namespace stagecraft
