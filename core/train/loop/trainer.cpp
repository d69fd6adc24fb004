#include "core/train/loop/trainer.h"

#include <array>
#include <cmath>
#include <thread>
#include <utility>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/base/launcher.h"
#include "core/base/words.h"
#include "core/data/loader.h"
#include "core/device/host_memory.h"
#include "core/engine/state/kernel_choices.h"
#include "core/plan/validity.h"
#include "core/run/run_folder.h"
#include "core/train/evaluation.h"
#include "core/train/loop/after_step.h"
#include "core/train/loop/data_wait.h"
#include "core/train/loop/resumption.h"
#include "core/train/loop/running_median.h"
#include "core/train/loop/skipped_images.h"
#include "core/train/loop/state_saver.h"
#include "core/train/loop/trace_sampler.h"
#include "core/train/results/model_folders.h"

namespace stagecraft {
namespace {

constexpr double kSecondsBetweenCheckpoints = 300, kSecondsBeforeTimeLimit = 120;
/// How often the folder is searched for a request.
constexpr double kPollSeconds = 0.1;

/// A short batch would make a micro-batch of another size, or give a BatchNorm nothing to normalise over.
bool drops_short_batch(const Setup& setup, const Plan& plan, const TrainOptions& options) {
  const int fixed = setup.job.model->fixed_samples;
  const std::int64_t samples = setup.job.data->spec().train_samples, rest = samples % plan.batch;
  if (rest == 1 && setup.job.model->needs_two_samples) {
    if (samples == 1)
      refuse("one-sample", "@data: has one training sample, and the model's BatchNorm needs two. Give more.");
    options.warn("The last sample of each epoch is left out, since the model's BatchNorm cannot take one alone.");
    return true;
  }
  if (fixed == 0 || rest % fixed == 0) return false;
  if (samples < plan.batch) reject_fixed_size(fixed, diagnose("data-samples", "the data has {} samples", samples));
  options.warn(fmt::format("The last {} samples of each epoch are left out, since the model runs only on {} at a time.",
                           rest, fixed));
  return true;
}

Progress start_of(const Setup& setup, const Plan& plan, const TrainOptions& options) {
  if (options.resumption != nullptr && options.resumption->checkpoint())
    return options.resumption->checkpoint()->progress;
  return {.optimizer = setup.request.recipe.optimizer,
          .batch = plan.batch,
          .train_samples = setup.job.data->spec().train_samples,
          .seed = setup.request.recipe.seed};
}

class Trainer {
 public:
  Trainer(const Setup& setup, const PlanResult& planned, const TrainOptions& options)
      : setup_(setup),
        plan_(planned.plan),
        recipe_(setup.request.recipe),
        options_(options),
        cluster_(setup.backend->cluster()),
        progress_(start_of(setup, plan_, options)),
        engine_(setup.job.model, plan_, program_of(setup.profile, plan_, recipe_), recipe_, setup.backend,
                {.stall_seconds = options.stall_seconds.value_or(
                     std::max(EngineOptions{}.stall_seconds, 20 * planned.simulation.step_seconds)),
                 .loss_scale = progress_.loss_scale,
                 .loader_threads = setup.request.options.loader_threads}),
        loader_(setup.job.data,
                engine_.feeding({Split::train, plan_.batch, recipe_.shuffle, recipe_.augment,
                                 drops_short_batch(setup, plan_, options), recipe_.seed, progress_.step},
                                /*for_training=*/true)),
        total_steps_(recipe_.steps.value_or(recipe_.epochs * loader_.steps_per_epoch())),
        result_{.predicted_step_seconds = planned.simulation.step_seconds,
                .peak_memory_bytes = std::vector<double>(plan_.devices),
                .predicted_peak_memory_bytes = planned.simulation.peak_memory_bytes,
                .resumed_step = progress_.step},
        folder_(begin()),
        skipped_(cluster_, setup.job.data->spec(), [this](const std::string& it) { warn_of_image(it); }),
        saver_(engine_, setup.job, plan_, recipe_, cluster_, folder_.get(), options.out),
        sampler_(cluster_, folder_.get()) {}

  TrainResult run() {
    keep_kernel_choices();
    saved_at_ = clock_seconds();
    started_ = saved_at_ - progress_.elapsed_seconds;
    saved_step_ = progress_.step;
    recorded_step_ = progress_.step;
    if (progress_.step > 0) complete_resumed_step();
    while (progress_.step < total_steps_ && !result_.stopped && !out_of_patience()) step();
    save_now();
    write_results();
    sampler_.finish();
    summarise();
    if (folder_) folder_->end(result_.stopped ? RunState::stopped : RunState::finished);
    if (folder_ && folder_->name() != options_.out) result_.moved_to = folder_->name();
    return result_;
  }

 private:
  /// Restores the engine, and only then touches the folder, which it returns on the root.
  std::shared_ptr<RunFolder> begin() {
    if (progress_.step > total_steps_) {
      refuse("past-the-total",
             "@resume {}: the run has done {} steps, more than the {} asked for. @steps and @epochs give the total.",
             options_.out.string(), progress_.step, total_steps_);
    }
    if (progress_.step > 0) restore_state(engine_, *setup_.job.model, recipe_, *options_.resumption->checkpoint());
    const auto gpus = gpus_of(*setup_.backend);
    return cluster_.is_root() ? open_folder(gpus) : nullptr;
  }

  bool out_of_patience() const { return recipe_.patience && progress_.best.evaluations_since >= *recipe_.patience; }

  void keep_if_best() {
    if (progress_.best.step != progress_.step) return;
    saver_.wait();
    save_now();
    if (folder_) folder_->keep_as_best(progress_.step);
  }

  void write_results() {
    result_.best = progress_.best;
    result_.out_of_patience = out_of_patience() && progress_.step < total_steps_;
    result_.gives_best = recipe_.patience && !result_.stopped && progress_.best.step > 0;
    saver_.write_weights(result_.gives_best);
    if (folder_) result_.folders = write_model_folders(setup_.job, setup_.request, *folder_, options_.activity);
  }

  /// Each process keeps its own, since their caches may differ.
  void keep_kernel_choices() {
    if (!setup_.job.model->kernels) return;
    const auto keep = [&](const std::filesystem::path& file) { setup_.job.model->kernels->keep_in(file); };
    cluster_.gather("");  // the root must find the folder unused
    if (folder_) return folder_->visit([&](const std::filesystem::path& place) { keep(place / "kernels.jsonl"); });
    // A process that does not see the folder cannot resume from it either.
    if (std::error_code error; std::filesystem::is_directory(options_.out, error))
      keep(seen_folder_.emplace(options_.out).path() / fmt::format("kernels-{}.jsonl", cluster_.rank()));
  }

  std::shared_ptr<RunFolder> open_folder(const std::vector<std::string>& gpus) {
    const RunStatus status{.total_steps = total_steps_,
                           .predicted_step_seconds = result_.predicted_step_seconds,
                           .resumed_step = progress_.step,
                           .backend = setup_.backend->machine().backend,
                           .host = host_name(),
                           .gpus = gpus,
                           .job = environment_text("SLURM_JOB_ID"),
                           .epoch_steps = loader_.steps_per_epoch()};
    auto folder = std::make_shared<RunFolder>(options_.out, settled(setup_.request, plan_, setup_.profile.dag), status,
                                              &setup_.profile,
                                              options_.resumption != nullptr ? options_.resumption->lock() : nullptr);
    folder->set_classes(setup_.job.data->spec().class_names);
    folder->log(fmt::format("Training on {} from step {} of {}", status.host, progress_.step + 1, total_steps_));
    for (const std::string& line : options_.log) folder->log(line);
    cluster_.on_failure([folder, note = options_.note](const Failure& failure) {
      try {
        folder->visit([&](const std::filesystem::path& place) {
          if (const auto files = list_checkpoints(place); note && !files.empty()) {
            note(fmt::format("The checkpoint of step {} is kept. To resume from it: stagecraft train --resume {}",
                             files.front().step, shell_word(folder->name().string())));
          }
        });
        folder->end(RunState::failed, failure.message);
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the failure has been printed, and matters more
      }
    });
    return folder;
  }

  void warn(const std::string& warning) const {
    options_.warn(warning);
    if (folder_) folder_->log("warning: " + warning);
  }

  void warn_of_image(const std::string& skipped) const {
    warn(skipped);
    if (skipped_.count() > 1) return;
    warn("Fix or keep such a file, but do not remove it before the run ends: resuming needs the same samples.");
  }

  /// A run that was killed during an evaluation has its step's line in the checkpoint alone.
  void complete_resumed_step() {
    StepMetrics metrics = progress_.metrics.empty() ? StepMetrics{} : parse_metrics(progress_.metrics);
    if (folder_ && !progress_.metrics.empty()) {
      folder_->visit([&](const std::filesystem::path& place) {
        recorded_step_ = latest_metrics(place).value_or(StepMetrics{}).step;
      });
    }
    if (progress_.step == total_steps_ && has_test_data()) evaluate(metrics);
    record(metrics);
    keep_if_best();
  }

  void record(const StepMetrics& metrics) {
    if (recorded_step_ >= metrics.step) return;
    recorded_step_ = metrics.step;
    if (folder_) folder_->add(metrics);
    options_.on_step(metrics, total_steps_);
  }

  void save_now() {
    if (std::exchange(saved_step_, progress_.step) < progress_.step) saver_.write_checkpoint_now(progress_);
  }

  /// Takes the next batch before the processes agree on what follows a step, so that all can save if one cannot read
  /// it.
  void read_ahead() try { next_batch_ = loader_.next(); } catch (const std::exception& error) {
    unreadable_ = Failure{exit_status_of(error), error.what()};
  }

  /// All processes call this together, and fail alike once the root has the checkpoint on the disk.
  [[noreturn]] void save_and_fail() {
    saver_.wait();
    save_now();
    const auto failures =
        cluster_.gather(unreadable_ ? fmt::format("{}{}", unreadable_->status, unreadable_->message) : "");
    const std::string& first = *std::ranges::find_if_not(failures, &std::string::empty);
    if (first.starts_with('2')) throw InputError(first.substr(1));
    throw std::runtime_error(first.substr(1));
  }

  StepMetrics start_step() {
    Batch batch = next_batch_ ? *std::exchange(next_batch_, std::nullopt) : loader_.next();
    skipped_.settle(batch, loader_);
    StepMetrics metrics{.step = progress_.step + 1,
                        .epoch = progress_.step / loader_.steps_per_epoch() + 1,
                        .samples = batch.samples,
                        .learning_rate = learning_rate(recipe_, progress_.step, total_steps_)};
    metrics.paused_seconds = std::exchange(paused_seconds_, std::nullopt);
    if (progress_.step == result_.resumed_step) {
      metrics.predicted_step_seconds = result_.predicted_step_seconds;
      if (progress_.step > 0)
        metrics.replanned = options_.resumption->changes_plan(settled(setup_.request, plan_, setup_.profile.dag));
    }
    // Until the step has been timed.
    if (const auto tokens = tokens_in(batch, setup_.job.data->spec()); tokens > 0) metrics.tokens_per_second = tokens;
    engine_.start(std::move(batch), progress_.step, metrics.learning_rate);
    return metrics;
  }

  StepFacts facts_after_step() {
    return {.agenda = agree(),
            .is_last = progress_.step == total_steps_,
            .evaluation_due = progress_.step % recipe_.eval_every.value_or(loader_.steps_per_epoch()) == 0,
            .has_test_data = has_test_data(),
            .evaluation_changes_state = std::ranges::any_of(setup_.job.model->nodes.dag.state, &DagState::changing),
            .failure_would_lose_steps = cluster_.size() > 1 && result_.test_samples == 0,
            .keeps_best = recipe_.keeps_best()};
  }

  void step() {
    const double start = ahead_ ? measured_at_ : clock_seconds();
    StepMetrics metrics = ahead_ ? *std::exchange(ahead_, std::nullopt) : start_step();
    ++progress_.step;
    const double asked_at = clock_seconds();
    if (progress_.step < total_steps_) read_ahead();
    waited_ = clock_seconds() - asked_at;
    const StepFacts facts = facts_after_step();
    if (engine_.runs_ahead() && may_run_ahead(facts)) ahead_ = start_step();
    const StepResult done = engine_.finish();
    measured_at_ = clock_seconds();
    measure(done, measured_at_ - start, metrics);
    result_.stopped = facts.agenda.stop && !facts.is_last;
    const bool good = std::isfinite(done.loss);
    if (facts.agenda.trace || facts.agenda.pause || !good || facts.is_last || result_.stopped)
      sampler_.add(done.trace, started_);
    progress_.elapsed_seconds = metrics.elapsed_seconds = clock_seconds() - started_;
    if (!good) {
      record(metrics);
      throw DiagnosedError(diagnose("bad-loss", "The loss is {} in step {}. {}",
                                    std::isnan(done.loss) ? "nan" : "infinite", metrics.step,
                                    engine_.explain_bad_loss()));
    }
    for (const Chore chore : chores_after(facts)) {
      progress_.metrics = format_metrics(metrics);
      carry_out(chore, metrics);
    }
  }

  void carry_out(Chore chore, StepMetrics& metrics) {
    switch (chore) {
      case Chore::evaluate: return evaluate(metrics);
      case Chore::record: record(metrics); return saver_.check();
      case Chore::take_snapshot:
        owes_checkpoint_ = false;
        saved_at_ = clock_seconds();
        saved_step_ = progress_.step;
        saver_.take_snapshot();
        metrics.checkpoint_seconds = clock_seconds() - saved_at_;
        return;
      case Chore::write_snapshot: return saver_.write_snapshot(progress_);
      case Chore::save: return save_now();
      case Chore::wait_until_saved:
        saver_.wait();
        cluster_.gather("");  // until the root has it on the disk
        return;
      case Chore::keep_best: return keep_if_best();
      case Chore::fail_on_data: return result_.stopped ? void() : save_and_fail();
      case Chore::pause: return result_.stopped ? void() : pause();
    }
  }

  /// True once. Slurm leaves half a minute between SIGTERM and SIGKILL, which a large checkpoint may outlast.
  bool nears_time_limit() {
    const double margin = kSecondsBeforeTimeLimit + 2 * result_.predicted_step_seconds;
    return seconds_to_time_limit().value_or(kUnlimited) < margin && !std::exchange(met_time_limit_, true);
  }

  Agenda agree() {
    const double now = clock_seconds();
    RunRequest request = RunRequest::proceed;
    if (folder_ && now >= polled_at_ + kPollSeconds) {
      folder_->visit([&](const std::filesystem::path& place) { request = pending_request(place); });
      polled_at_ = now;
    }
    const auto every = setup_.request.options.checkpoint_every;
    const bool is_asked = options_.should_save && options_.should_save(), is_last_chance = nears_time_limit();
    const bool checkpoint = is_asked || is_last_chance ||
                            (every ? progress_.step % *every == 0 : now >= saved_at_ + kSecondsBetweenCheckpoints);
    const auto vote = [](bool yes) { return yes ? 1.0 : 0.0; };
    std::vector votes{vote(options_.should_stop() || request == RunRequest::stop),
                      vote(request == RunRequest::pause),
                      vote(checkpoint),
                      vote(is_asked || is_last_chance),
                      vote(sampler_.is_due()),
                      vote(unreadable_.has_value())};
    // Each process's wait for data travels with them.
    const std::size_t first_wait = votes.size();
    votes.resize(first_wait + cluster_.size());
    votes[first_wait + cluster_.rank()] = waited_;
    cluster_.sum(votes);
    waited_ = std::ranges::max(std::span(votes).subspan(first_wait));
    owes_checkpoint_ |= votes[3] > 0;
    return {votes[0] > 0, votes[1] > 0, votes[2] > 0 || owes_checkpoint_, votes[4] > 0, votes[5] > 0};
  }

  void measure(const StepResult& done, double seconds, StepMetrics& metrics) {
    progress_.loss = metrics.loss = done.loss;
    metrics.gradient_norm = done.gradient_norm;
    metrics.step_seconds = seconds;
    metrics.loss_scale = done.loss_scale;
    progress_.loss_scale = engine_.loss_scale();
    metrics.data_wait_seconds = waited_;
    if (const auto share = data_wait_.add(waited_, seconds)) {
      warn(
          fmt::format("The run waits for data {:.0f}% of the time. Raise --loader-threads if cores are idle, or use "
                      "smaller files or a faster disk.",
                      100 * *share));
    }
    metrics.samples_per_second = metrics.samples / seconds;
    if (metrics.tokens_per_second) tokens_per_second_.add(*metrics.tokens_per_second /= seconds);
    for (const double busy : done.busy_seconds) metrics.utilization.push_back(std::min(1.0, busy / seconds));
    metrics.memory_bytes = done.memory_bytes;
    for (int device = 0; device < plan_.devices; ++device)
      result_.peak_memory_bytes[device] = std::max(result_.peak_memory_bytes[device], done.memory_bytes[device]);
    step_seconds_.add(seconds);
    samples_per_second_.add(metrics.samples_per_second);
  }

  void pause() {
    const auto announce = [&](RunState state, const std::string& line) {
      if (options_.note) options_.note(line);
      if (!folder_) return;
      folder_->log(line);
      folder_->set_state(state);
    };
    const double start = clock_seconds();
    saver_.wait();      // whoever sees the pause may copy the folder, or switch the machine off
    sampler_.finish();  // or plan again from its trace
    announce(RunState::paused, fmt::format("Paused after step {}. To continue: stagecraft continue {}", progress_.step,
                                           shell_word((folder_ ? folder_->name() : options_.out).string())));
    for (Agenda agenda{.pause = true}; agenda.pause && !result_.stopped; result_.stopped = agenda.stop) {
      std::this_thread::sleep_for(std::chrono::duration<double>(kPollSeconds));
      saver_.check();
      polled_at_ = 0;
      agenda = agree();
    }
    if (!result_.stopped) announce(RunState::running, "Continuing");
    saved_at_ = clock_seconds();
    paused_seconds_ = saved_at_ - start;
    started_ += saved_at_ - start;
  }

  bool has_test_data() const { return recipe_.evaluate && setup_.job.data->spec().test_samples > 0; }

  /// After an evaluation has failed. Other processes may be stuck in it, and cannot be asked for their tensors.
  void rescue(const StepMetrics& metrics) try {
    record(metrics);
    progress_.metrics = format_metrics(metrics);
    if (cluster_.size() > 1) return;
    saver_.wait();
    save_now();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report
  }

  void evaluate(StepMetrics& metrics) try {
    // A scheduler that has sent SIGTERM will not wait for a large test set.
    const auto should_stop = [&] { return result_.stopped = agree().stop; };
    const Evaluation score =
        stagecraft::evaluate(engine_, setup_.job, plan_.batch, skipped_, {.should_stop = should_stop});
    if (result_.stopped) return;
    metrics.test_loss = score.loss;
    metrics.test_accuracy = score.accuracy;
    metrics.test_top5_accuracy = score.top5_accuracy;
    metrics.test_perplexity = result_.test_perplexity = score.perplexity;
    if (recipe_.keeps_best()) progress_.best.add(progress_.step, score.loss);
    result_.test_samples = score.samples;
    result_.test_loss = score.loss;
    result_.test_accuracy = score.accuracy;
    result_.test_top5_accuracy = score.top5_accuracy;
  } catch (...) {
    rescue(metrics);
    throw;
  }

  void summarise() {
    result_.steps = progress_.step;
    result_.loss = progress_.loss;
    result_.step_seconds = step_seconds_.value();
    result_.samples_per_second = samples_per_second_.value();
    if (tokens_per_second_.value() > 0) result_.tokens_per_second = tokens_per_second_.value();
    result_.skipped_steps = progress_.loss_scale.skipped_steps;
    result_.skipped_images = skipped_.count();
    result_.peak_process_bytes.resize(cluster_.size());
    result_.peak_process_bytes[cluster_.rank()] = peak_host_bytes();
    cluster_.sum(result_.peak_process_bytes);
  }

  const Setup& setup_;
  const Plan& plan_;
  const Recipe& recipe_;
  const TrainOptions& options_;
  Cluster& cluster_;
  Progress progress_;
  Engine engine_;
  Loader loader_;
  std::int64_t total_steps_;
  TrainResult result_;
  std::shared_ptr<RunFolder> folder_;      ///< on the root
  std::optional<OpenFolder> seen_folder_;  ///< on the others
  SkippedImages skipped_;
  StateSaver saver_;
  TraceSampler sampler_;
  DataWait data_wait_;
  double waited_ = 0;                     ///< for the latest batch
  std::optional<double> paused_seconds_;  ///< since the last step
  std::optional<Batch> next_batch_;
  std::optional<Failure> unreadable_;  ///< why there is none
  std::optional<StepMetrics> ahead_;   ///< the next step, if it has been started
  RunningMedian step_seconds_, samples_per_second_, tokens_per_second_;
  std::int64_t saved_step_ = 0, recorded_step_ = 0;  ///< the last with a checkpoint, and with a line of metrics
  bool owes_checkpoint_ = false;                     ///< one was asked for, perhaps during an evaluation
  bool met_time_limit_ = false;
  // On the clock. The start is moved so that the time since then is the time spent training.
  double started_ = 0, saved_at_ = 0, polled_at_ = 0, measured_at_ = 0;
};

}  // namespace

TrainResult train(const Setup& setup, const PlanResult& planned, const TrainOptions& options) {
  return Trainer(setup, planned, options).run();
}

}  // namespace stagecraft
