#include "core/simulate/collective_spans.h"

#include <map>
#include "core/base/indices.h"
#include "core/simulate/cost_model.h"

namespace stagecraft {

Simulation with_collectives(Simulation simulation, const Profile& profile, const Plan& plan) {
  constexpr double kMostSpans = 50'000;
  Trace& trace = simulation.trace;
  if (!splits_passes(plan) || trace.spans.empty() || trace.spans.back().action == Action::collective) return simulation;
  CostModel costs(profile, plan);
  std::vector<int> counts;  // per stage, in a pass
  for (const StageScript& script : costs.scripts()) {
    int& count = counts.emplace_back(0);
    for (const StageBlock& block : script.blocks)
      count += count_of(block.collectives) + (block.buckets.empty() ? 0 : 1);
  }
  const int given = count_of(trace.spans);
  const bool one_each = static_cast<double>(given) * std::ranges::max(counts) <= kMostSpans;
  std::map<int, int> lanes;
  for (int index = 0; index < given; ++index) {
    const Span pass = trace.spans[index];
    if (!is_pass(pass.action) || pass.action == Action::weight_grad || counts[pass.stage] == 0) continue;
    const StageCosts& stage = costs.stage_costs(pass.stage, pass.micro_batch);
    const double share = stage.collectives.of(pass.action) / stage.passes.of(pass.action);
    const auto [lane, is_new] = lanes.try_emplace(pass.lane, count_of(trace.lanes));
    if (is_new) {
      const LaneId beside = trace.lanes[pass.lane];
      trace.lanes.push_back({beside.device, LaneRole::group, beside.stream});
      simulation.lane_seconds.push_back(0);
    }
    const int count = one_each ? counts[pass.stage] : 1;
    const double period = (pass.end - pass.start) / count;
    for (int i = 0; i < count && share > 0; ++i) {
      const double start = pass.start + (i + (1 - share) / 2) * period;
      trace.spans.push_back(
          {lane->second, Action::collective, pass.stage, pass.micro_batch, -1, 0, start, start + share * period});
      simulation.lane_seconds[lane->second] += share * period;
    }
  }
  return simulation;
}

}  // namespace stagecraft
