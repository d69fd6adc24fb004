#include "core/engine/ops/stage_call.h"

#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>

#include <map>

#include "core/base/indices.h"
#include "core/engine/ops/autograd_node.h"
#include "core/engine/ops/routine.h"
#include "core/engine/runtime/layer_streams.h"
#include "core/engine/runtime/tape.h"
#include "core/engine/state/stage_state.h"
#include "core/model/branches.h"

namespace stagecraft {
namespace {

struct Branch {
  std::vector<ValueId> outputs;
  Routine routine;
  std::vector<ValueId> activations;  ///< its inputs that other nodes made
};

bool is_here(const c10::IValue& value) {
  return value.isTensor() && value.toTensor().defined() && value.toTensor().device() == this_stream().device();
}

/// Autograd runs one backward pass on one thread, so each branch has a tape of its own, and this node runs them all.
struct BranchesBackward : torch::autograd::Node {
  BranchesBackward(torch::autograd::edge_list&& edges, std::vector<Tape> tapes, LayerStreams& streams)
      : Node(std::move(edges)), tapes(std::move(tapes)), streams(streams) {}

  torch::autograd::variable_list apply(torch::autograd::variable_list&& gradients) override {
    std::vector<std::vector<at::Tensor>> passed(tapes.size());
    std::vector<LayerStreams::Task> tasks;
    auto next = gradients.begin();
    for (std::size_t i = 0; i < tapes.size(); ++i) {
      for (const auto& output : tapes[i].outputs()) passed[i].push_back(output.is_valid() ? *next++ : at::Tensor());
      tasks.emplace_back([&, i] { passed[i] = tapes[i].backward(passed[i]); });
    }
    streams.run(tasks);
    torch::autograd::variable_list results;
    for (const auto& branch : passed) {
      for (const at::Tensor& gradient : branch)
        results.push_back(gradient.defined() ? this_stream().adopt(gradient) : gradient);
    }
    return results;
  }

  std::vector<Tape> tapes;
  LayerStreams& streams;
};

void run_branches(const std::vector<Branch>& branches, Frame& frame, PassContext pass) {
  pass.loss = nullptr;  // which no branch's tape would have
  std::vector<Tape> tapes(branches.size());
  std::vector<Frame> frames(branches.size(), Frame(frame.size()));
  std::vector<LayerStreams::Task> tasks;
  torch::autograd::edge_list edges;
  for (std::size_t i = 0; i < branches.size(); ++i) {
    for (const ValueId id : branches[i].routine.inputs()) frames[i][id] = frame[id];
    for (const ValueId id : branches[i].activations) {
      const bool gradient = frame[id].isTensor() && frame[id].toTensor().requires_grad();
      edges.push_back(gradient ? torch::autograd::impl::gradient_edge(frame[id].toTensor()) : torch::autograd::Edge());
      frames[i][id] = tapes[i].add_input(frame[id], gradient);
    }
    tasks.emplace_back([&, i] {
      for (const ValueId id : branches[i].routine.inputs()) {
        if (is_here(frames[i][id])) this_stream().adopt(frames[i][id].toTensor());
      }
      branches[i].routine.run(frames[i], pass);
    });
  }
  pass.streams->run(tasks);

  const auto node = make_autograd_node<BranchesBackward>(std::move(edges), std::move(tapes), *pass.streams);
  for (std::size_t i = 0; i < branches.size(); ++i) {
    for (const ValueId id : branches[i].outputs) {
      frame[id] = node->tapes[i].add_output(frames[i][id]);
      if (is_here(frame[id])) this_stream().adopt(frame[id].toTensor());
      if (node->tapes[i].outputs().back().is_valid()) torch::autograd::set_history(frame[id].toTensor(), node);
    }
  }
}

struct Section {
  std::vector<Branch> branches;
  std::vector<ValueId> last_used;
};

}  // namespace

Call make_stage_call(const std::vector<int>& nodes, StageState& state, bool in_parallel) {
  const Nodes& all = state.model().nodes;
  const auto found = in_parallel ? find_branches(all.dag, nodes, state.device().is_cpu() ? kMostShareOnCpu : 1)
                                 : std::vector<Branches>{{nodes}};
  std::vector<bool> is_activation(state.model().graph.values.size());
  for (const ValueId id : all.tensor_values) is_activation[id] = true;

  const auto sections = std::make_shared<std::vector<Section>>();
  std::map<ValueId, int> last_section;
  for (const Branches& branches : found) {
    Section& section = sections->emplace_back();
    for (const std::vector<int>& members : branches) {
      const auto outputs = outputs_of(members, state);
      Branch& branch = section.branches.emplace_back(Branch{outputs, Routine(members, outputs, state)});
      for (const ValueId id : branch.routine.inputs()) {
        if (is_activation[id]) branch.activations.push_back(id);
        last_section[id] = count_of(*sections) - 1;
      }
    }
  }
  for (const ValueId id : outputs_of(nodes, state)) last_section.erase(id);
  for (const auto& [id, section] : last_section) (*sections)[section].last_used.push_back(id);

  return [sections](Frame& frame, const PassContext& pass) {
    for (const Section& section : *sections) {
      if (section.branches.size() > 1) {
        run_branches(section.branches, frame, pass);
      } else {
        // A routine drops what it has read, which a later section may need.
        const Branch& only = section.branches.front();
        Frame own(frame.size());
        for (const ValueId id : only.routine.inputs()) own[id] = frame[id];
        for (const ValueId id : section.last_used) frame[id] = c10::IValue();
        only.routine.run(own, pass);
        for (const ValueId id : only.outputs) frame[id] = std::move(own[id]);
      }
      for (const ValueId id : section.last_used) frame[id] = c10::IValue();
    }
  };
}

}  // namespace stagecraft
