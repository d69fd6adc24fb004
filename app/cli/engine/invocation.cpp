#include "app/cli/engine/invocation.h"

#include "app/cli/commands/reports.h"
#include "core/api/open.h"
#include "core/base/units.h"

namespace stagecraft::cli {

Recipe given_recipe(const Arguments& arguments) {
  return with_changes({.recipe = {.data = ""}}, arguments.changes).recipe;
}

Setup Invocation::measured(Purpose purpose) const {
  if (request.profile) {
    reject("{}: is a profile, which has costs but no operators. For '{}', give the model itself.", request.file.model,
           arguments.command);
  }
  Setup setup = set_up(request.file, purpose, cluster, console.activities(),
                       arguments.measures_again ? Cached::dropped : Cached::used);
  console.end_progress();
  console.warn(setup.notes);
  return setup;
}

PlanResult Invocation::planned(const Setup& setup) const {
  PlanResult result = plan_together(setup);
  console.warn(plan_warnings(setup.profile, result.plan, result.simulation));
  console.note(fmt::format("Plan: {}; predicted {} a step", summary_of(result.plan),
                           format_seconds(result.simulation.step_seconds)));
  return result;
}

}  // namespace stagecraft::cli
