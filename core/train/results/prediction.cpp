#include "core/train/results/prediction.h"

#include <algorithm>
#include <sstream>
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/data/loader.h"
#include "core/data/sources/sequences.h"
#include "core/hub/hub_model.h"
#include "core/train/evaluation.h"
#include "core/train/loop/skipped_images.h"

namespace stagecraft {
namespace {

constexpr int kByteTokens = 256;

OrderedJson prediction_of(const SampleOutput& output, const Criterion& criterion,
                          const std::vector<std::string>& names) {
  if (criterion.loss == Loss::mse) return {{"values", output.predictions}};
  const auto name_of = [&](std::size_t index) { return index < names.size() ? names[index] : std::to_string(index); };
  if (const std::size_t positions = output.predictions.size() / output.width; positions > 1) {
    std::vector<std::size_t> classes;
    for (std::size_t position = 0; position < positions; ++position)
      classes.push_back(verdict_at(output, position, criterion).best);
    return {{"classes", classes}};
  }
  const auto [best, probabilities] = verdict_at(output, 0, criterion);
  OrderedJson prediction{{"label", name_of(best)}, {"score", probabilities[best]}};
  if (criterion.loss != Loss::binary_cross_entropy || output.width == 1) return prediction;
  prediction["labels"] = OrderedJson::array();
  for (std::size_t index = 0; index < probabilities.size(); ++index) {
    if (probabilities[index] > 0.5) prediction["labels"].push_back(name_of(index));
  }
  return prediction;
}

std::vector<std::string> prompts_of(const PredictionRequest& request) {
  std::vector<std::string> prompts = request.prompts;
  const std::string text = request.data.empty() ? "" : read_file(request.data);
  reject_if_utf16(text, request.data);
  std::istringstream lines(with_plain_line_breaks(without_byte_order_mark(text)));
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty()) prompts.push_back(line);
  }
  if (prompts.empty() || contains(prompts, "")) refuse("empty-prompt", "A prompt is empty. Give a text to continue.");
  return prompts;
}

}  // namespace

RunInputs inputs_of(const RunRecord& run) {
  if (!run.settled.empty() && !run.images && Json::parse(run.settled)["job"]["length"].is_number())
    return RunInputs::tokenized_text;
  return run.sequence_length && run.vocabulary == kByteTokens ? RunInputs::bytes : RunInputs::samples;
}

OrderedJson predict_samples(const Setup& setup, const Plan& plan, const PredictionRequest& request) {
  const auto engine = make_evaluator(setup, plan);
  Loader loader(setup.job.data, engine->feeding({.batch = plan.batch, .borrows = false}, /*for_training=*/false));
  OrderedJson predictions = OrderedJson::array();
  SkippedImages skipped(setup.backend->cluster(), setup.job.data->spec(), request.warn);
  for (std::int64_t step = 0; step < loader.steps_per_epoch(); ++step) {
    request.activity("Predicting", static_cast<double>(step) / static_cast<double>(loader.steps_per_epoch()));
    Batch batch = loader.next();
    skipped.settle(batch, loader);
    if (batch.samples == 0) continue;
    batch.targets.reset();
    std::vector<std::string> names = std::move(batch.names);
    std::vector<SampleOutput> outputs;
    engine->evaluate(std::move(batch), nullptr, &outputs);
    names.resize(outputs.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      predictions.push_back({{"input", names[i].empty() ? OrderedJson(predictions.size()) : OrderedJson(names[i])}});
      predictions.back().update(prediction_of(outputs[i], setup.job.model->loss.criterion, request.class_names));
    }
  }
  return predictions;
}

OrderedJson continue_bytes(const Setup& setup, const Plan& plan, const PredictionRequest& request) {
  const std::vector<std::string> prompts = prompts_of(request);
  const auto engine = make_evaluator(setup, plan);
  const DataSpec& spec = setup.job.data->spec();
  const auto length = static_cast<std::size_t>(spec.inputs.front().type.elements());
  OrderedJson predictions = OrderedJson::array();
  for (int first = 0; first < count_of(prompts); first += plan.batch) {
    std::vector texts(prompts.begin() + first, prompts.begin() + std::min(count_of(prompts), first + plan.batch));
    for (int written = 0; written < request.max_new_tokens; ++written) {
      request.activity("Predicting",
                       (first + 1.0 * count_of(texts) * written / request.max_new_tokens) / count_of(prompts));
      std::vector<std::string> windows;
      for (const std::string& text : texts) windows.push_back(text.substr(text.size() - std::min(length, text.size())));
      std::vector<SampleOutput> outputs;
      engine->evaluate(batch_of_tokens(spec, windows), nullptr, &outputs);
      for (std::size_t i = 0; i < texts.size(); ++i) {
        const std::size_t width = outputs[i].width;
        const auto logits = std::span(outputs[i].predictions)
                                .subspan((windows[i].size() - 1) * width, std::min<std::size_t>(width, kByteTokens));
        texts[i] += static_cast<char>(std::ranges::max_element(logits) - logits.begin());
      }
    }
    for (int i = 0; i < count_of(texts); ++i)
      predictions.push_back({{"input", prompts[first + i]}, {"text", texts[i].substr(prompts[first + i].size())}});
  }
  return predictions;
}

OrderedJson predict_text(const Settings& settings, const PredictionRequest& request) {
  const HubRequest model{.model = settings.model,
                         .recipe = settings.recipe,
                         .settled = settings.run->settled,
                         .has_data = false,
                         .activity = request.activity};
  return ask_about(model, "predict",
                   {{"weights", settings.recipe.weights},
                    {"inputs", request.data},
                    {"prompts", request.prompts},
                    {"text_column", settings.recipe.text_column},
                    {"max_new_tokens", request.max_new_tokens},
                    {"backend", settings.options.backend.value_or("auto")}})
      .at("predictions");
}

}  // namespace stagecraft
