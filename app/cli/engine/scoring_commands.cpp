#include "app/cli/engine/invocation.h"
#include "app/cli/engine/scoring_reports.h"
#include "core/data/class_names.h"
#include "core/data/summary.h"
#include "core/hub/hub_model.h"
#include "core/run/run_control.h"
#include "core/train/evaluation.h"
#include "core/train/loop/resumption.h"
#include "core/train/results/prediction.h"
#include "core/train/scored_run.h"

namespace stagecraft::cli {
namespace {

/// A run that has not ended in order has its newest weights in a checkpoint.
std::string weights_of_run(const std::filesystem::path& run, Console& console) {
  const RunState state = observe_run(run).state;
  std::filesystem::path file;
  if (state != RunState::finished && state != RunState::stopped)
    file = newest_whole_checkpoint(run, [&](const std::string& warning) { console.warn(warning); });
  if (file.empty()) file = run / kWeightsFile;
  if (std::error_code error; !std::filesystem::exists(file, error))
    reject("{}: has neither weights nor a checkpoint yet. Train it further, or give --weights.", run.string());
  return file;
}

void take_weights_of_run(Invocation& it) {
  const std::string& run = it.arguments.training.run;
  if (run.empty() || !given_recipe(it.arguments).weights.empty()) return;
  it.request.file.recipe.weights =
      it.cluster->gather(it.cluster->is_root() ? weights_of_run(run, it.console) : "").front();
}

/// A run is evaluated on one device, whatever its plan, unless the user asks for more.
std::pair<Setup, Plan> set_up_evaluation(const Invocation& it, Purpose purpose) {
  const PlanRequest layout = it.arguments.training.run.empty() ? it.request.file.options : it.arguments.given().options;
  const bool on_one_device = it.cluster->size() == 1 && !it.request.profile && !stage_count(layout) &&
                             layout.devices.value_or(1) == 1 && layout.replicas.empty() && !layout.memory;
  auto [setup, plan] = on_one_device ? set_up_unplanned(it.request.file, purpose, it.console.activities())
                                     : std::pair(it.measured(purpose), Plan());
  const Model& model = *setup.job.model;
  const std::string& weights = it.request.file.recipe.weights;
  if (weights.empty() && model.graph.archive.empty())
    reject("--weights is missing: {} has none of its own to evaluate. Give a .safetensors file, or a run's folder.",
           model.source);
  if (!model.left_out.empty()) {
    reject(
        "--weights {}: '{}' has another size than the model's for this data, or is missing. Give weights with their "
        "head, and the data that they were trained on.",
        weights, model.left_out.front());
  }
  if (weights.empty() && setup.job.hub && setup.job.hub->has_new_head)
    reject("{}: has no head for this data's labels, so there is nothing to evaluate. Train it first.", model.source);
  if (on_one_device) {
    it.console.warn(setup.notes);
  } else {
    plan = it.planned(setup).plan;
  }
  return {std::move(setup), std::move(plan)};
}

std::vector<std::string> class_names_of(const Invocation& it, const Setup& setup) {
  return setup.job.hub && !setup.job.hub->labels.empty() ? setup.job.hub->labels
                                                         : class_names_beside(it.request.file.recipe.weights).names;
}

}  // namespace

void run_eval_command(Invocation& it) {
  const std::string& split = it.arguments.training.split;
  take_weights_of_run(it);
  prepare_scoring(it.request.file, given_recipe(it.arguments));
  const auto [setup, plan] = set_up_evaluation(it, Purpose::score);
  const DataSpec& spec = setup.job.data->spec();
  const bool on_test = split.empty() ? spec.test_samples > 0 : split == "test";
  for (const std::string& line :
       summarise_data(spec, setup.job.model->loss.criterion.loss != Loss::mse, /*augments=*/false))
    it.console.note(line);
  if (!on_test && split.empty()) it.console.note("The data has no test samples, so all of it is evaluated.");
  const EvaluationOptions options{.split = on_test ? Split::test : Split::train,
                                  .progress = [&](double done) { it.console.progress("Evaluating", done); },
                                  .warn = [&](const std::string& warning) { it.console.warn(warning); },
                                  .by_class = true};
  it.console.result(evaluation_report(evaluate(setup, plan, options), options.split,
                                      spec.class_names.empty() ? class_names_of(it, setup) : spec.class_names));
}

void run_predict_command(Invocation& it) {
  const TrainingArguments& training = it.arguments.training;
  const Recipe given = given_recipe(it.arguments);
  Settings& run = it.request.file;
  take_weights_of_run(it);
  prepare_prediction(run, given);
  PredictionRequest request{.data = given.data,
                            .prompts = training.prompts,
                            .activity = it.console.activities(),
                            .warn = [&](const std::string& warning) { it.console.warn(warning); }};
  request.max_new_tokens = training.max_new_tokens.value_or(request.max_new_tokens);
  const RunInputs inputs = inputs_of(*run.run);
  if (inputs == RunInputs::tokenized_text) {
    if (it.arguments.gives("--stages") || it.arguments.gives("--devices") || it.arguments.gives("--precision") ||
        it.arguments.gives("--batch"))
      reject(
          "Transformers runs this model's predictions, on one device and one at a time. Leave out --devices, --stages, "
          "--batch and --precision.");
    return it.console.result(prediction_report(predict_text(run, request)));
  }
  if (inputs == RunInputs::samples && (!training.prompts.empty() || training.max_new_tokens))
    reject("{}: was not trained on text, so it takes no --prompt or --max-new-tokens. Give --data.", training.run);
  if (inputs == RunInputs::bytes) run.recipe.data = "tokens";  // for the inputs' form
  const auto [setup, plan] = set_up_evaluation(it, Purpose::predict);
  request.class_names = class_names_of(it, setup);
  it.console.result(prediction_report(inputs == RunInputs::bytes ? continue_bytes(setup, plan, request)
                                                                 : predict_samples(setup, plan, request)));
}

}  // namespace stagecraft::cli
