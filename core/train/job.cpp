#include "core/train/job.h"

#include <algorithm>
#include <filesystem>
#include <iterator>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/data/renumber.h"
#include "core/formats/pt2.h"
#include "core/train/data_fit.h"
#include "core/train/execute/profiler.h"
#include "core/train/random_data.h"
#include "core/train/start_weights.h"
#include "core/zoo/zoo.h"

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
    return model.loss == Loss::model || costs.tensor_bytes[tensor] * batch == exported * other;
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

}  // namespace

Job open_job(const std::string& source, const Recipe& recipe, Purpose purpose) {
  check_recipe(recipe);
  Job job{.recipe = recipe};
  const bool from_zoo = is_zoo_name(source) && !is_file(source);
  const bool tokens = from_zoo && takes_tokens(source), default_data = recipe.data == Recipe{}.data;
  const std::string data = tokens && default_data ? "tokens" : recipe.data;
  DataRequest request = data_request_of(recipe);
  request.wants_tokens = tokens;
  const bool keeps_classes = (purpose == Purpose::resume || purpose == Purpose::score) && !recipe.weights.empty();
  const auto open_data = [&](const DataRequest& asked) {
    const auto opened = open_dataset(data, asked);
    return keeps_classes ? renumbered(opened, class_names_beside(recipe.weights), data) : opened;
  };
  if (from_zoo) job.data = open_data(request);
  Model model = make_model(source,
                           tokens     ? build_zoo_model(source, token_task_of(job.data->spec(), data))
                           : from_zoo ? build_zoo_model(source, image_task_of(job.data->spec(), data))
                                      : read_pt2(source),
                           recipe);
  const bool needs_data = purpose != Purpose::plan && purpose != Purpose::verify;
  if (!from_zoo && (needs_data || !default_data)) {
    job.data = open_data(data_request_of(model.graph, recipe.loss, request));
  } else if (!from_zoo && purpose == Purpose::verify) {
    job.data = random_data_for(model);
  }
  if (job.data) {
    check_data_fits(model, job.data->spec(), data);
    std::ranges::copy(job.data->spec().notes, std::back_inserter(model.graph.notes));
    adopt_input_types(model, job.data->spec());
  }
  if (purpose != Purpose::plan) check_runnable(model);
  if (purpose != Purpose::plan && purpose != Purpose::score) check_trainable(model);
  if (!runs_at_any_size(model)) model.fixed_samples = model.graph.example_batch;
  job.model = std::make_shared<const Model>(std::move(model));
  return job;
}

}  // namespace stagecraft
