#include "core/train/scored_run.h"

#include "core/base/error.h"
#include "core/data/class_names.h"
#include "core/model/zoo/zoo.h"
#include "core/run/run_files.h"
#include "core/train/job/version_2_runs.h"

namespace stagecraft {
namespace {

std::optional<RunRecord> record_in_folder(const std::filesystem::path& run) try {
  const Settings plan = read_plan(run / kPlanFile);
  return plan.run ? std::optional(recovered_record(plan)) : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;  // the weights can still be scored as any others
}

/// The model is the user's choice, such as the run's exported again in eval mode.
void adopt_run_of_weights(Settings& request) {
  const auto run = request.recipe.weights.empty() ? std::nullopt : run_of_weights(request.recipe.weights);
  if (run) request.run = record_in_folder(*run);
  if (!request.run) return;
  request.run->model.clear();
  request.run->takes_other_data = true;
  if (!is_zoo_name(request.model)) request.run->sequence_length.reset();
}

}  // namespace

void prepare_prediction(Settings& request, const Recipe& given) {
  if (request.run) request.run = recovered_record(request);
  if (!request.run || request.run->data.empty())
    refuse("run-unrecorded",
           "The run does not say how its data was prepared, and that data is gone. Restore it, and try again.");
  Recipe& recipe = request.recipe;
  recipe.data = given.data;
  recipe.text_column = given.text_column;
  // The record has what came of these.
  recipe.mean = recipe.deviation = {};
  recipe.image_size = recipe.sequence_length = std::nullopt;
  recipe.test_share.reset();
  recipe.flip.reset();
  if (recipe.loss != Loss::model) return;
  recipe.loss = Loss::cross_entropy;
  recipe.output.clear();
}

void prepare_scoring(Settings& request, const Recipe& given) {
  if (!request.run) return adopt_run_of_weights(request);
  if (given.data.empty()) return;
  RunRecord& run = *request.run;
  if (run.data.empty()) run = record_in_folder(run.folder).value_or(run);
  run.takes_other_data = true;
  Recipe& recipe = request.recipe;
  recipe.test_share = given.test_share;
  if (run.data.empty()) return;
  // The record has what came of the plan's own, and that applies only where it can.
  recipe.mean = given.mean;
  recipe.deviation = given.deviation;
  recipe.image_size = given.image_size;
  recipe.sequence_length = given.sequence_length;
  recipe.flip = given.flip;
  recipe.text_column = given.text_column;
  recipe.label_column = given.label_column;
  recipe.answer_column = given.answer_column;
}

}  // namespace stagecraft
