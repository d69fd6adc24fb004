#include "core/train/job/model_setup.h"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/model/normalise.h"
#include "core/train/fit/start_weights.h"
#include "core/train/job/masks.h"

namespace stagecraft {
namespace {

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
  refuse("freeze-matches-nothing", "@freeze '{}' matches no parameter. Give a glob over names such as '{}'.", glob,
         example != graph.state.end() ? example->names.front() : "");
}

/// Corrects the model's own loss for the split into micro-batches, and returns the node in which samples still meet.
std::string settle_loss(Model& model, ValueId output, bool as_version_2) {
  const bool is_own = model.loss.criterion.loss == Loss::model;
  if (is_own) model.loss.classifier = find_classifier(model.graph, output);
  BatchDependence found = find_batch_dependence(model.graph, output, is_own, is_random);
  // Such a run took the mean of its micro-batches' sums, and its learning rate was chosen for that.
  if (as_version_2 && std::ranges::none_of(found.corrections, [](const Correction& it) { return it.sum.has_value(); }))
    found.corrections.clear();
  model.loss.factors = apply_corrections(model.graph, found.corrections);
  return found.coupling;
}

bool has_lone_batch_norm(const Graph& graph) {
  return std::ranges::any_of(graph.operations, [&](const Operation& it) {
    const ValueId input = it.value_of("input");
    if (it.target.find("batch_norm") == std::string::npos || training_flag(it) == nullptr || input == kNoValue)
      return false;
    const TensorType& type = graph.values[input].type;
    return type.shape.size() >= 2 && type.elements() == graph.example_batch * type.shape[1];
  });
}

}  // namespace

Model make_model(const std::string& source, Graph graph, const Recipe& recipe, const LossData& data) {
  Model model{.source = source, .graph = std::move(graph), .seed = recipe.seed};
  for (const std::string& glob : recipe.freeze) freeze(model.graph, glob);
  const auto naming_source = [&](const auto& work) {
    try {
      work();
    } catch (const InputError& error) {
      refuse("in-file", "{}: {}", source, error.diagnostic());
    }
  };
  naming_source([&] { normalise(model.graph, aliasing_of); });
  const LossChoice choice = choose_loss(model.graph, recipe, data);
  model.loss = choice.spec;
  const std::string coupling = settle_loss(model, choice.output.value, data.as_version_2);
  naming_source([&] { model.nodes = find_nodes(model.graph, choice.output.value); });
  model.nodes.dag.coupling = coupling;
  for_each_operation(model.graph.operations, [&](const Operation& it) { model.nodes.dag.random |= is_random(it); });
  model.nodes.dag.capturable = is_capturable(model.graph);
  model.needs_two_samples = has_lone_batch_norm(model.graph);
  for (const State& state : model.graph.state) {
    const DType type = model.graph.values[state.value].type.dtype;
    if (!state.trainable || type <= DType::float32) continue;
    if (type != DType::float64)
      refuse("complex-parameter", "{}: the parameter '{}' is complex. Store it as real numbers.", source,
             state.names.front());
    model.graph.notes.emplace_back(
        diagnose("float64-parameters", "The model has float64 parameters. They are kept and updated as float32."));
    break;
  }
  if (!recipe.weights.empty()) attach_weights(model, recipe.weights);
  model.masks = find_masks(model.graph);
  for (const Port& input : model.graph.inputs) model.input_types.push_back(model.graph.values[input.value].type);
  model.channels_last = !depends_on_layout(model.graph);
  return model;
}

void check_trainable(const Model& model) {
  if (std::ranges::none_of(model.nodes.dag.state, &DagState::trained)) {
    refuse(
        "nothing-to-train",
        "{}: has nothing to train: the loss reaches no parameter that is not frozen. Check @freeze and requires_grad.",
        model.source);
  }
}

}  // namespace stagecraft
