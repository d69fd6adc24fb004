#include "core/engine/ops/routine.h"

#include <map>
#include <set>

#include "core/base/indices.h"
#include "core/engine/ops/calls.h"
#include "core/engine/ops/head_call.h"
#include "core/engine/state/stage_state.h"

namespace stagecraft {

Routine::Routine(const std::vector<int>& nodes, const std::vector<ValueId>& outputs, StageState& state) {
  const Model& model = state.model();
  std::vector<int> operations;
  for (const int node : nodes)
    operations.insert(operations.end(), model.nodes.operations[node].begin(), model.nodes.operations[node].end());
  sort_unique(operations);
  const std::vector<Fusion> fusions = model.kernels && model.channels_last
                                          ? find_fusions(model.graph, operations, outputs, logits_for_head(model))
                                          : std::vector<Fusion>();
  operations = fused_order(operations, fusions);

  std::map<ValueId, ValueId> memory_of;  // of each value made here: the first value that had its memory
  std::set<ValueId> shared;              // memory that is needed outside
  std::map<ValueId, int> last_step;
  for (const int index : operations) {
    const Operation& operation = model.graph.operations[index];
    Step step{&operation, index, make_call(operation, state)};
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
  for (const Fusion& fusion : fusions) {
    Step& first = *std::ranges::find(steps_, fusion.operations.front(), &Step::operation);
    first.fused = make_fused_call(fusion, state);
    first.fused_steps = count_of(fusion.operations);
  }
}

void Routine::run(Frame& frame, const PassContext& pass, const std::function<void(int)>& before) const {
  int done_ahead = 0;
  for (const Step& step : steps_) {
    if (before) before(step.operation);
    const bool runs = step.source->runs_in(pass.mode != Mode::evaluate);
    if (runs && step.operation == pass.watched) pass.watch(frame);
    if (runs && step.fused && step.fused(frame, pass)) done_ahead = step.fused_steps;
    if (done_ahead > 0) {
      --done_ahead;
    } else if (runs) {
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
