#include "app/cli/commands/planning_commands.h"

#include "app/cli/commands/exports.h"
#include "app/cli/commands/reports.h"
#include "core/api/open.h"
#include "core/base/files.h"
#include "core/planner/candidates.h"
#include "core/simulate/chrome_trace.h"

namespace stagecraft::cli {

namespace {

/// Fixes are worked out for plans that simulate quickly, and that were made for a short step.
std::vector<Problem> problems_with_fixes(const Request& request, const PlanResult& result) {
  constexpr int kMostPasses = 20'000;
  const PlanRequest& asked = request.file.options;
  const Plan& plan = result.plan;
  std::vector<Problem> problems = find_problems(*request.profile, plan, result.simulation, !asked.pinned.empty());
  if (asked.objective != Objective::step_time || count_of(plan.stages) * plan.micro_batches > kMostPasses)
    return problems;
  const Snapshot snapshot = snapshot_of(request.file, std::make_shared<Measurement>(*request.profile), result);
  const bool was_searched =
      !fixed_stage_count(asked) && asked.replicas.empty() && !asked.schedule && !asked.micro_batches;
  for (Problem& problem : problems) {
    if (was_searched) std::erase_if(problem.remedies, [](const Problem::Remedy& it) { return it.searches; });
    problem.fix = best_fix(snapshot, problem);
  }
  return problems;
}

}  // namespace

void run_planning_command(const Arguments& arguments, const Request& request, Console& console, bool writes) {
  const Profile& profile = *request.profile;
  if (arguments.command == "inspect") {
    if (writes) write_exports(arguments, request.file, profile, {}, console);
    return console.result(inspection_report(profile.dag, arguments.list_nodes));
  }
  const std::string& model = request.file.model;
  const bool estimated_anew = profile.machine.estimated && !request.file.options.machine.empty();
  if (arguments.gives("--precision") && !estimated_anew && is_profile(model))
    console.warn(
        "A profile's costs are those of the precision that it was made with. For another, profile again with "
        "--precision.");
  const PlanResult result = make_plan(profile, request.file.options, request.file.recipe);
  console.warn(plan_warnings(profile, result.plan, result.simulation));
  if (writes) write_exports(arguments, request.file, profile, result, console);
  if (writes && !arguments.output.empty()) {
    if (arguments.command == "plan") write_plan(arguments.output, settled(request.file, result.plan, profile.dag));
    if (arguments.command == "simulate") write_chrome_trace(arguments.output, result.simulation.trace);
  }
  Report report = plan_report(profile, request.file, result);
  if (arguments.command == "plan") add_problems(problems_with_fixes(request, result), result, report);
  console.result(report);
}

}  // namespace stagecraft::cli
