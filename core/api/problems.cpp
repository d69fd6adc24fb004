#include "core/api/problems.h"

#include <QCoreApplication>

#include "core/api/requests.h"
#include "app/gui/common/text.h"
#include "core/base/error.h"
#include "core/schedule/placement.h"
#include "core/planner/micro_batches.h"

namespace stagecraft::gui {
namespace {

using Severity = Problem::Severity;
using Goal = Problem::Goal;
using Remedy = Problem::Remedy;

// Shares of the step: what is worth a line in the list, and what is worth an edit.
constexpr double kNoticeable = 0.04;
constexpr double kLeastGain = 0.005;

bool starves_batch_norm(const Snapshot& snapshot) {
  return snapshot.dag().batch_norm && snapshot.plan.batch / snapshot.plan.micro_batches < kBatchNormSamples;
}

class Diagnosis {
  Q_DECLARE_TR_FUNCTIONS(Diagnosis)

 public:
  explicit Diagnosis(const Snapshot& snapshot)
      : snapshot_(snapshot), plan_(snapshot.plan), simulation_(snapshot.simulation), placement_(place(plan_)) {}

  std::vector<Problem> run() {
    check_memory();
    check_results();
    check_devices();
    check_time();
    if (snapshot_.profile().machine.estimated) {
      problems_.push_back({Severity::note, tr("All times are estimated from a data sheet. Nothing was measured.")});
    }
    std::ranges::stable_sort(problems_, {}, [](const Problem& it) { return std::pair(it.severity, -it.seconds); });
    return std::move(problems_);
  }

 private:
  static Remedy micro_batches(int count) {
    return {tr("Use %n micro-batch(es)", nullptr, count), [count](PlanRequest& it) { it.micro_batches = count; }};
  }
  static Remedy schedule(const char* name) {
    return {tr("Use the schedule %1").arg(name), [name](PlanRequest& it) { set_schedule(it, name); }};
  }
  static Remedy plan_anew() { return {tr("Plan anew"), open_layout}; }
  static Remedy recompute(bool on) {
    return {on ? tr("Recompute in every stage") : tr("Stop recomputing"),
            [on](PlanRequest& it) { it.recompute = {on}; }};
  }
  static Remedy balance() { return {tr("Balance the stages"), open_cuts}; }

  void check_memory() {
    if (snapshot_.fits()) return;
    const std::vector<double>& peaks = simulation_.peak_memory_bytes;
    const int device = static_cast<int>(std::ranges::max_element(peaks) - peaks.begin());
    std::vector<int> stages;
    for (int stage = 0; stage < snapshot_.stage_count(); ++stage) {
      if (std::ranges::count(placement_.lanes[stage], device, &LaneId::device) > 0) stages.push_back(stage);
    }
    const Remedy recompute_here{tr("Recompute on device %1").arg(device), [stages](PlanRequest& it) {
                                  it.recompute.resize(*it.stages, it.recompute.front());
                                  for (const int stage : stages) it.recompute[stage] = true;
                                }};
    problems_.push_back(
        {Severity::error,
         tr("Device %1 needs %2 of memory, over the limit of %3.")
             .arg(QString::number(device), bytes_text(peaks[device]), bytes_text(snapshot_.memory_limit())),
         Subject::of_stage(stages.empty() ? -1 : stages.front()),
         Goal::less_memory,
         {schedule("1f1b"), micro_batches(2 * plan_.micro_batches), micro_batches(4 * plan_.micro_batches),
          recompute_here, recompute(true), balance(), plan_anew()}});
  }

  void check_results() {
    if (starves_batch_norm(snapshot_)) {
      Problem problem{
          Severity::warning,
          tr("BatchNorm takes its statistics from %n sample(s), the size of a micro-batch. Under %1, accuracy "
             "may suffer.",
             nullptr, plan_.batch / plan_.micro_batches)
              .arg(kBatchNormSamples),
          {},
          Goal::any};
      if (plan_.batch >= kBatchNormSamples) problem.remedies = {micro_batches(plan_.batch / kBatchNormSamples)};
      problems_.push_back(problem);
    }
    if (const std::string& node = snapshot_.dag().coupling; !node.empty() && plan_.micro_batches > 1) {
      problems_.push_back({Severity::warning,
                           tr("Samples meet in the node “%1”, but only within a micro-batch, so the loss is not that "
                              "of the whole batch.")
                               .arg(QString::fromStdString(node)),
                           {},
                           Goal::any,
                           {micro_batches(1)}});
    }
    if (const auto& unknown = snapshot_.dag().unknown_costs;
        snapshot_.profile().machine.estimated && !unknown.empty()) {
      QStringList names;
      for (const std::string& name : unknown) names << QString::fromStdString(name);
      problems_.push_back(
          {Severity::warning, tr("The estimate does not know the cost of %1, so the step may take longer.")
                                  .arg(names.join(QStringLiteral(", ")))});
    }
    for (const QString& warning : snapshot_.measurement->warnings) problems_.push_back({Severity::warning, warning});
  }

  void check_devices() {
    if (const int cores = snapshot_.profile().machine.cores; cores > 0 && plan_.devices > cores) {
      const Remedy fewer{tr("Use %n device(s)", nullptr, cores), [cores](PlanRequest& it) {
                           open_layout(it);
                           set_devices(it, cores);
                         }};
      problems_.push_back(
          {Severity::warning,
           tr("%1 devices share %n core(s), so they cannot all run at once.", nullptr, cores).arg(plan_.devices),
           {},
           Goal::any,
           {fewer}});
    }
    if (placement_.used_devices < plan_.devices) {
      problems_.push_back(
          {Severity::warning,
           tr("The plan uses only %1 of the %2 devices.").arg(placement_.used_devices).arg(plan_.devices),
           {},
           Goal::faster,
           {plan_anew()}});
    }
    const auto most = std::ranges::max_element(plan_.stages, {}, &StageSettings::replicas);
    if (most->replicas > plan_.micro_batches) {
      problems_.push_back({Severity::warning,
                           tr("Only %1 of %2 replicas get a micro-batch.").arg(plan_.micro_batches).arg(most->replicas),
                           Subject::of_stage(static_cast<int>(most - plan_.stages.begin())),
                           Goal::any,
                           {micro_batches(most->replicas)}});
    }
  }

  /// `text` takes the share of the step as its last argument.
  void add_limit(double seconds, const QString& text, const Subject& cause, std::vector<Remedy> remedies) {
    const double share = seconds / simulation_.step_seconds;
    if (!(share >= kNoticeable)) return;
    problems_.push_back(
        {Severity::limit, text.arg(percent_text(share)), cause, Goal::faster, std::move(remedies), seconds});
  }

  int busiest_boundary() const {
    const Costs costs = snapshot_.costs();
    std::pair busiest(0.0, -1);
    for (int boundary = 0; boundary + 1 < snapshot_.stage_count(); ++boundary) {
      const double bytes = summed_bytes(costs, crossing_tensors(snapshot_.dag(), cut_of(plan_.stage_of, boundary)));
      busiest = std::max(busiest, {bytes, boundary});
    }
    return busiest.second;
  }

  void check_time() {
    const Breakdown& parts = simulation_.breakdown;
    const std::vector<double>& loads = simulation_.stage_loads;
    const int slowest = static_cast<int>(std::ranges::max_element(loads) - loads.begin());
    const Remedy unpin{tr("Unpin and balance"), [](PlanRequest& it) {
                         it.pinned.clear();
                         open_cuts(it);
                       }};
    if (snapshot_.stage_count() > 1) {
      std::vector<Remedy> remedies{balance()};
      if (contains(snapshot_.pinned, true)) remedies.push_back(unpin);
      add_limit(parts.imbalance, tr("Stage %1 has the largest load. Uneven loads cost %2 of the step.").arg(slowest),
                Subject::of_stage(slowest), remedies);
    }
    add_limit(parts.bubble, tr("Stages wait for each other: the bubble takes %1 of the step."), {},
              {micro_batches(2 * plan_.micro_batches), micro_batches(4 * plan_.micro_batches), schedule("zb-h1"),
               schedule("interleaved"), schedule("zb-v")});
    if (const int boundary = busiest_boundary(); boundary >= 0) {
      add_limit(parts.transfers,
                tr("Most bytes cross between stages %1 and %2. Transfers hold up %3 of the step.")
                    .arg(boundary)
                    .arg(boundary + 1),
                Subject::of_boundary(boundary), {balance(), micro_batches(2 * plan_.micro_batches), plan_anew()});
    }
    add_limit(parts.reduction, tr("Reducing gradients holds up %1 of the step."), {},
              {{tr("Overlap the reductions"), [](PlanRequest& it) { it.overlap = true; }},
               {tr("Add a sync stream"), [](PlanRequest& it) { it.sync_streams = it.sync_streams.value_or(1) + 1; }},
               plan_anew()});
    add_limit(parts.update, tr("Updating the weights takes %1 of the step. A larger batch would need fewer updates."),
              {}, {});
    add_limit(parts.loading, tr("The devices wait for data during %1 of the step."), {}, {});

    const auto recomputing = std::ranges::find_if(plan_.stages, &StageSettings::recompute);
    if (recomputing == plan_.stages.end()) return;
    problems_.push_back({Severity::note,
                         tr("Recomputation saves memory by running forward passes twice."),
                         Subject::of_stage(static_cast<int>(recomputing - plan_.stages.begin())),
                         Goal::faster,
                         {recompute(false)}});
  }

  const Snapshot& snapshot_;
  const Plan& plan_;
  const Simulation& simulation_;
  Placement placement_;
  std::vector<Problem> problems_;
};

bool helps(const Snapshot& before, const Snapshot& after, Goal goal) {
  // That would train another loss.
  if (!before.dag().coupling.empty() && after.plan.micro_batches > before.plan.micro_batches) return false;
  if (goal == Goal::less_memory) return after.peak_memory() < before.peak_memory();
  if (goal == Goal::any) return true;
  return (after.fits() || !before.fits()) && (starves_batch_norm(before) || !starves_batch_norm(after)) &&
         after.throughput() > before.throughput() * (1 + kLeastGain);
}

}  // namespace

std::vector<Problem> find_problems(const Snapshot& snapshot) { return Diagnosis(snapshot).run(); }

std::optional<Problem::Fix> best_fix(const Snapshot& snapshot, const Problem& problem, const std::stop_token& stop) {
  const auto rank = [](const Snapshot& it) {
    return std::tuple(it.fits() ? 0 : it.peak_memory(), starves_batch_norm(it), -it.throughput());
  };
  std::optional<Problem::Fix> fix;
  std::optional<Snapshot> best;
  for (const Remedy& remedy : problem.remedies) {
    if (stop.stop_requested()) break;
    try {
      Settings request = request_of(snapshot);
      request.options.micro_batches = snapshot.plan.micro_batches;
      remedy.change(request.options);
      Snapshot after = plan_request(request, snapshot.measurement, stop);
      if (!helps(snapshot, after, problem.goal) || (best && rank(*best) <= rank(after))) continue;
      fix = {remedy.text, after.plan, after.simulation.step_seconds, after.peak_memory()};
      best = std::move(after);
    } catch (const InputError&) {
      continue;  // this plan does not allow it
    }
  }
  return fix;
}

}  // namespace stagecraft::gui
