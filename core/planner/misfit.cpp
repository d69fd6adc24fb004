#include "core/planner/misfit.h"

#include <fmt/ranges.h>

#include <cmath>

#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/plan/validity.h"
#include "core/planner/cutter.h"
#include "core/schedule/buckets.h"
#include "core/schedule/placement.h"
#include "core/simulate/memory.h"
#include "core/simulate/split_costs.h"

namespace stagecraft {
namespace {

std::string label_of(const DagNode& node) {
  return node.module.empty() ? fmt::format("'{}'", node.name) : fmt::format("'{}' ({})", node.name, node.module);
}

/// Changes that the options or a rule for the micro-batches kept the planner from, and that are simulated to fit.
std::vector<Diagnostic> remedies(const Profile& profile, const PlanRequest& options, const Recipe& recipe,
                                 const Plan& plan) {
  const auto fits = [&](const Plan& it) {
    return peak_memory(predict(profile, it, recipe)) <= memory_limit(profile.machine, it);
  };
  std::vector<Diagnostic> found;
  Plan recomputing = plan;
  for (StageSettings& stage : recomputing.stages) stage = {stage.replicas, stage.layer_streams, true};
  if (recomputing != plan && fits(recomputing)) found.push_back(diagnose("fits-with", "@recompute=on"));
  for (const Sharding sharding : {Sharding::optimizer, Sharding::weights}) {
    Plan sharded = plan;
    sharded.sharding = sharding;
    if (sharding <= plan.sharding ||
        !std::ranges::all_of(plan.stages, [&](const auto& it) { return it.replicas == most_replicas(plan); }) ||
        recipe.optimizer == Optimizer::muon || plan.schedule == kCsvSchedule || !fits(sharded))
      continue;
    found.push_back(sharding == Sharding::weights ? diagnose("fits-with", "@shard-weights=on")
                                                  : diagnose("fits-with", "@shard-optimizer=on"));
    break;
  }
  Plan alternating = plan;
  alternating.schedule = "1f1b";
  if (plan.schedule == "gpipe" && fits(alternating)) found.push_back(diagnose("fits-with", "@schedule=1f1b"));
  // Smaller micro-batches: more of them where that saves memory, else a smaller batch.
  const bool flat = plan.schedule != "gpipe" && plan.schedule != kCsvSchedule;
  const int most = std::min(kMaxMicroBatches, static_cast<int>(kMaxPasses / count_of(plan.stages)));
  for (Plan smaller = plan; profile.fixed_samples == 0 && smaller.batch > smaller.micro_batches;) {
    if (flat && smaller.micro_batches < most) {
      smaller.micro_batches = std::min({2 * smaller.micro_batches, smaller.batch, most});
    } else {
      smaller.batch = std::max(smaller.batch / 2, smaller.micro_batches);
    }
    if (!fits(smaller)) continue;
    found.push_back(smaller.batch == plan.batch
                        ? diagnose("fits-with", "@micro-batches={}", smaller.micro_batches)
                        : diagnose("fits-with", "@batch {} @micro-batches {}", smaller.batch, smaller.micro_batches));
    break;
  }
  if (options.stage_nodes.size() > 1 || !options.cut_after.empty())
    found.emplace_back(diagnose("other-cuts", "perhaps other cuts"));
  return found;
}

}  // namespace

Diagnostic explain_misfit(const Profile& profile, const PlanRequest& options, const Recipe& recipe,
                          const PlanResult& leanest) {
  const Dag& dag = profile.dag;
  const Plan& plan = leanest.plan;
  const double limit = memory_limit(profile.machine, plan);
  const Diagnostic opening = plan.memory ? diagnose("memory-is", "@memory is {}", format_bytes(limit))
                                         : diagnose("device-has", "A device has {}", format_bytes(limit));
  std::vector<double> resident(dag.nodes.size());
  double all = 0;
  for (const DagState& state : dag.state) {
    const double bytes = resident_bytes(profile, state, plan.precision, recipe);
    for (const int node : state.readers) resident[node] += bytes;
    all += state.readers.empty() ? 0 : bytes;
  }
  if (const auto largest = std::ranges::max_element(resident);
      *largest > limit && !splits_passes(plan) && (plan.devices == 1 || dag.splits.empty())) {
    return diagnose("node-too-large",
                    "{}, but the node {} alone needs {} for its weights, gradients and optimizer state, and no cut "
                    "divides a node. Use larger devices, @freeze it, or split that layer in the model.",
                    opening, label_of(dag.nodes[largest - resident.begin()]), format_bytes(*largest));
  }
  if (all > limit * plan.devices) {
    return diagnose("weights-too-large",
                    "{}, but the weights, gradients and optimizer state alone are {}, more than {} device(s) can hold. "
                    "Use more than {} devices or larger ones, or @freeze part of the model.",
                    opening, format_bytes(all), plan.devices, std::floor(all / limit));
  }

  const auto& peaks = leanest.simulation.peak_memory_bytes;
  const int device = static_cast<int>(std::ranges::max_element(peaks) - peaks.begin());
  const auto lanes = place(plan).lanes;
  const Costs costs = costs_of_rank(profile, plan, divide_up(plan.batch, plan.micro_batches));
  std::vector<int> nodes;
  const double weights = peaks[device] - leanest.simulation.memory_breakdown[device].activations;
  for (int node = 0; node < count_of(dag.nodes); ++node) {
    const auto& copies = lanes[plan.stage_of[node]];
    if (std::ranges::find(copies, device, &LaneId::device) == copies.end()) continue;
    nodes.push_back(node);
  }
  const std::vector<int> stages = stages_of(nodes, plan);
  const auto activations = [&](int node) { return costs.nodes[node].saved_bytes + costs.nodes[node].scratch_bytes; };
  const int largest = std::ranges::max(nodes, {}, [&](int node) { return resident[node] + activations(node); });
  std::vector<Diagnostic> help = remedies(profile, options, recipe, plan);
  help.push_back(diagnose("larger-devices", "devices of {}", format_bytes(peaks[device] * 1.01)));
  Diagnostic choices = help.front();
  for (std::size_t i = 1; i < help.size(); ++i) choices = diagnose("or", "{}; or {}", choices, help[i]);
  return diagnose(
      "does-not-fit",
      "{}, but even the leanest plan found is predicted to need {} on device {}, for stage {} of {}: {} of weights, "
      "gradients and optimizer state, and the rest for {}. Its largest node is {}, with {}. What would fit: {}.{}",
      opening, format_bytes(peaks[device]), device, fmt::join(stages, ", "), plan.stages.size(), format_bytes(weights),
      costs.samples > 0 ? diagnose("micro-batches-of", "micro-batches of {} sample(s)", costs.samples)
                        : diagnose("activations", "activations"),
      label_of(dag.nodes[largest]), format_bytes(resident[largest] + activations(largest)), choices,
      resident[largest] + activations(largest) > limit ? Diagnostic()
                                                       : diagnose("more-devices", " More devices may help too."));
}

}  // namespace stagecraft
