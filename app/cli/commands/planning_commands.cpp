#include "app/cli/commands/planning_commands.h"

#include "app/cli/commands/exports.h"
#include "app/cli/commands/reports.h"
#include "core/base/files.h"
#include "core/simulate/chrome_trace.h"
#include "core/api/file_kind.h"

namespace stagecraft::cli {

bool only_plans(const Arguments& arguments) {
  return arguments.command == "inspect" || arguments.command == "plan" || arguments.command == "simulate";
}

void run_planning_command(const Arguments& arguments, const Request& request, Console& console, bool writes) {
  const Profile& profile = *request.profile;
  if (arguments.command == "inspect") {
    if (writes) write_exports(arguments, profile, {}, console);
    return console.result(inspection_report(profile.dag, arguments.list_nodes));
  }
  const std::string& model = request.file.model;
  const bool estimated_anew = profile.machine.estimated && !request.file.options.machine.empty();
  if (arguments.options.precision && !estimated_anew && is_file(model) && kind_of(model) != FileKind::exported_model)
    console.warn(
        "A profile's costs are those of the precision that it was made with. For another, profile again with "
        "--precision.");
  const PlanResult result = make_plan(profile, request.file.options, request.file.recipe);
  console.warn(plan_warnings(profile, result.plan, result.simulation));
  if (writes) write_exports(arguments, profile, result, console);
  if (writes && !arguments.output.empty()) {
    if (arguments.command == "plan") write_plan(arguments.output, request.file.settled(result.plan, profile.dag));
    if (arguments.command == "simulate") write_chrome_trace(arguments.output, result.simulation.trace);
  }
  console.result(plan_report(profile, result));
}

}  // namespace stagecraft::cli
