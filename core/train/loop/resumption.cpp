#include "core/train/loop/resumption.h"

#include "core/base/words.h"
#include "core/plan/profile_file.h"
#include "core/planner/correction.h"
#include "core/settings/choices.h"
#include "core/settings/table.h"
#include "core/simulate/chrome_trace.h"
#include "core/train/fit/start_weights.h"

namespace stagecraft {

namespace fs = std::filesystem;

fs::path newest_whole_checkpoint(const fs::path& folder, const std::function<void(const std::string&)>& warn) {
  const auto files = list_checkpoints(folder);
  for (const auto& [step, path] : files) {
    try {
      if (read_checkpoint(path).progress.step == step) return path;
      warn(fmt::format("{}: is passed over, since it is not of the step that its name says.", path.string()));
    } catch (const DamagedCheckpoint& error) {
      warn(fmt::format("The checkpoint of step {} is passed over: {}", step, error.what()));
    }
  }
  if (files.empty()) return {};
  reject(
      "{}: every checkpoint is damaged. Restore one from a copy, or repeat the run with `stagecraft train {} --out "
      "NEW`.",
      folder.string(), shell_word((folder / kPlanFile).string()));
}

Resumption::Resumption(fs::path folder, Cluster& cluster, const std::function<void(const std::string&)>& warn)
    : folder_(std::move(folder)), processes_(cluster.size()) {
  if (cluster.is_root()) {
    if (const auto cause = why_not_resumable(folder_)) refuse("not-resumable", "@resume {}", *cause);
    lock_ = std::make_shared<RunLock>(folder_);
    clear_requests(folder_);
    file_ = newest_whole_checkpoint(folder_, warn);
  }
  file_ = cluster.gather(file_.string()).front();
  saved_ = read_plan(folder_ / kPlanFile);
  if (!file_.empty()) checkpoint_ = read_checkpoint_unchecked(file_);
}

PlanRequest Resumption::overridden_plan(const PlanRequest& given) const {
  const PlanRequest& saved = saved_.options;
  const bool same_devices = given.devices ? given.devices == saved.devices : saved.devices >= processes_;
  return override_options(same_devices ? saved : completed_plan({.backend = saved.backend}), given);
}

PlanRequest Resumption::completed_plan(PlanRequest other) const {
  if (!other.micro_batches) other.micro_batches = saved_.options.micro_batches;
  Settings completed{.options = std::move(other)};
  for (const Setting& setting : all_settings()) {
    if (setting.group == Group::run && setting.is_default(completed))
      setting.field.set(completed, setting.field.get(saved_));
  }
  return completed.options;
}

void Resumption::reject_change(const Diagnostic& change) const {
  refuse("resumed-change", "@resume {}: {}. Keep it as it was, or start a new run with @weights {}.", folder_.string(),
         change, shell_word(file_.string()));
}

void Resumption::check_request(const Settings& request) const {
  const Progress& progress = checkpoint_->progress;
  const auto keep = [&](const char* option, const auto& was, const auto& is) {
    if (was != is)
      reject_change(diagnose("not-the-runs", "{} is {}, but the run's is {}", mention_of(option), is, was));
  };
  keep("batch", progress.batch, request.recipe.batch.value_or(kDefaultBatch));
  keep("seed", progress.seed, request.recipe.seed);
  keep("optimizer", word_of(progress.optimizer), word_of(request.recipe.optimizer));
  keep("lora", saved_.recipe.lora.value_or(0), request.recipe.lora.value_or(0));
  // Such files leave out what is frozen, which must then be as the run found it.
  const Recipe& was = saved_.recipe;
  if ((was.trains_a_part() || request.recipe.trains_a_part()) &&
      (was.train_only != request.recipe.train_only || was.freeze != request.recipe.freeze))
    reject_change(
        diagnose("other-part", "@train-only or @freeze is not the run's, and its files hold only what it trains"));
  const std::string &given = request.recipe.weights, &own = saved_.recipe.weights;
  if (std::error_code error; given != own && !fs::equivalent(given, own, error))
    refuse("resumed-weights", "@weights: a resumed run takes its weights from its checkpoint. Leave the option out.");
}

void Resumption::check_job(const Job& job) const {
  const std::int64_t was = checkpoint_->progress.train_samples, is = job.data->spec().train_samples;
  if (was != is)
    reject_change(diagnose("other-data-size", "the data has {} training samples, but the run's had {}", is, was));
  if (!job.model->left_out.empty())
    reject_change(diagnose("other-tensor-size", "the model's '{}' has another size than in the run",
                           job.model->left_out.front()));
  // Later checkpoints would lack them, and replace those that have them.
  if (const auto unused = unused_weights(job.model->graph, checkpoint_->tensors); !unused.empty())
    reject_change(diagnose("other-model", "the model lacks the run's '{}', so it is another model", unused.front()));
}

bool Resumption::changes_plan(const Settings& request) const {
  const auto layout = [](const Settings& it) {
    Settings plain{.options = it.options, .recipe = {.precision = it.recipe.working_precision()}};
    plain.options.checkpoint_every.reset();
    plain.options.loader_threads.reset();
    return format_plan(plain, kPlanFile);
  };
  return layout(request) != layout(saved_);
}

// Some schedules adapt to the measured costs, and the order of passes decides the rounding. Another plan for the same
// micro-batches gets the costs that `replan` chose it by, so that the run predicts what was promised.
void Resumption::reuse_profile(Setup& setup) const {
  const auto work = [](const Settings& it) {
    return std::tuple(it.options.micro_batches, it.options.kernels.value_or(true), it.recipe.working_precision());
  };
  if (work(setup.request) != work(saved_)) return;
  try {
    Profile saved = read_profile(folder_ / kProfileFile);
    const auto identity = [](const Profile& it) {
      return std::tuple(it.machine.backend, it.machine.device, it.machine.device_cores, it.dag.nodes.size(),
                        it.dag.tensors.size());
    };
    if (identity(saved) != identity(setup.profile)) return;
    if (changes_plan(setup.request)) {
      saved = corrected_profile(saved, make_plan(saved, saved_.options, saved_.recipe).plan, saved_.recipe,
                                read_chrome_trace(folder_ / kTraceFile));
    }
    saved.model = setup.profile.model;
    saved.dag = setup.profile.dag;
    setup.profile = std::move(saved);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the new profile will do
  }
}

Setup Resumption::set_up(Settings request, bool accepts_changed_data,
                         const std::function<Setup(const Settings&)>& open) const {
  request.run = saved_.run;
  if (request.run) request.run->takes_other_data = accepts_changed_data;
  if (!checkpoint_) return open(request);
  check_request(request);
  request.recipe.weights = file_;
  Setup setup = open(request);
  setup.request.recipe.weights = saved_.recipe.weights;  // the plan still repeats the run from its start
  check_job(setup.job);
  const auto trained = [](const Recipe& it) { return std::tie(it.freeze, it.train_only, it.lora_targets); };
  if (trained(setup.request.recipe) == trained(saved_.recipe)) reuse_profile(setup);
  return setup;
}

}  // namespace stagecraft
