#include "core/train/start_weights.h"

#include <set>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/formats/state_dict.h"
#include "core/train/weight_fit.h"
#include "core/train/weight_names.h"

namespace stagecraft {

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
  fit_weights(model, *model.weights, path);
}

void check_runnable(const Model& model) {
  for (const State& state : model.graph.state) {
    if (!std::holds_alternative<std::monostate>(state.source)) continue;
    const std::string& name = state.names.front();
    if (contains(model.left_out, name)) {
      reject("{}: has no data for '{}', and --weights lacks it or has it in another size. Export the head on the CPU.",
             model.source, name);
    }
    if (model.weights && model.weights->find(state.names) != nullptr) continue;
    if (!state.persistent) {
      reject(
          "{}: has no data for '{}', which no state_dict holds. Create it on the CPU before exporting, or add it to "
          "the --weights file.",
          model.source, name);
    }
    reject("{}: has no data for '{}': it was exported on the meta device. Give --weights FILE.", model.source, name);
  }
}

}  // namespace stagecraft
