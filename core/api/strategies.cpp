#include "core/api/strategies.h"

#include "core/base/error.h"
#include "core/planner/candidates.h"
#include "core/planner/edits.h"

namespace stagecraft {

Words words_for(Strategy) { return {"planner", "data-parallel", "gpipe", "grouped"}; }

PlanResult plan_by(Strategy strategy, const Profile& profile, const Settings& settings) {
  if (strategy == Strategy::planner) return make_plan(profile, settings.options, settings.recipe);
  const int devices = device_count(settings.options, profile.machine);
  const auto pipelines_of = [&](int stages) {
    PlanRequest options = settings.options;
    open_layout(options);
    options.pinned.clear();
    options.micro_batches = settings.options.micro_batches;
    options.devices = devices;
    options.stages = stages;
    options.replicas = {devices / stages};
    if (strategy == Strategy::gpipe) options.schedule = "gpipe";
    return make_plan(profile, options, settings.recipe);
  };
  if (strategy != Strategy::grouped) return pipelines_of(strategy == Strategy::gpipe ? devices : 1);
  std::optional<PlanResult> best;
  Diagnostic obstacle = diagnose("no-groups", "{} device(s) cannot be divided into two or more pipelines.", devices);
  for (int stages = 2; 2 * stages <= devices; ++stages) {
    try {
      if (devices % stages != 0) continue;
      PlanResult result = pipelines_of(stages);
      if (!best || result.simulation.step_seconds < best->simulation.step_seconds) best = std::move(result);
    } catch (const InputError& error) {
      obstacle = error.diagnostic();
    }
  }
  if (!best) throw InputError(obstacle);
  return std::move(*best);
}

}  // namespace stagecraft
