#include "core/train/job/model_setup.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/model/batch/axes.h"
#include "core/model/normalise.h"
#include "core/model/rewrites/modes.h"
#include "core/model/rewrites/trained_parts.h"
#include "core/model/split/tensor_parallel.h"
#include "core/train/fit/start_weights.h"
#include "core/train/job/masks.h"

namespace stagecraft {
namespace {

void normalise_both(Model& model) {
  Graph& graph = model.graph;
  normalise(graph, aliasing_of);
  model.in_eval_mode = is_in_eval_mode(graph);
  if (!graph.evaluation) return;
  Graph evaluation = *std::exchange(graph.evaluation, nullptr);
  normalise(evaluation, aliasing_of);
  merge_modes(graph, evaluation);
}

/// The trainer finds an embedding's rows from the batch, before the step.
void check_norm_limits(const Graph& graph) {
  for (const Operation& it : graph.operations) {
    if (!it.norm_limit) continue;
    const std::vector<bool> sources = ancestors_of(graph, it.value_of("indices"));
    const auto is_source = [&](const State& state) { return state.parameter && sources[state.value]; };
    const auto draws = [&](const Operation& other) { return is_random(other) && sources[other.results.at(0)]; };
    if (std::ranges::any_of(graph.state, is_source) || std::ranges::any_of(graph.operations, draws) ||
        graph.state_indices()[it.value_of("weight")] < 0)
      refuse("max-norm-indices",
             "{} has a max_norm, and its rows do not follow from the inputs alone. Remove the max_norm.", describe(it));
  }
}

/// The nodes must have been found if the recipe has weights.
void settle_state(Model& model, const Recipe& recipe, const HubModel* hub) {
  const LayeredWeights weights = recipe.weights.empty() ? LayeredWeights() : read_layered_weights(recipe.weights);
  if (hub != nullptr) lay_over(model, hub->weights);
  attach_base(model, weights);
  choose_trained(model.graph, recipe, hub != nullptr ? hub->head : model.left_out);
  if (recipe.frozen_statistics) freeze_statistics(model.graph, recipe);
  if (recipe.lora) model.adapters = add_adapters(model.graph, recipe);
  form_groups(model.graph, recipe);
  if (!recipe.weights.empty()) attach_trained(model, weights, recipe.weights);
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

Model make_model(const std::string& source, Graph graph, const Recipe& recipe, const LossData& data,
                 const HubModel* hub) {
  Model model{.source = source, .graph = std::move(graph), .seed = recipe.seed};
  const auto naming_source = [&](const auto& work) {
    try {
      work();
    } catch (const InputError& error) {
      refuse("in-file", "{}: {}", source, error.diagnostic());
    }
  };
  naming_source([&] {
    normalise_both(model);
    check_norm_limits(model.graph);
  });
  const LossChoice choice = choose_loss(model.graph, recipe, data);
  model.loss = choice.spec;
  if (!recipe.weights.empty()) naming_source([&] { model.nodes = find_nodes(model.graph, choice.output.value); });
  settle_state(model, recipe, hub);
  const std::string coupling = settle_loss(model, choice.output.value, data.as_version_2);
  naming_source([&] { model.nodes = find_nodes(model.graph, choice.output.value); });
  model.nodes.dag.coupling = coupling;
  for_each_operation(model.graph.operations, [&](const Operation& it) { model.nodes.dag.random |= is_random(it); });
  model.nodes.dag.capturable = is_capturable(model.graph) && (data.spec == nullptr || !data.spec->ragged);
  model.nodes.dag.splits = find_splits(model.graph, model.nodes);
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
  if (!model.graph.has_both_modes) model.masks = find_masks(model.graph);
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
