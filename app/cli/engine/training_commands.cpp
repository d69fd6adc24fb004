#include <atomic>
#include <csignal>

#include "app/cli/engine/invocation.h"
#include "app/cli/engine/scoring_reports.h"
#include "app/cli/engine/training_reports.h"
#include "core/api/file_kind.h"
#include "core/api/open.h"
#include "core/api/problems.h"
#include "core/base/files.h"
#include "core/base/units.h"
#include "core/data/summary.h"
#include "core/engine/engine.h"
#include "core/hub/hub_model.h"
#include "core/plan/validity.h"
#include "core/run/run_folder.h"
#include "core/train/loop/resumption.h"

namespace stagecraft::cli {
namespace {

constexpr std::int64_t kVerifiedSteps = 3;
// At a training rate, a deep network amplifies rounding within a few steps until it hides a real fault.
constexpr double kVerifiedRate = 1e-4;

std::atomic<bool> stop_requested = false, save_requested = false;

/// The first Ctrl+C, SIGTERM or hang-up ends the run after its step, saved. Only a second Ctrl+C ends it at once:
/// schedulers and launchers repeat SIGTERM, and have SIGKILL for when they mean it.
void stop_on_signals() {
  struct sigaction action{};
  action.sa_handler = [](int) { stop_requested = true; };
  action.sa_flags = SA_RESTART;
  // Under nohup it is ignored, and stays so. A closing terminal may send it twice.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  action.sa_flags |= SA_RESETHAND;
  sigaction(SIGINT, &action, nullptr);
}

Setup resumed_setup(Invocation& it, const Resumption& resumption) {
  const Arguments& arguments = it.arguments;
  Settings request = it.request.file;
  const bool is_plan = is_file(arguments.model) && kind_of(arguments.model) == FileKind::plan;
  request.options = is_plan ? resumption.completed_plan(request.options) : resumption.overridden_plan(request.options);
  choose_recomputed(arguments.recompute_stages, request.options);
  Recipe recipe = with_changes({.recipe = resumption.saved().recipe}, arguments.changes).recipe;
  // A plan is made for these two.
  if (is_plan && request.recipe.batch) recipe.batch = request.recipe.batch;
  if (is_plan && request.recipe.precision) recipe.precision = request.recipe.precision;
  request.recipe = std::move(recipe);
  return resumption.set_up(request, arguments.training.accept_changed_data, [&](const Settings& file) {
    it.request.file = file;
    return it.measured(resumption.checkpoint() ? Purpose::resume : Purpose::train);
  });
}

/// Stages would otherwise pair one sample's inputs with another's target.
void check_same_everywhere(const RunRecord& record, Cluster& cluster) {
  for (const auto& [what, fingerprint] : {std::pair("model", record.model), {"data", record.data}}) {
    const auto all = cluster.gather(fingerprint);
    const auto other = std::ranges::find_if(all, [&](const std::string& it) { return it != all.front(); });
    if (other != all.end())
      reject("Processes 0 and {} do not have the same {}. Give each the same copy.", other - all.begin(), what);
  }
}

std::string trained_share(const Dag& dag) {
  std::int64_t trained = 0;
  for (const DagState& state : dag.state) trained += state.trained ? state.elements : 0;
  return fmt::format("Trained: {} of {} parameters", trained, parameter_count(dag));
}

void show_step(Console& console, const StepMetrics& step, std::int64_t total) {
  const double done = static_cast<double>(step.step) / static_cast<double>(total);
  console.progress(fmt::format("Step {}/{}", step.step, total), done,
                   fmt::format("loss {:.4f}  {} {}/s  {} left", step.loss,
                               format_rate(step.tokens_per_second.value_or(step.samples_per_second)),
                               step.tokens_per_second ? "tokens" : "samples",
                               format_duration(step.elapsed_seconds * (1 - done) / done)));
  if (step.test_loss && step.step < total) {
    console.note(
        fmt::format("Epoch {}, step {}: test {}", step.epoch, step.step,
                    format_scores(*step.test_loss, step.test_accuracy, step.test_top5_accuracy, step.test_perplexity)));
  }
}

void train_model(Invocation& it) {
  // A window that started the run may close, and with it the pipe that progress goes to.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // a file-size limit then shows as a full disk does
  std::signal(SIGUSR1, [](int) { save_requested = true; });
  Console& console = it.console;
  TrainOptions options{.out = it.arguments.output,
                       .stall_seconds = it.arguments.training.stall_seconds,
                       .should_stop = [] { return stop_requested.load(); },
                       .should_save = [] { return save_requested.exchange(false); },
                       .on_step = [&](const StepMetrics& step, std::int64_t total) { show_step(console, step, total); },
                       .warn = [&](const std::string& warning) { console.warn(warning); },
                       .note = [&console](const std::string& line) { console.note(line); },
                       .activity = console.activities()};
  const auto log_warning = [&](const auto& warning) { options.log.push_back(fmt::format("warning: {}", warning)); };
  std::optional<Resumption> resumption;
  if (!it.arguments.training.run.empty()) {
    options.resumption = &resumption.emplace(options.out, *it.cluster, [&](const std::string& warning) {
      console.warn(warning);
      log_warning(warning);
    });
    const auto& checkpoint = resumption->checkpoint();
    console.note(checkpoint ? fmt::format("Resuming after step {}", checkpoint->progress.step)
                            : "The run ended before its first checkpoint, and starts over");
  } else if (it.cluster->is_root()) {
    check_run_folder(options.out);
  }
  // A run's plan with other data repeats only its recipe.
  if (!given_recipe(it.arguments).data.empty()) it.request.file.run.reset();
  Setup setup = resumption ? resumed_setup(it, *resumption) : it.measured(Purpose::train);
  setup.request.run = setup.job.record;
  check_same_everywhere(setup.job.record, *it.cluster);
  const bool has_classes = setup.job.model->loss.criterion.loss != Loss::mse;
  auto lines = summarise_data(setup.job.data->spec(), has_classes, setup.job.recipe.augment);
  if (setup.job.hub && setup.job.hub->task != "own") lines.insert(lines.begin(), "Task: " + setup.job.hub->task);
  if (setup.job.recipe.trains_a_part()) lines.push_back(trained_share(setup.job.model->nodes.dag));
  for (const std::string& line : lines) {
    console.note(line);
    options.log.push_back(line);
  }
  const PlanResult planned = it.planned(setup);
  std::ranges::for_each(setup.notes, log_warning);
  std::ranges::for_each(plan_warnings(setup.profile, planned.plan, planned.simulation), log_warning);
  options.log.push_back("Plan: " + summary_of(planned.plan));
  stop_on_signals();
  console.result(training_report(train(setup, planned, options), options.out));
}

int verify_plan(Invocation& it) {
  Recipe& recipe = it.request.file.recipe;
  // A saved plan's length and rate are those of its long run.
  const Recipe given = given_recipe(it.arguments);
  recipe.lr = given.lr.value_or(kVerifiedRate);
  const Setup setup = it.measured(Purpose::verify);
  const Plan plan = it.planned(setup).plan;
  const std::int64_t steps = given.steps.value_or(kVerifiedSteps + (plan.cuda_graphs ? kStepsBeforeCapture : 0));
  const Plan reference = reference_plan(setup, plan);
  const Report report =
      verification_report(verify(setup, plan, reference, steps), steps, it.arguments.training.tolerance, reference);
  it.console.result(report);
  return report.json["passed"] == true ? 0 : 1;
}

}  // namespace

int run_training_command(Invocation& invocation) {
  if (invocation.arguments.command == "verify") return verify_plan(invocation);
  const std::string& command = invocation.arguments.command;
  command == "eval"      ? run_eval_command(invocation)
  : command == "predict" ? run_predict_command(invocation)
                         : train_model(invocation);
  return 0;
}

}  // namespace stagecraft::cli
