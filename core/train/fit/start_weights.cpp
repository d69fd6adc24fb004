#include "core/train/fit/start_weights.h"

#include <set>

#include <cmath>
#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/run/state_dict.h"
#include "core/train/fit/weight_fit.h"
#include "core/train/fit/weight_names.h"

namespace stagecraft {
namespace {

/// An export on the meta device reads one of two tied parameters in all their places, and does not say that they are
/// one. The weights tell: they have the same values for both, or only one of them.
void restore_ties(Model& model, const StateDict& weights) {
  std::vector<State>& state = model.graph.state;
  const auto readers = [&](const State& it) { return model.nodes.dag.state[&it - state.data()].readers.size(); };
  const auto type = [&](const State& it) { return model.graph.values[it.value].type; };
  for (State& unread : state) {
    if (!unread.parameter || readers(unread) > 0 || !std::holds_alternative<std::monostate>(unread.source)) continue;
    const SavedTensor* own = weights.find(unread.names);
    std::vector<State*> twins;
    for (State& other : state) {
      if (!other.parameter || readers(other) < 2 || type(other) != type(unread)) continue;
      const SavedTensor* its = weights.find(other.names);
      if (own == nullptr || its == nullptr || have_same_values(*own, *its)) twins.push_back(&other);
    }
    if (twins.size() != 1) continue;
    std::ranges::copy(unread.names, std::back_inserter(twins.front()->names));
    unread = {.names = {"stagecraft/tied_" + unread.names.front()},
              .value = unread.value,
              .persistent = false,
              .source = Initialiser{Initialiser::Kind::constant, 0}};
  }
}

}  // namespace

std::vector<std::string> unused_weights(const Graph& graph, const SafetensorsFile& file) {
  std::set<std::string_view> known;
  for (const State& state : graph.state) known.insert(state.names.begin(), state.names.end());
  std::vector<std::string> unused;
  for (const NamedType& tensor : file.tensors()) {
    // What a checkpoint holds beside the weights has a slash in its name.
    if (!known.contains(tensor.name) && tensor.name.find('/') == std::string::npos) unused.push_back(tensor.name);
  }
  return unused;
}

void lay_over(Model& model, const SavedTensors& tensors) {
  const StateDict given(tensors);
  SavedTensors all = model.weights ? model.weights->tensors() : SavedTensors();
  for (const State& state : model.graph.state) {
    const SavedTensor* tensor = given.find(state.names);
    if (tensor != nullptr && tensor->type.shape == model.graph.values[state.value].type.shape)
      all[state.names.front()] = *tensor;
  }
  model.weights = std::make_shared<const StateDict>(std::move(all));
}

void attach_base(Model& model, const LayeredWeights& weights) {
  if (weights.base_path.empty()) return;
  const StateDict base(under_own_names(weights.base, model.graph, weights.base_path));
  restore_ties(model, base);
  const std::size_t notes = model.graph.notes.size();
  fit_weights(model, base, weights.base_path);
  if (!weights.checksums.empty()) model.graph.notes.resize(notes);  // the run that started from them has said it
  lay_over(model, base.tensors());
}

void attach_trained(Model& model, const LayeredWeights& weights, const std::string& path) {
  std::map<std::string, ValueId> values;
  for (const State& state : model.graph.state) {
    for (const std::string& name : state.names) values[name] = state.value;
  }
  for (const auto& [name, scale] : weights.adapter_scales) {
    const std::string module = name.substr(0, name.rfind('.'));
    const auto own = std::ranges::find(model.adapters, module, &Adapter::module);
    const auto down = weights.trained.find(Adapter{.module = module}.down_name());
    if (down == weights.trained.end() || down->second.type.shape.empty())
      reject("{}: is damaged. Restore it from a copy.", path);
    const Shape& shape = down->second.type.shape;
    if (own != model.adapters.end() && static_cast<float>(own->scale) == scale &&
        model.graph.values[values.at(down->first)].type.shape == shape)
      continue;
    refuse("weights-have-adapters",
           "@weights {}: has a LoRA adapter for '{}'. Give the run's @lora={} and @lora-alpha {}, and its "
           "@lora-targets.",
           path, module, shape[0], fmt::format("{:g}", scale * static_cast<float>(shape[0])));
  }
  const auto value_of = [&](const std::string& name, const Shape* shape) {
    if (!values.contains(name) || (shape != nullptr && model.graph.values[values[name]].type.shape != *shape))
      refuse("part-of-other-model",
             "@weights {}: its '{}' does not fit the model. Give the run's model, and data with its classes.", path,
             name);
    return values[name];
  };
  for (const auto& [name, tensor] : weights.trained) {
    if (name.find('/') != std::string::npos) continue;
    value_of(name, &tensor.type.shape);
    std::erase(model.left_out, name);
  }
  for (const auto& [name, checksum] : weights.checksums) {
    model.checksums[value_of(name, nullptr)] = checksum;
    std::erase(model.left_out, name);
  }
  lay_over(model, weights.trained);
}

void check_runnable(const Model& model) {
  for (const State& state : model.graph.state) {
    if (!std::holds_alternative<std::monostate>(state.source)) continue;
    const std::string& name = state.names.front();
    if (model.weights && model.weights->find(state.names) != nullptr) continue;
    if (contains(model.left_out, name)) {
      refuse("meta-head",
             "{}: has no data for '{}', and @weights lacks it or has it in another size. Export the head on the CPU.",
             model.source, name);
    }
    if (!state.persistent) {
      refuse("meta-buffer",
             "{}: has no data for '{}', which no state_dict holds. Create it on the CPU before exporting, or add it to "
             "the @weights file.",
             model.source, name);
    }
    refuse("meta-weights", "{}: has no data for '{}': it was exported on the meta device. Give @weights FILE.",
           model.source, name);
  }
}

}  // namespace stagecraft
