#include "core/api/problems.h"

#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/units.h"
#include "core/estimate/trust.h"
#include "core/plan/framework.h"
#include "core/planner/edits.h"
#include "core/planner/micro_batches.h"
#include "core/schedule/placement.h"
#include "core/settings/choices.h"

namespace stagecraft {
namespace {

using Severity = Problem::Severity;
using Goal = Problem::Goal;
using Remedy = Problem::Remedy;

// Shares of the step: what is worth a line in the list, and what is worth an edit.
constexpr double kNoticeable = 0.04;
constexpr double kLeastGain = 0.005;

bool starves_batch_norm(const Dag& dag, const Plan& plan) {
  return dag.batch_norm && plan.batch / plan.micro_batches < kBatchNormSamples;
}

bool starves_batch_norm(const Snapshot& snapshot) { return starves_batch_norm(snapshot.dag(), snapshot.plan); }

Remedy use_micro_batches(int count) {
  return {diagnose("use-micro-batches", "Use {} micro-batch(es)", count),
          [count](PlanRequest& it) { it.micro_batches = count; }};
}

Remedy use_schedule(const char* name) {
  return {diagnose("use-schedule", "Use the schedule {}", name), [name](PlanRequest& it) { set_schedule(it, name); }};
}

Remedy plan_anew() { return {diagnose("plan-anew", "Auto-plan"), open_layout, /*searches=*/true}; }

Remedy balance_stages() { return {diagnose("balance", "Balance the stages"), open_cuts, /*searches=*/true}; }

Remedy set_recompute(bool on) {
  return {on ? diagnose("recompute-all", "Recompute in every stage") : diagnose("recompute-none", "Stop recomputing"),
          [on](PlanRequest& it) {
            it.recompute = {on};
            it.recomputed_blocks.clear();
          }};
}

class Diagnosis {
 public:
  Diagnosis(const Profile& profile, const Plan& plan, const Simulation& simulation, bool has_pins)
      : profile_(profile), plan_(plan), simulation_(simulation), has_pins_(has_pins), placement_(place(plan)) {}

  std::vector<Problem> run() {
    check_memory();
    check_results();
    check_devices();
    check_balance();
    check_overheads();
    if (const auto trust = trust_in(profile_, plan_)) problems_.push_back({Severity::note, trust->text()});
    if (const Diagnostic part = beyond_framework(profile_.dag, plan_); !part.empty())
      warn(diagnose("beyond-framework", "@framework {} cannot run {}.", word_of(plan_.framework), part), {plan_anew()});
    return std::move(problems_);
  }

 private:
  void warn(const Diagnostic& text, std::vector<Remedy> remedies = {}, const Subject& cause = {},
            Goal goal = Goal::any) {
    problems_.push_back({Severity::warning, text, cause, goal, std::move(remedies)});
  }

  void check_memory() {
    const std::vector<double>& peaks = simulation_.peak_memory_bytes;
    const int device = static_cast<int>(std::ranges::max_element(peaks) - peaks.begin());
    const double limit = memory_limit(profile_.machine, plan_);
    if (peaks[device] <= limit) return;
    std::vector<int> stages;
    for (int stage = 0; stage < count_of(plan_.stages); ++stage) {
      if (std::ranges::count(placement_.lanes[stage], device, &LaneId::device) > 0) stages.push_back(stage);
    }
    const Remedy recompute_here{diagnose("recompute-here", "Recompute on device {}", device),
                                [stages](PlanRequest& it) {
                                  it.recompute.resize(*it.stages, it.recompute.front());
                                  it.recomputed_blocks.clear();
                                  for (const int stage : stages) it.recompute[stage] = true;
                                }};
    problems_.push_back(
        {Severity::error,
         diagnose("over-memory", "Device {} is predicted to need {} of memory, over the limit of {}.", device,
                  format_bytes(peaks[device]), format_bytes(limit)),
         Subject::of_stage(stages.empty() ? -1 : stages.front()),
         Goal::less_memory,
         {use_schedule("1f1b"),
          use_micro_batches(2 * plan_.micro_batches),
          use_micro_batches(4 * plan_.micro_batches),
          recompute_here,
          set_recompute(true),
          balance_stages(),
          {diagnose("shard-optimizer", "Shard the optimizer"), [](PlanRequest& it) { it.shard_optimizer = true; }},
          {diagnose("shard-weights", "Shard the weights"), [](PlanRequest& it) { it.shard_weights = true; }},
          plan_anew()}});
  }

  void check_results() {
    const Dag& dag = profile_.dag;
    if (starves_batch_norm(dag, plan_)) {
      warn(diagnose("small-batch-norm",
                    "BatchNorm takes its statistics from {} sample(s), the size of a micro-batch. Under {}, accuracy "
                    "may suffer.",
                    plan_.batch / plan_.micro_batches, kBatchNormSamples),
           plan_.batch >= kBatchNormSamples ? std::vector{use_micro_batches(plan_.batch / kBatchNormSamples)}
                                            : std::vector<Remedy>());
    }
    if (!dag.coupling.empty() && plan_.micro_batches > 1) {
      warn(diagnose("split-coupling",
                    "Samples meet in the node '{}', but only within a micro-batch of {} sample(s), so the loss is not "
                    "that of the whole batch. @micro-batches 1 gives that.",
                    dag.coupling, divide_up(plan_.batch, plan_.micro_batches)),
           {use_micro_batches(1)});
    }
    if (profile_.machine.estimated && !dag.unknown_costs.empty()) {
      warn(diagnose("unknown-costs",
                    "The estimate does not know the cost of {}, and counts one operation for each element of a result. "
                    "The step may take longer; a profile measures it.",
                    fmt::join(dag.unknown_costs, ", ")));
    }
  }

  void check_devices() {
    if (const int cores = profile_.machine.cores; cores > 0 && plan_.devices > cores) {
      const Remedy fewer{diagnose("use-devices", "Use {} device(s)", cores), [cores](PlanRequest& it) {
                           open_layout(it);
                           set_devices(it, cores);
                         }};
      warn(diagnose("shared-cores", "{} devices share {} core(s), so they cannot all run at once.", plan_.devices,
                    cores),
           {fewer});
    }
    if (placement_.used_devices < plan_.devices)
      warn(diagnose("idle-devices", "The plan uses {} of the {} devices.", placement_.used_devices, plan_.devices),
           {plan_anew()}, {}, Goal::faster);
    const auto most = std::ranges::max_element(plan_.stages, {}, &StageSettings::replicas);
    if (most->replicas > plan_.micro_batches) {
      warn(diagnose("idle-replicas", "Only {} of {} replicas get a micro-batch.", plan_.micro_batches, most->replicas),
           {use_micro_batches(most->replicas)}, Subject::of_stage(static_cast<int>(most - plan_.stages.begin())));
    }
  }

  bool is_noticeable(double seconds) const { return seconds / simulation_.step_seconds >= kNoticeable; }
  std::string share_of(double seconds) const {
    return fmt::format("{:.0f}%", 100 * seconds / simulation_.step_seconds);
  }

  void add_limit(double seconds, const Diagnostic& text, const Subject& cause = {}, std::vector<Remedy> remedies = {}) {
    if (is_noticeable(seconds))
      problems_.push_back({Severity::limit, text, cause, Goal::faster, std::move(remedies), seconds});
  }

  int busiest_boundary() const {
    const Costs costs = costs_at(profile_, divide_up(plan_.batch, plan_.micro_batches));
    std::pair busiest(0.0, -1);
    for (int boundary = 0; boundary + 1 < count_of(plan_.stages); ++boundary) {
      const double bytes = summed_bytes(costs, crossing_tensors(profile_.dag, cut_of(plan_.stage_of, boundary)));
      busiest = std::max(busiest, {bytes, boundary});
    }
    return busiest.second;
  }

  void check_balance() {
    const Breakdown& parts = simulation_.breakdown;
    const std::vector<double>& loads = simulation_.stage_loads;
    const int slowest = static_cast<int>(std::ranges::max_element(loads) - loads.begin());
    if (plan_.stages.size() > 1) {
      std::vector<Remedy> remedies{balance_stages()};
      if (has_pins_) {
        remedies.push_back({diagnose("unpin", "Unpin and balance"), [](PlanRequest& it) {
                              it.pinned.clear();
                              open_cuts(it);
                            }});
      }
      add_limit(parts.imbalance,
                diagnose("imbalance", "Stage {} has the largest load. Uneven loads cost {} of the step.", slowest,
                         share_of(parts.imbalance)),
                Subject::of_stage(slowest), remedies);
    }
    add_limit(
        parts.bubble,
        diagnose("bubble", "The busiest device waits for other stages during {} of the step.", share_of(parts.bubble)),
        {},
        {use_micro_batches(2 * plan_.micro_batches), use_micro_batches(4 * plan_.micro_batches), use_schedule("zb-h1"),
         use_schedule("interleaved"), use_schedule("zb-v")});
    if (const int boundary = is_noticeable(parts.transfers) ? busiest_boundary() : -1; boundary >= 0) {
      add_limit(parts.transfers,
                diagnose("transfers", "Most bytes cross between stages {} and {}. Transfers hold up {} of the step.",
                         boundary, boundary + 1, share_of(parts.transfers)),
                Subject::of_boundary(boundary),
                {balance_stages(), use_micro_batches(2 * plan_.micro_batches), plan_anew()});
    }
  }

  void check_overheads() {
    const Breakdown& parts = simulation_.breakdown;
    add_limit(parts.reduction,
              diagnose("all-reduce", "The all-reduce of gradients holds up {} of the step.", share_of(parts.reduction)),
              {},
              {{diagnose("overlap", "Overlap the all-reduce"), [](PlanRequest& it) { it.overlap = true; }},
               {diagnose("add-sync-stream", "Add a sync stream"),
                [](PlanRequest& it) { it.sync_streams = it.sync_streams.value_or(1) + 1; }},
               plan_anew()});
    add_limit(
        parts.collectives,
        diagnose("collectives", "The collectives of tensor parallelism and sharded weights hold up {} of the step.",
                 share_of(parts.collectives)),
        {}, {plan_anew()});
    add_limit(parts.update,
              diagnose("update", "Updating the weights takes {} of the step. A larger batch would need fewer updates.",
                       share_of(parts.update)));
    add_limit(parts.loading,
              diagnose("loading", "The devices wait for data during {} of the step.", share_of(parts.loading)));

    const auto recomputing = std::ranges::find_if(plan_.stages, &StageSettings::recompute);
    if (recomputing == plan_.stages.end()) return;
    problems_.push_back({Severity::note,
                         diagnose("recomputation", "Recomputation saves memory by running forward passes twice."),
                         Subject::of_stage(static_cast<int>(recomputing - plan_.stages.begin())),
                         Goal::faster,
                         {set_recompute(false)}});
  }

  const Profile& profile_;
  const Plan& plan_;
  const Simulation& simulation_;
  bool has_pins_;
  Placement placement_;
  std::vector<Problem> problems_;
};

void sort_problems(std::vector<Problem>& problems) {
  std::ranges::stable_sort(problems, {}, [](const Problem& it) { return std::pair(it.severity, -it.seconds); });
}

bool helps(const Snapshot& before, const Snapshot& after, Goal goal) {
  // That would train another loss.
  if (!before.dag().coupling.empty() && after.plan.micro_batches > before.plan.micro_batches) return false;
  if (goal == Goal::less_memory) return after.peak_memory() < before.peak_memory();
  if (goal == Goal::any) return true;
  return (after.fits() || !before.fits()) && (starves_batch_norm(before) || !starves_batch_norm(after)) &&
         after.throughput() > before.throughput() * (1 + kLeastGain);
}

}  // namespace

std::vector<Problem> find_problems(const Profile& profile, const Plan& plan, const Simulation& simulation,
                                   bool has_pins) {
  std::vector<Problem> problems = Diagnosis(profile, plan, simulation, has_pins).run();
  sort_problems(problems);
  return problems;
}

std::vector<Problem> find_problems(const Snapshot& snapshot) {
  std::vector<Problem> problems =
      Diagnosis(snapshot.profile(), snapshot.plan, snapshot.simulation, contains(snapshot.pinned, true)).run();
  for (const Diagnostic& warning : snapshot.measurement->warnings) problems.push_back({Severity::warning, warning});
  sort_problems(problems);
  return problems;
}

std::vector<Diagnostic> plan_warnings(const Profile& profile, const Plan& plan, const Simulation& simulation) {
  std::vector<Diagnostic> warnings;
  for (const Problem& problem : find_problems(profile, plan, simulation)) {
    if (problem.severity <= Severity::warning) warnings.push_back(problem.text);
  }
  return warnings;
}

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

}  // namespace stagecraft
