#include "core/train/evaluation.h"

#include <algorithm>

#include <cmath>
#include "core/base/indices.h"
#include "core/data/loader.h"
#include "core/engine/engine.h"
#include "core/train/loop/skipped_images.h"

namespace stagecraft {
namespace {

/// Enough to keep a device busy, with little memory.
constexpr int kSamplesAtATime = 32;
constexpr double kStallSeconds = 600;

/// A model's own loss over a split is that of one batch of all its samples, which takes a pass to count them first.
std::optional<BatchTotals> totals_of(Engine& engine, const Job& job, int batch, const EvaluationOptions& options) {
  if (job.model->loss.factors.empty()) return std::nullopt;
  Loader loader(job.data, {.split = options.split, .batch = batch, .borrows = false});
  BatchTotals totals;
  for (std::int64_t i = 0; i < loader.steps_per_epoch(); ++i) {
    if (i > 0 && options.should_stop && options.should_stop()) break;
    if (Batch samples = loader.next(); samples.samples > 0) engine.add_to(totals, std::move(samples));
  }
  return totals;
}

const Criterion& scored_criterion(const LossSpec& spec) {
  return spec.classifier ? spec.classifier->criterion : spec.criterion;
}

const TensorType& scored_type(const Model& model) {
  return model.graph.values[model.loss.classifier ? model.loss.classifier->predictions : model.nodes.output].type;
}

/// Whether it predicts a token of its own vocabulary at each position.
bool is_language_model(const Model& model) {
  const Criterion& criterion = scored_criterion(model.loss);
  const TensorType& logits = scored_type(model);
  if (criterion.loss != Loss::cross_entropy ||
      logits.elements() == model.graph.example_batch * logits.shape[criterion.class_axis])
    return false;
  // The first of its tables; later ones may be of positions or of two kinds of token.
  const auto tokens = std::ranges::find(model.graph.operations, "aten::embedding", &Operation::target);
  return tokens != model.graph.operations.end() &&
         model.graph.values[tokens->value_of("weight")].type.shape[0] == logits.shape[criterion.class_axis];
}

/// Nothing unless each position has one of a few classes.
std::optional<ClassScores> class_scores_for(const Model& model) {
  constexpr std::int64_t kMostOutputs = 1 << 23;
  const Criterion& criterion = scored_criterion(model.loss);
  const TensorType& logits = scored_type(model);
  const int batch = model.graph.example_batch;
  if (logits.shape.empty() || logits.shape[0] % batch != 0 || logits.elements() / batch > kMostOutputs)
    return std::nullopt;
  if (criterion.loss == Loss::binary_cross_entropy && logits.elements() == batch) return ClassScores(2, criterion);
  if (criterion.loss != Loss::cross_entropy || is_language_model(model)) return std::nullopt;
  const auto classes = static_cast<std::size_t>(logits.shape[criterion.class_axis]);
  // In-batch negatives have a class for each sample.
  const bool has_classes = classes <= ClassScores::kMostClasses && model.nodes.dag.coupling.empty();
  return has_classes ? std::optional(ClassScores(classes, criterion)) : std::nullopt;
}

/// Whether the samples of a micro-batch affect each other in an evaluation too.
bool samples_meet(const Model& model) {
  return !model.nodes.dag.coupling.empty() || std::ranges::any_of(model.graph.operations, [](const Operation& it) {
    return it.target.find("batch_norm") != std::string::npos && it.value_of("running_mean") == kNoValue;
  });
}

}  // namespace

Evaluation evaluate(Engine& engine, const Job& job, int batch, SkippedImages& skipped,
                    const EvaluationOptions& options) {
  const std::optional<BatchTotals> totals = totals_of(engine, job, batch, options);
  Loader loader(job.data,
                engine.feeding({.split = options.split, .batch = batch, .borrows = false}, /*for_training=*/false));
  Evaluation result{.classes = options.by_class ? class_scores_for(*job.model) : std::nullopt};
  Score total;
  for (std::int64_t i = 0; i < loader.steps_per_epoch(); ++i) {
    if (i > 0 && options.should_stop && options.should_stop()) break;
    if (options.progress) options.progress(static_cast<double>(i) / static_cast<double>(loader.steps_per_epoch()));
    Batch samples = loader.next();
    skipped.settle(samples, loader);
    if (samples.samples == 0) continue;
    const std::int64_t first = std::exchange(result.samples, result.samples + samples.samples);
    std::vector<std::string> names = std::move(samples.names);
    std::vector<SampleOutput> outputs;
    total.add(engine.evaluate(std::move(samples), totals ? &*totals : nullptr, result.classes ? &outputs : nullptr));
    names.resize(outputs.size());
    for (std::int64_t at = 0; at < std::ssize(outputs); ++at)
      result.classes->add(outputs[at], names[at].empty() ? fmt::format("sample {}", first + at) : names[at],
                          first + at);
  }
  result.loss = total.loss_sum / std::max(total.count, 1.0);
  result.skipped_images = skipped.count();
  if (total.classified == 0) return result;
  if (is_language_model(*job.model)) result.perplexity = std::exp(result.loss);
  result.accuracy = total.correct / total.classified;
  if (kind_of(scored_criterion(job.model->loss).loss).has_class_axis)
    result.top5_accuracy = total.in_top5 / total.classified;
  return result;
}

std::unique_ptr<Engine> make_evaluator(const Setup& setup, const Plan& plan) {
  const Recipe stateless;  // no optimizer state is allocated
  return std::make_unique<Engine>(
      setup.job.model, plan, program_of(setup.profile, plan, stateless), stateless, setup.backend,
      EngineOptions{.stall_seconds = kStallSeconds, .loader_threads = setup.request.options.loader_threads});
}

Evaluation evaluate(const Setup& setup, const Plan& plan, const EvaluationOptions& options) {
  SkippedImages skipped(setup.backend->cluster(), setup.job.data->spec(), options.warn);
  return evaluate(*make_evaluator(setup, plan), setup.job, plan.batch, skipped, options);
}

std::pair<Setup, Plan> set_up_unplanned(const Settings& request, Purpose purpose, const Activity& activity) {
  const PlanRequest& options = request.options;
  Setup setup{.job = open_job(request, purpose, activity),
              .backend = make_backend(choose_backend(options.backend.value_or("auto")), single_process(), 1),
              .request = request};
  const Model& model = *setup.job.model;
  const Dag& dag = model.nodes.dag;
  setup.notes = model.graph.notes;
  setup.profile = {
      .model = request.model,
      .dag = dag,
      .costs = {{0, std::vector<NodeCost>(dag.nodes.size(), {1, 1, 1}), std::vector<double>(dag.tensors.size())}},
      .fixed_samples = model.fixed_samples};
  Plan plan{.stage_of = std::vector<int>(dag.nodes.size()),
            .stages = {{}},
            .batch = request.recipe.batch.value_or(kDefaultBatch),
            .precision = request.recipe.working_precision()};
  plan.micro_batches = options.micro_batches.value_or(samples_meet(model) ? 1 : divide_up(plan.batch, kSamplesAtATime));
  if (model.fixed_samples > 0) {
    plan.micro_batches = divide_up(plan.batch, model.fixed_samples);
    plan.batch = plan.micro_batches * model.fixed_samples;
  }
  return {std::move(setup), std::move(plan)};
}

}  // namespace stagecraft
