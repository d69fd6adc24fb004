#include "core/train/model_fit.h"

#include <algorithm>
#include <iterator>

#include "core/base/error.h"
#include "core/train/data_fit.h"
#include "core/train/execute/profiler.h"
#include "core/train/random_data.h"
#include "core/train/start_weights.h"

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

void fit_model(Job& job, const std::string& source, Graph graph, const std::string& data, Purpose purpose) {
  Model model = make_model(source, std::move(graph), job.recipe);
  if (!job.data && purpose == Purpose::verify) job.data = random_data_for(model);
  if (job.data) {
    check_data_fits(model, job.data->spec(), data);
    std::ranges::copy(job.data->spec().notes, std::back_inserter(model.graph.notes));
    adopt_input_types(model, job.data->spec());
  }
  if (purpose != Purpose::plan) check_runnable(model);
  if (purpose != Purpose::plan && purpose != Purpose::score) check_trainable(model);
  if (!runs_at_any_size(model)) model.fixed_samples = model.graph.example_batch;
  job.model = std::make_shared<const Model>(std::move(model));
}

}  // namespace stagecraft
