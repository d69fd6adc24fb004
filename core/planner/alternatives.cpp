#include "core/planner/alternatives.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/base/indices.h"
#include "core/plan/validity.h"
#include "core/schedule/placement.h"
#include "core/simulate/cost_model.h"

namespace stagecraft {
namespace {

using Kind = Alternative::Kind;
using Reason = Alternative::Reason;

constexpr int kRunnersUp = 5;

Reason why_more_work(const Plan& other, const Plan& choice, const Machine& machine) {
  if (place(other).used_devices < place(choice).used_devices) return Reason::fewer_devices;
  if (recomputing_stages(other) > 0 && recomputing_stages(choice) == 0) return Reason::recomputation;
  // Slow devices have more of it.
  if (!all_equal(speeds_of(machine, other)) && other.micro_batches <= choice.micro_batches) return Reason::imbalance;
  return Reason::slower_passes;
}

Alternative judged(Kind kind, const Outcome& other, const Outcome& choice, const Machine& machine) {
  Alternative it{kind, other.plan, other.step_seconds, other.peak_memory_bytes,
                 other.fits ? Reason::none : Reason::memory};
  if (!other.fits || other.step_seconds <= choice.step_seconds * (1 + kTieMargin)) return it;
  const Reason more_work = why_more_work(other.plan, choice.plan, machine);
  const std::array<std::pair<Reason, double Breakdown::*>, 8> parts{{{more_work, &Breakdown::work},
                                                                     {Reason::imbalance, &Breakdown::imbalance},
                                                                     {Reason::bubble, &Breakdown::bubble},
                                                                     {Reason::transfers, &Breakdown::transfers},
                                                                     {Reason::reduction, &Breakdown::reduction},
                                                                     {Reason::update, &Breakdown::update},
                                                                     {Reason::loading, &Breakdown::loading},
                                                                     {Reason::collectives, &Breakdown::collectives}}};
  for (const auto& [reason, part] : parts) {
    const double seconds = other.breakdown.*part - choice.breakdown.*part;
    if (seconds <= it.reason_seconds) continue;
    it.reason = reason;
    it.reason_seconds = seconds;
  }
  // It may gain back some of that elsewhere.
  it.reason_seconds = std::min(it.reason_seconds, other.step_seconds - choice.step_seconds);
  return it;
}

bool same_layout(const Plan& a, const Plan& b) {
  return a.schedule == b.schedule && a.tensor_parallel == b.tensor_parallel && a.sharding == b.sharding &&
         std::ranges::equal(a.stages, b.stages, {}, &StageSettings::replicas, &StageSettings::replicas);
}

/// Each layout and schedule once, and only then the same with other settings. One that does not fit is of interest
/// if it would have won.
std::vector<Outcome> runners_up(const Outcome& choice, std::vector<Outcome> tried) {
  std::ranges::stable_sort(tried, {}, &Outcome::step_seconds);
  std::vector<Outcome> kept{choice};
  for (const bool varied : {true, false}) {
    for (const Outcome& it : tried) {
      const auto repeats = [&](const Outcome& other) {
        if (!it.fits) return !other.fits;
        return other.fits && same_layout(it.plan, other.plan) &&
               (varied || it.plan.micro_batches == other.plan.micro_batches);
      };
      const bool matters = it.fits || it.step_seconds < choice.step_seconds;
      if (matters && count_of(kept) <= kRunnersUp && std::ranges::none_of(kept, repeats)) kept.push_back(it);
    }
  }
  kept.erase(kept.begin());
  std::ranges::stable_sort(kept, {}, &Outcome::step_seconds);
  return kept;
}

/// What a user would set up by hand: the choice's batch, hardware and way of reducing, and none of its other settings.
class Baselines {
 public:
  Baselines(const Profile& profile, const Brief& options, const Plan& choice, Cutter& cutter)
      : profile_(profile),
        options_{{.devices = choice.devices,
                  .micro_batches = profile.costs.front().samples == 0 ? choice.micro_batches : options.micro_batches,
                  .sync_streams = choice.sync_streams,
                  .overlap = choice.overlap,
                  .bandwidth = choice.bandwidth,
                  .memory = choice.memory,
                  .speeds = choice.speeds},
                 choice.batch,
                 choice.precision},
        variations_(profile, options_, cutter.recipe()),
        choice_(choice),
        cutter_(cutter) {}

  /// Nothing if it would change the result.
  std::optional<Outcome> of(Kind kind) {
    const int devices = choice_.devices;
    if (kind == Kind::one_device) {
      Plan alone = layout_of(options_, profile_, devices, 1, 1, 1);
      alone.sync_streams = 1;
      alone.device_order = choice_.device_order;
      return best_count(alone, kind);
    }
    if (kind == Kind::data_parallel) {
      const int most = micro_batch_candidates(options_, profile_.fixed_samples).back();
      return best_count(layout_of(options_, profile_, devices, 1, std::min(devices, most), 1), kind);
    }
    if (choice_.stages.size() > 1) return simulated(choice_, kind);
    return best_count(layout_of(options_, profile_, devices, std::min(devices, count_of(profile_.dag.nodes)), 1, 1),
                      kind);
  }

 private:
  std::optional<Outcome> simulated(const Plan& layout, Kind kind) {
    Plan plan = evenly_cut(profile_.dag, layout, kind);
    if (divided_buffer(plan, profile_.dag) != nullptr) return std::nullopt;
    return outcome_of(cutter_.simulated(std::move(plan)), cutter_);
  }

  std::optional<Outcome> best_count(const Plan& layout, Kind kind) {
    const auto plans = variations_.with_counts(layout);
    auto next = std::ranges::min_element(plans, {}, [&](const Plan& it) { return variations_.rough_seconds(it); });
    std::optional<Outcome> outcome = simulated(*next, kind);
    while (outcome && !outcome->fits && ++next != plans.end()) outcome = simulated(*next, kind);
    return outcome;
  }

  const Profile& profile_;
  Brief options_;
  Variations variations_;
  const Plan& choice_;
  Cutter& cutter_;
};

}  // namespace

Outcome outcome_of(const PlanResult& result, const Cutter& cutter) {
  const Simulation& simulation = result.simulation;
  return {result.plan, simulation.step_seconds, peak_memory(simulation), simulation.breakdown, cutter.fits(result)};
}

Plan evenly_cut(const Dag& dag, Plan layout, Kind kind) {
  const int nodes = count_of(dag.nodes), stages = count_of(layout.stages);
  std::vector<double> weights(nodes);
  for (const DagState& state : dag.state) {
    if (!state.parameter || state.readers.empty()) continue;
    double& weight = weights[state.readers.front()];
    weight = kind == Kind::equal_parameters ? weight + static_cast<double>(state.bytes) : 1;
  }
  if (std::ranges::max(weights) == 0) weights.assign(nodes, 1);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  layout.stage_of.assign(nodes, 0);
  double before = weights[0];
  for (int node = 1, stage = 0; node < nodes; before += weights[node++]) {
    const bool full = weights[node] > 0 && before + weights[node] / 2 > total * (stage + 1) / stages;
    if (stage + 1 < stages && (full || nodes - node < stages - stage)) ++stage;
    layout.stage_of[node] = stage;
  }
  return layout;
}

std::vector<Alternative> alternatives_among(const Outcome& choice, std::vector<Outcome> tried,
                                            const std::map<Kind, Outcome>& recipes, const Machine& machine) {
  std::vector<Alternative> alternatives;
  for (const Outcome& it : runners_up(choice, std::move(tried)))
    alternatives.push_back(judged(Kind::runner_up, it, choice, machine));
  for (const auto& [kind, outcome] : recipes) alternatives.push_back(judged(kind, outcome, choice, machine));
  return alternatives;
}

std::vector<Alternative> alternatives_to(const Outcome& choice, std::vector<Outcome> tried, const Profile& profile,
                                         const Brief& options, Cutter& cutter) {
  std::vector<Alternative> alternatives = alternatives_among(choice, std::move(tried), {}, profile.machine);
  if (choice.plan.devices == 1) return alternatives;
  Baselines baselines(profile, options, choice.plan, cutter);
  for (const Kind kind : {Kind::one_device, Kind::data_parallel, Kind::equal_layers, Kind::equal_parameters}) {
    if (const auto outcome = baselines.of(kind))
      alternatives.push_back(judged(kind, *outcome, choice, profile.machine));
  }
  return alternatives;
}

}  // namespace stagecraft
