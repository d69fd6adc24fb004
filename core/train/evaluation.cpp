#include "core/train/evaluation.h"

#include <algorithm>

#include "core/base/indices.h"
#include "core/data/loader.h"
#include "core/train/execute/engine.h"
#include "core/train/skipped_images.h"

namespace stagecraft {
namespace {

/// Enough to keep a device busy, with little memory.
constexpr int kSamplesAtATime = 32;
constexpr double kStallSeconds = 600;

}  // namespace

Evaluation evaluate(Engine& engine, const Job& job, int batch, SkippedImages& skipped,
                    const EvaluationOptions& options) {
  Loader loader(job.data, {.split = options.split, .batch = batch});
  Evaluation result;
  Score total;
  for (std::int64_t i = 0; i < loader.steps_per_epoch(); ++i) {
    if (i > 0 && options.should_stop && options.should_stop()) break;
    if (options.progress) options.progress(static_cast<double>(i) / static_cast<double>(loader.steps_per_epoch()));
    Batch samples = loader.next();
    skipped.note(samples);
    if (samples.samples == 0) continue;
    result.samples += samples.samples;
    const Score score = engine.evaluate(std::move(samples));
    total = {total.loss_sum + score.loss_sum, total.correct + score.correct, total.count + score.count,
             total.in_top5 + score.in_top5};
  }
  const double count = std::max(total.count, 1.0);
  result.loss = total.loss_sum / count;
  result.skipped_images = skipped.count();
  if (job.model->loss != Loss::cross_entropy) return result;
  result.accuracy = total.correct / count;
  result.top5_accuracy = total.in_top5 / count;
  return result;
}

Evaluation evaluate(const Setup& setup, const Plan& plan, const EvaluationOptions& options) {
  const Recipe stateless;  // no optimizer state is allocated
  Engine engine(setup.job.model, plan, program_of(setup.profile, plan, stateless), stateless, setup.backend,
                {kStallSeconds});
  SkippedImages skipped(setup.backend->cluster(), setup.job.data->spec(), options.warn);
  return evaluate(engine, setup.job, plan.batch, skipped, options);
}

std::pair<Setup, Plan> set_up_unplanned(const PlanFile& request) {
  const PlanOptions& options = request.options;
  Setup setup{.job = open_job(request.model, request.recipe, Purpose::score, request.run),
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
            .batch = options.batch.value_or(kDefaultBatch),
            .precision = options.precision.value_or(Precision::fp32)};
  plan.micro_batches = options.micro_batches.value_or(divide_up(plan.batch, kSamplesAtATime));
  if (model.fixed_samples > 0) {
    plan.micro_batches = divide_up(plan.batch, model.fixed_samples);
    plan.batch = plan.micro_batches * model.fixed_samples;
  }
  return {std::move(setup), std::move(plan)};
}

}  // namespace stagecraft
