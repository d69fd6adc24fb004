#include "core/train/fit/start_weights.h"

#include <set>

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

void attach_weights(Model& model, const std::string& path) {
  model.weights = std::make_shared<const StateDict>(under_own_names(read_weights(path), model.graph, path));
  restore_ties(model, *model.weights);
  fit_weights(model, *model.weights, path);
}

void check_runnable(const Model& model) {
  for (const State& state : model.graph.state) {
    if (!std::holds_alternative<std::monostate>(state.source)) continue;
    const std::string& name = state.names.front();
    if (contains(model.left_out, name)) {
      refuse("meta-head",
             "{}: has no data for '{}', and @weights lacks it or has it in another size. Export the head on the CPU.",
             model.source, name);
    }
    if (model.weights && model.weights->find(state.names) != nullptr) continue;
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
