#include "core/train/loop/saved_entries.h"

#include "core/base/indices.h"
#include "core/run/partial_weights.h"

namespace stagecraft {
namespace {

bool is_learned(const Model& model, int index) {
  const DagState& facts = model.nodes.dag.state[index];
  return !facts.readers.empty() &&
         (facts.trained ||
          (facts.statistics && is_differentiable(model.graph.values[model.graph.state[index].value].type.dtype)));
}

/// `add` is called for each tensor of the state that is not left out.
template <typename Add>
std::vector<SavedEntry> entries_of(const Job& job, const Recipe& recipe, const Add& add) {
  const Model& model = *job.model;
  std::vector<SavedEntry> entries;
  for (int index = 0; index < count_of(model.graph.state); ++index) {
    const State& state = model.graph.state[index];
    if (state.persistent && saves_a_part(job, recipe) && !is_changed(model, index)) {
      entries.push_back({{state.names.front() + std::string(kChecksumEnding), {DType::int64}}, index, kChecksumSlot});
    } else {
      add(entries, index, state, model.graph.values[state.value].type);
    }
  }
  for (const Adapter& it : model.adapters)
    entries.push_back(
        {{it.module + ".weight" + std::string(kAdapterEnding), {DType::float32, {2}}}, it.weight, kAdapterSlot});
  return entries;
}

}  // namespace

bool saves_a_part(const Job& job, const Recipe& recipe) {
  // Python, which writes a Hugging Face model's folder, reads no weights but the model's and the run's.
  return recipe.trains_a_part() && (!job.hub || recipe.weights.empty());
}

std::vector<SavedEntry> checkpoint_entries(const Job& job, const Recipe& recipe) {
  const Model& model = *job.model;
  return entries_of(job, recipe, [&](std::vector<SavedEntry>& entries, int index, const State& state, TensorType type) {
    const DagState& facts = model.nodes.dag.state[index];
    const bool in_model_file = !std::holds_alternative<std::monostate>(state.source);
    if (!state.persistent && !facts.changing && !facts.statistics && in_model_file) return;
    const bool learned = is_learned(model, index);
    if (learned) type.dtype = DType::float32;
    entries.push_back({{state.names.front(), type}, index, kValueSlot, learned});
    for (Slot slot = 0; learned && facts.trained && slot < slot_count(recipe, facts.matrix); ++slot)
      entries.push_back({{slot_name(state, slot, recipe), type}, index, slot, learned});
  });
}

std::vector<SavedEntry> weights_entries(const Job& job, const Recipe& recipe) {
  return entries_of(job, recipe,
                    [&](std::vector<SavedEntry>& entries, int index, const State& state, const TensorType& type) {
                      for (const std::string& name : state.persistent ? state.names : std::vector<std::string>())
                        entries.push_back({{name, type}, index, kValueSlot, is_learned(*job.model, index)});
                    });
}

std::string slot_name(const State& state, Slot slot, const Recipe& recipe) {
  const std::string& name = state.names.front();
  return slot == kValueSlot ? name : name + "/" + std::string(optimizer_slots(recipe)[slot]);
}

}  // namespace stagecraft
