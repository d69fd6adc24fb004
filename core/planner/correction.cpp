#include "core/planner/correction.h"

#include <algorithm>
#include <array>
#include <map>

#include <set>
#include "core/base/indices.h"
#include "core/planner/edits.h"

namespace stagecraft {
namespace {

// The first steps build kernels and touch new memory.
constexpr int kWarmUpSteps = 2;
constexpr int kLatestSteps = 5;
// In the order of Action.
constexpr std::array kPasses{&PassSeconds::forward, &PassSeconds::backward, &PassSeconds::input_grad,
                             &PassSeconds::weight_grad};

std::vector<std::vector<Span>> telling_steps(const Trace& trace) {
  std::map<std::int64_t, std::vector<Span>> by_step;
  for (const Span& span : trace.spans) by_step[span.step].push_back(span);
  std::vector<std::vector<Span>> steps;
  for (auto& [number, spans] : by_step) steps.push_back(std::move(spans));
  const int skipped = std::max(std::min(kWarmUpSteps, count_of(steps) - 1), count_of(steps) - kLatestSteps);
  if (skipped > 0) steps.erase(steps.begin(), steps.begin() + skipped);
  return steps;
}

double ratio(double measured, double predicted) { return measured > 0 && predicted > 0 ? measured / predicted : 1; }

NodeCost factors(const PassSeconds& measured, const PassSeconds& predicted, bool recompute) {
  // A recomputed forward pass is part of the backward pass, and already has its own factor.
  const auto without_repeat = [recompute](double seconds, const PassSeconds& of) {
    return recompute ? seconds - of.forward : seconds;
  };
  const double forward = ratio(measured.forward, predicted.forward);
  if (predicted.backward > 0) {
    const double both =
        ratio(without_repeat(measured.all_backward(), measured), without_repeat(predicted.all_backward(), predicted));
    return {forward, both, both};
  }
  return {forward,
          ratio(without_repeat(measured.input_grad, measured), without_repeat(predicted.input_grad, predicted)),
          ratio(measured.weight_grad, predicted.weight_grad)};
}

}  // namespace

std::vector<PassSeconds> pass_seconds(const Trace& trace, int stages, int micro_batches) {
  std::vector<std::vector<PassSeconds>> steps;
  for (const std::vector<Span>& spans : telling_steps(trace)) {
    std::vector<PassSeconds>& sums = steps.emplace_back(stages);
    std::vector<std::set<std::pair<int, int>>> seen(stages);  // lanes and micro-batches
    std::map<int, Action> running;                            // by lane
    for (const Span& span : spans) {
      if (span.layer_stream > 0 || span.stage < 0 || span.stage >= stages) continue;
      if (is_pass(span.action)) running[span.lane] = span.action;
      if (!running.contains(span.lane) || (!is_pass(span.action) && span.action != Action::collective)) continue;
      sums[span.stage].*kPasses[static_cast<int>(running[span.lane])] += span.end - span.start;
      if (span.micro_batch < micro_batches) seen[span.stage].emplace(span.lane, span.micro_batch);
    }
    for (int stage = 0; stage < stages; ++stage) {
      for (const auto pass : kPasses)
        sums[stage].*pass *= seen[stage].empty() ? 1 : static_cast<double>(micro_batches) / count_of(seen[stage]);
    }
  }
  std::vector<PassSeconds> medians(stages);
  for (int stage = 0; stage < stages && !steps.empty(); ++stage) {
    for (const auto pass : kPasses) {
      std::vector<double> seconds;
      for (const auto& step : steps) seconds.push_back(step[stage].*pass);
      medians[stage].*pass = median(seconds);
    }
  }
  return medians;
}

Trace typical_step(const Trace& trace) {
  auto steps = telling_steps(trace);
  if (steps.empty()) return trace;
  for (std::vector<Span>& spans : steps) {
    const double start = std::ranges::min(spans, {}, &Span::start).start;
    for (Span& span : spans) {
      span.start -= start;
      span.end -= start;
    }
  }
  std::ranges::sort(steps, {}, [](const auto& spans) { return std::ranges::max(spans, {}, &Span::end).end; });
  return {trace.lanes, steps[(steps.size() - 1) / 2], trace.simulated};
}

Profile corrected_profile(Profile profile, const Plan& plan, const Recipe& recipe, const Trace& measured) {
  const auto predicted_passes =
      pass_seconds(simulate(profile, plan, recipe).trace, count_of(plan.stages), plan.micro_batches);
  const auto measured_passes = pass_seconds(measured, count_of(plan.stages), plan.micro_batches);
  for (int node = 0; node < count_of(plan.stage_of); ++node) {
    const int stage = plan.stage_of[node];
    const NodeCost by = factors(measured_passes[stage], predicted_passes[stage], plan.stages[stage].recompute);
    for (Costs& costs : profile.costs) {
      costs.nodes[node].forward *= by.forward;
      costs.nodes[node].input_grad *= by.input_grad;
      costs.nodes[node].weight_grad *= by.weight_grad;
    }
  }
  return profile;
}

Replanning replan(const Settings& file, const Profile& profile, const Trace& measured, const std::stop_token& stop) {
  const Plan current = make_plan(profile, file.options, file.recipe).plan;
  Profile corrected = corrected_profile(profile, current, file.recipe, measured);
  PlanRequest same_maths = file.options;
  open_layout(same_maths);
  same_maths.micro_batches = current.micro_batches;
  same_maths.pinned.clear();
  same_maths.sync_streams.reset();
  PlanRequest other_cuts = file.options;
  other_cuts.stages = count_of(current.stages);
  open_cuts(other_cuts);

  PlanResult best = make_plan(corrected, file.options, file.recipe);
  const double current_seconds = best.simulation.step_seconds;
  for (const PlanRequest& options : {other_cuts, same_maths}) {
    PlanResult result = make_plan(corrected, options, file.recipe, stop);
    if (result.simulation.step_seconds < best.simulation.step_seconds) best = std::move(result);
  }
  Settings best_file = settled(file, best.plan, corrected.dag);
  return {std::move(corrected), current_seconds, std::move(best), std::move(best_file)};
}

}  // namespace stagecraft
