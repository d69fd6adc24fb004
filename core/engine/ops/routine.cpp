#include "core/engine/ops/routine.h"

#include <map>
#include <set>

#include "core/base/indices.h"
#include "core/engine/ops/calls.h"
#include "core/engine/state/stage_state.h"

namespace stagecraft {

Routine::Routine(const std::vector<int>& nodes, const std::vector<ValueId>& outputs, StageState& state) {
  const Model& model = state.model();
  std::vector<int> operations;
  for (const int node : nodes)
    operations.insert(operations.end(), model.nodes.operations[node].begin(), model.nodes.operations[node].end());
  sort_unique(operations);

  std::map<ValueId, ValueId> memory_of;  // of each value made here: the first value that had its memory
  std::set<ValueId> shared;              // memory that is needed outside
  std::map<ValueId, int> last_step;
  for (const int index : operations) {
    const Operation& operation = model.graph.operations[index];
    Step step{index, make_call(operation, state)};
    for (const ValueId id : reads_of(operation)) {
      if (memory_of.try_emplace(id, id).second) {
        inputs_.push_back(id);
        shared.insert(id);
      }
      last_step[id] = count_of(steps_);
    }
    ValueId memory = operation.aliased != kNoValue ? memory_of[operation.aliased] : kNoValue;
    if (operation.writes && shared.contains(memory)) {
      step.copy_first = operation.aliased;
      memory = kNoValue;
    }
    for (const ValueId id : operation.results) {
      if (id == kNoValue) continue;
      memory_of[id] = memory != kNoValue ? memory : id;
      if (contains(outputs, id)) shared.insert(memory_of[id]);
      last_step[id] = count_of(steps_);
    }
    steps_.push_back(std::move(step));
  }
  for (const auto& [id, step] : last_step) {
    if (!contains(outputs, id)) steps_[step].last_used.push_back(id);
  }
  fuse(operations, outputs, state);
}

void Routine::fuse(const std::vector<int>& operations, const std::vector<ValueId>& outputs, StageState& state) {
  const Graph& graph = state.model().graph;
  std::map<ValueId, int> readers;
  for (const int index : operations) {
    for (const ValueId id : reads_of(graph.operations[index])) ++readers[id];
  }
  const auto has_one_reader = [&](ValueId id) { return readers[id] == 1 && !contains(outputs, id); };
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    if (const auto fusion = fusion_at(graph, std::span(operations).subspan(i), has_one_reader)) {
      steps_[i].fused = make_fused_call(*fusion, state);
      steps_[i].fused_steps = count_of(fusion->results);
    }
  }
}

void Routine::run(Frame& frame, const PassContext& pass, const std::function<void(int)>& before) const {
  int done_ahead = 0;
  for (const Step& step : steps_) {
    if (before) before(step.operation);
    if (step.operation == pass.watched) pass.watch(frame);
    if (step.fused && step.fused(frame, pass)) done_ahead = step.fused_steps;
    if (done_ahead > 0) {
      --done_ahead;
    } else {
      c10::IValue original;
      if (step.copy_first != kNoValue)
        original = std::exchange(frame[step.copy_first], frame[step.copy_first].toTensor().clone());
      step.call(frame, pass);
      if (step.copy_first != kNoValue) frame[step.copy_first] = std::move(original);
    }
    for (const ValueId id : step.last_used) frame[id] = c10::IValue();
  }
}

std::vector<ValueId> outputs_of(const std::vector<int>& nodes, const StageState& state) {
  const Nodes& all = state.model().nodes;
  const auto inside = [&](int node) { return std::ranges::binary_search(nodes, node); };
  std::vector<ValueId> outputs;
  for (int index = 0; index < count_of(all.dag.tensors); ++index) {
    const DagTensor& tensor = all.dag.tensors[index];
    if (inside(tensor.producer) &&
        (all.tensor_values[index] == all.output || !std::ranges::all_of(tensor.readers, inside))) {
      outputs.push_back(all.tensor_values[index]);
    }
  }
  return outputs;
}

}  // namespace stagecraft
