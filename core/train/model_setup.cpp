#include "core/train/model_setup.h"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/graph/normalise.h"
#include "core/train/execute/kernel_choices.h"
#include "core/train/masks.h"
#include "core/train/start_weights.h"

namespace stagecraft {
namespace {

ValueId output_for(const Graph& graph, Loss loss) {
  const auto named = std::ranges::find(graph.outputs, loss == Loss::model ? "loss" : "logits", &Port::name);
  if (named != graph.outputs.end()) return named->value;
  const ValueId first = graph.outputs.front().value;
  if (loss == Loss::model && graph.values[first].type.elements() != 1) {
    reject(
        "--loss model: the model has no output named 'loss', and its first is not one number. Export it with its "
        "labels.");
  }
  return first;
}

void freeze(Graph& graph, const std::string& glob) {
  bool matched = false;
  for (State& state : graph.state) {
    const auto matches = [&](const std::string& name) { return fnmatch(glob.c_str(), name.c_str(), 0) == 0; };
    if (!state.parameter || std::ranges::none_of(state.names, matches)) continue;
    state.trainable = false;
    matched = true;
  }
  if (matched) return;
  const auto example = std::ranges::find_if(graph.state, &State::parameter);
  reject("--freeze '{}' matches no parameter. Give a glob over names such as '{}'.", glob,
         example != graph.state.end() ? example->names.front() : "");
}

}  // namespace

Model make_model(const std::string& source, Graph graph, const Recipe& recipe) {
  Model model{.source = source,
              .graph = std::move(graph),
              .loss = recipe.loss == Loss::automatic ? Loss::cross_entropy : recipe.loss,
              .seed = recipe.seed};
  for (const std::string& glob : recipe.freeze) freeze(model.graph, glob);
  try {
    normalise(model.graph, aliasing_of);
    model.nodes = find_nodes(model.graph, output_for(model.graph, recipe.loss));
  } catch (const InputError& error) {
    reject("{}: {}", source, error.what());
  }
  for (const State& state : model.graph.state) {
    const DType type = model.graph.values[state.value].type.dtype;
    if (!state.trainable || type <= DType::float32) continue;
    if (type != DType::float64)
      reject("{}: the parameter '{}' is complex. Store it as real numbers.", source, state.names.front());
    model.graph.notes.emplace_back("The model has float64 parameters. They are kept and updated as float32.");
    break;
  }
  for (std::size_t index = 0; index < model.graph.state.size(); ++index) {
    const State& state = model.graph.state[index];
    const bool unread = state.parameter && model.nodes.dag.state[index].readers.empty();
    if (!unread || !std::holds_alternative<std::monostate>(state.source)) continue;
    model.graph.notes.push_back(
        fmt::format("'{}' is never read, and will be saved as it starts. If it is tied to another weight, export on "
                    "the CPU: the meta device loses ties.",
                    state.names.front()));
  }
  if (!recipe.weights.empty()) attach_weights(model, recipe.weights);
  model.masks = find_masks(model.graph);
  for (const Port& input : model.graph.inputs) model.input_types.push_back(model.graph.values[input.value].type);
  model.channels_last = !depends_on_layout(model.graph);
  if (recipe.kernels) model.kernels = std::make_shared<KernelChoices>(cache_folder() / "kernels.jsonl");
  return model;
}

void check_trainable(const Model& model) {
  if (std::ranges::none_of(model.nodes.dag.state, &DagState::trained)) {
    reject(
        "{}: has nothing to train: the loss reaches no parameter that is not frozen. Check --freeze and requires_grad.",
        model.source);
  }
}

}  // namespace stagecraft
