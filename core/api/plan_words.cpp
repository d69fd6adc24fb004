#include "core/api/plan_words.h"

#include <fmt/ranges.h>
#include "core/base/indices.h"
#include "core/base/units.h"

namespace stagecraft {
namespace {

Diagnostic phrase_of(Alternative::Reason reason) {
  using enum Alternative::Reason;
  switch (reason) {
    case fewer_devices: return diagnose("loses-to-devices", "leaves devices idle");
    case recomputation: return diagnose("loses-to-recomputation", "recomputes");
    case slower_passes: return diagnose("loses-to-passes", "takes longer for each sample");
    case imbalance: return diagnose("loses-to-imbalance", "loads its devices unevenly");
    case bubble: return diagnose("loses-to-bubble", "waits for other stages");
    case transfers: return diagnose("loses-to-transfers", "waits for transfers");
    case reduction: return diagnose("loses-to-reduction", "waits for the all-reduce");
    case update: return diagnose("loses-to-update", "waits for the optimizer");
    case loading: return diagnose("loses-to-loading", "waits for data");
    case collectives: return diagnose("loses-to-collectives", "waits for collectives");
    default: return {};
  }
}

}  // namespace

std::string replicas_text(const Plan& plan) {
  std::vector<int> replicas;
  for (const StageSettings& stage : plan.stages) replicas.push_back(stage.replicas);
  if (all_equal(replicas)) replicas.resize(1);
  return fmt::format("{}", fmt::join(replicas, ","));
}

std::vector<Diagnostic> extras_of(const Plan& plan) {
  std::vector<Diagnostic> parts;
  const auto add_if = [&](bool has, Diagnostic part) {
    if (has) parts.push_back(std::move(part));
  };
  const int layer_streams = std::ranges::max(plan.stages, {}, &StageSettings::layer_streams).layer_streams;
  const int recomputing = recomputing_stages(plan);
  add_if(plan.tensor_parallel > 1, diagnose("with-tensor-parallel", "tensor parallel {}", plan.tensor_parallel));
  add_if(plan.sharding == Sharding::weights, diagnose("with-sharded-weights", "sharded weights"));
  add_if(plan.sharding == Sharding::optimizer, diagnose("with-sharded-optimizer", "sharded optimizer"));
  add_if(plan.stage_streams > 1, diagnose("with-stage-streams", "{} stage streams", plan.stage_streams));
  add_if(layer_streams > 1, diagnose("with-layer-streams", "{} layer streams", layer_streams));
  add_if(plan.sync_streams > 1, diagnose("with-sync-streams", "{} sync streams", plan.sync_streams));
  add_if(recomputing > 0, plan.selective
                              ? diagnose("with-selective", "recomputing {} stage(s) selectively", recomputing)
                              : diagnose("with-recomputation", "recomputing {} stage(s)", recomputing));
  return parts;
}

Diagnostic outline_of(const Plan& plan) {
  const int stages = count_of(plan.stages);
  std::vector parts{most_replicas(plan) > 1
                        ? diagnose("replicated-stages", "{} stage(s) x {}", stages, replicas_text(plan))
                        : diagnose("stages", "{} stage(s)", stages)};
  if (stages > 1) parts.push_back(plain_text(plan.schedule));
  parts.push_back(diagnose("micro-batches", "{} micro-batch(es)", plan.micro_batches));
  std::ranges::move(extras_of(plan), std::back_inserter(parts));
  return joined(parts, ", ");
}

Diagnostic drawback_of(const Alternative& alternative, const Machine& machine) {
  if (alternative.reason == Alternative::Reason::none) return {};
  if (alternative.reason == Alternative::Reason::memory)
    return diagnose("loses-to-memory", "needs {} of {}", format_bytes(alternative.peak_memory_bytes),
                    format_bytes(memory_limit(machine, alternative.plan)));
  return diagnose("loses-by", "{} (+{})", phrase_of(alternative.reason), format_seconds(alternative.reason_seconds));
}

Diagnostic why_chosen(const Plan& plan, double step_seconds, const std::vector<Alternative>& alternatives,
                      const Machine& machine) {
  const Alternative *slower = nullptr, *too_large = nullptr;
  for (const Alternative& it : alternatives) {
    if (it.plan == plan || it.reason == Alternative::Reason::none) continue;
    const Alternative*& kept = it.reason == Alternative::Reason::memory ? too_large : slower;
    if (kept == nullptr || it.step_seconds < kept->step_seconds) kept = &it;
  }
  std::vector<Diagnostic> sentences;
  if (slower != nullptr) {
    sentences.push_back(diagnose(
        "beats-next", "At {} a step, it beats the next plan that fits ({}) by {}, since that one {}.",
        format_seconds(step_seconds), outline_of(slower->plan),
        fmt::format("{:.1f}%", 100 * (1 - step_seconds / slower->step_seconds)), drawback_of(*slower, machine)));
  }
  if (too_large != nullptr && (slower == nullptr || too_large->step_seconds < step_seconds)) {
    sentences.push_back(diagnose("other-too-large", "Another ({}) would take {}, but {}.", outline_of(too_large->plan),
                                 format_seconds(too_large->step_seconds), drawback_of(*too_large, machine)));
  }
  return joined(sentences, " ");
}

}  // namespace stagecraft
