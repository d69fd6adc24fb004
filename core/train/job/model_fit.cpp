#include "core/train/job/model_fit.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/engine/probes/profiler.h"
#include "core/engine/state/kernel_choices.h"
#include "core/train/fit/export_checks.h"
#include "core/train/fit/start_weights.h"
#include "core/train/fit/token_fit.h"
#include "core/train/job/data_fit.h"
#include "core/train/job/random_data.h"

namespace stagecraft {
namespace {

/// An export with a fixed batch size runs at others only if no argument may stand for that size, and a trial agrees.
bool runs_at_any_size(const Model& model) {
  if (model.graph.dynamic_batch) return true;
  if (may_have_batch_size_baked_in(model.graph)) return false;
  const int batch = model.graph.example_batch, other = batch == 3 ? 5 : 3;
  try {
    const Costs costs =
        measure_costs(model, *make_backend("cpu", single_process(), 1), {.samples = {other}, .once = true}).front();
    const auto tensor =
        std::ranges::find(model.nodes.tensor_values, model.nodes.output) - model.nodes.tensor_values.begin();
    const auto exported = static_cast<double>(model.graph.values[model.nodes.output].type.bytes());
    return model.loss.criterion.loss == Loss::model || costs.tensor_bytes[tensor] * batch == exported * other;
  } catch (const InputError&) {
    return false;
  }
}

void adopt_input_types(Model& model, const DataSpec& spec) {
  for (std::size_t i = 0; i < spec.inputs.size(); ++i) {
    model.input_types[i] = spec.inputs[i].type;
    if (model.graph.inputs[i].batched)
      model.input_types[i].shape.insert(model.input_types[i].shape.begin(), model.graph.example_batch);
  }
}

/// Without data, an export is planned at its example's length.
void check_sequence_length(const Recipe& recipe, const Graph& graph, const std::string& source, bool has_data) {
  if (!recipe.sequence_length) return;
  const Value& input = graph.values[graph.inputs.front().value];
  if (input.type.shape.size() != 2 || is_differentiable(input.type.dtype))
    refuse("idle-sequence-length",
           "@sequence-length cannot take effect: {} does not take rows of tokens. Leave it out.", source);
  if (input.type.shape[1] == *recipe.sequence_length || (input.dynamic[1] && has_data)) return;
  refuse("fixed-length", "@sequence-length is {}, but {} was exported for {} tokens. {}", *recipe.sequence_length,
         source, input.type.shape[1],
         input.dynamic[1] ? diagnose("give-data", "Give @data too, or leave it out.")
                          : diagnose("export-for-length", "Export it for that length, or leave it out."));
}

/// torch.export merges two inputs that were given one example tensor, and then reads only one of them.
void check_unread_inputs(Model& model, const Dataset* data, bool as_exported) {
  const std::vector<Port>& inputs = model.graph.inputs;
  const std::vector<int> unread = unread_inputs(model.graph);
  for (const int index : unread) {
    const Port& input = inputs[index];
    model.graph.notes.push_back(diagnose("unread-input", "The model never reads its input '{}'.", input.name));
    const bool is_optional = input.name.find("mask") != std::string::npos || input.name == "token_type_ids";
    if (data == nullptr || as_exported || is_optional) continue;
    const std::int64_t first = 0;
    const Batch sample = data->load(Split::train, {&first, 1}, std::nullopt);
    std::vector<int> twins;
    for (int other = 0; other < count_of(inputs); ++other) {
      if (model.input_types[other] == model.input_types[index] && !contains(unread, other)) twins.push_back(other);
    }
    const auto has_same_data = [&](int other) { return sample.inputs[other].bytes == sample.inputs[index].bytes; };
    if (twins.empty() || std::ranges::any_of(twins, has_same_data)) continue;
    refuse(
        "merged-inputs",
        "{}: never reads its input '{}', and may read '{}' in its place: torch.export merges inputs that are given one "
        "example tensor. Export it with a copy for each. If the model does ignore that input, give @as-exported=on.",
        model.source, input.name, inputs[twins.back()].name);
  }
}

void note_untrained_parameters(Model& model) {
  constexpr std::size_t kNamesShown = 8;
  std::vector<std::string> names = parameters_without_gradient(model);
  if (names.empty()) return;
  const std::size_t count = names.size();
  if (names.size() > kNamesShown) {
    names.resize(kNamesShown);
    names.emplace_back("...");
  }
  model.graph.notes.push_back(diagnose(
      "no-gradient",
      "The loss gives no gradient to {} parameter(s) with requires_grad: {}. If that is intended, @freeze says so.",
      count, fmt::join(names, ", ")));
}

/// What only an export can have lost, or leave open.
void check_export(Model& model, const Job& job, const std::string& data, Purpose purpose) {
  const Recipe& recipe = job.recipe;
  const bool trains = purpose == Purpose::train || purpose == Purpose::resume;
  check_unread_inputs(model, trains || purpose == Purpose::score ? job.data.get() : nullptr,
                      recipe.as_exported || model.graph.has_both_modes);
  if (purpose == Purpose::plan) return;
  if (!recipe.byte_tokens) check_byte_tokens(model, job.data->spec(), data);
  if (!recipe.as_exported && !only_evaluates(purpose)) check_gradients_survive(model);
  const bool evaluates = only_evaluates(purpose) || (trains && recipe.evaluate && job.data->spec().test_samples > 0);
  if (!recipe.as_exported && evaluates) check_evaluation_mode(model, trains);
  if (!job.record.began_in_version_2 && purpose != Purpose::predict) fit_tokens(model, *job.data, data);
}

/// Other data might lead to other choices, and a run is evaluated by the loss that it was trained on.
void keep_choices(Recipe& recipe, const Model& model) {
  recipe.loss = model.loss.criterion.loss;
  const std::vector<Port>& outputs = model.graph.outputs;
  const Port& output = *std::ranges::find(outputs, model.nodes.output, &Port::value);
  if (recipe.output.empty() && outputs.size() > 1 && output.name.empty())
    recipe.output = std::to_string(output.position);
}

}  // namespace

void fit_model(Job& job, const std::string& source, Graph graph, const std::string& data, Purpose purpose) {
  const bool is_export = !graph.archive.empty() || has_own_loss(graph);
  if (is_export && !job.hub && !job.record.began_in_version_2)
    check_sequence_length(job.recipe, graph, source, job.data != nullptr);
  if (job.data) check_inputs_fit(graph, job.data->spec(), data);
  Model model = make_model(
      source, std::move(graph), job.recipe,
      {job.data && purpose != Purpose::predict ? &job.data->spec() : nullptr, data, job.record.began_in_version_2},
      job.hub.get());
  if (job.kernels) model.kernels = std::make_shared<KernelChoices>(cache_folder() / "kernels.jsonl");
  if (!job.data && purpose == Purpose::verify) job.data = random_data_for(model);
  if (job.data) {
    std::ranges::copy(job.data->spec().notes, std::back_inserter(model.graph.notes));
    adopt_input_types(model, job.data->spec());
  }
  if (const Shape& shape = model.input_types.front().shape; shape.size() > 1)
    model.nodes.dag.input_shape = format_shape(Shape(shape.begin() + 1, shape.end()));
  if (const TensorType& first = model.input_types.front(); first.dtype == DType::int64 && first.shape.size() == 2)
    model.nodes.dag.tokens = static_cast<int>(first.shape[1]);
  if (purpose != Purpose::plan) check_runnable(model);
  if (is_export) check_export(model, job, data, purpose);
  if (purpose != Purpose::plan && !only_evaluates(purpose)) {
    check_trainable(model);
    note_untrained_parameters(model);
  }
  if (purpose == Purpose::train) keep_choices(job.recipe, model);
  if (!runs_at_any_size(model)) model.fixed_samples = model.graph.example_batch;
  job.model = std::make_shared<const Model>(std::move(model));
}

}  // namespace stagecraft
