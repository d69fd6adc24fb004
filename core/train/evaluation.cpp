#include "core/train/evaluation.h"

#include <algorithm>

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
  Loader loader(job.data, {.split = options.split, .batch = batch});
  BatchTotals totals;
  for (std::int64_t i = 0; i < loader.steps_per_epoch(); ++i) {
    if (i > 0 && options.should_stop && options.should_stop()) break;
    if (Batch samples = loader.next(); samples.samples > 0) engine.add_to(totals, std::move(samples));
  }
  return totals;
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
  Loader loader(job.data, engine.feeding({.split = options.split, .batch = batch}, /*for_training=*/false));
  Evaluation result;
  Score total;
  for (std::int64_t i = 0; i < loader.steps_per_epoch(); ++i) {
    if (i > 0 && options.should_stop && options.should_stop()) break;
    if (options.progress) options.progress(static_cast<double>(i) / static_cast<double>(loader.steps_per_epoch()));
    Batch samples = loader.next();
    skipped.settle(samples, loader);
    if (samples.samples == 0) continue;
    result.samples += samples.samples;
    total.add(engine.evaluate(std::move(samples), totals ? &*totals : nullptr));
  }
  result.loss = total.loss_sum / std::max(total.count, 1.0);
  result.skipped_images = skipped.count();
  if (total.classified == 0) return result;
  const LossSpec& spec = job.model->loss;
  result.accuracy = total.correct / total.classified;
  if (kind_of((spec.classifier ? spec.classifier->criterion : spec.criterion).loss).has_class_axis)
    result.top5_accuracy = total.in_top5 / total.classified;
  return result;
}

Evaluation evaluate(const Setup& setup, const Plan& plan, const EvaluationOptions& options) {
  const Recipe stateless;  // no optimizer state is allocated
  Engine engine(setup.job.model, plan, program_of(setup.profile, plan, stateless), stateless, setup.backend,
                {.stall_seconds = kStallSeconds, .loader_threads = setup.request.options.loader_threads});
  SkippedImages skipped(setup.backend->cluster(), setup.job.data->spec(), options.warn);
  return evaluate(engine, setup.job, plan.batch, skipped, options);
}

std::pair<Setup, Plan> set_up_unplanned(const Settings& request) {
  const PlanRequest& options = request.options;
  Setup setup{.job = open_job(request, Purpose::score),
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
