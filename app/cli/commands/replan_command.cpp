#include "app/cli/commands/reports.h"
#include "app/cli/options/options.h"
#include "core/api/output_file.h"
#include "core/api/replan.h"
#include "core/base/units.h"
#include "core/base/words.h"
#include "core/plan/plan_file.h"

namespace stagecraft::cli {
namespace {

int replan_run(const Arguments& arguments, Console& console) {
  const std::string& folder = arguments.training.run;
  const MeasuredRun run = read_measured_run(folder);
  if (!arguments.output.empty())
    check_outputs({{arguments.output, OutputKind::plan, "-o"}}, {run.settings.model, run.settings.recipe.data});
  const Replanning result = replan(run.settings, run.profile, run.trace);
  Report report = plan_report(result.profile, result.file, result.best);
  report.json["current_step_seconds"] = result.current_seconds;
  report.json["gain"] = result.gain();
  report.text += fmt::format(
      "\nWith the costs that the run measured, its own plan takes {} a step. This one takes {:.1f}% less.\n",
      format_seconds(result.current_seconds), 100 * result.gain());
  if (!arguments.output.empty()) {
    write_plan(arguments.output, result.file);
    report.text += fmt::format("To resume under it: stagecraft train {} --resume {}\n", shell_word(arguments.output),
                               shell_word(folder));
  }
  console.result(report);
  return 0;
}

}  // namespace

void add_replan_command(CLI::App& app, Arguments& arguments) {
  CLI::App* command = app.add_subcommand("replan", "Correct a run's profile from its measured steps, and plan again");
  command->add_option("RUN", arguments.training.run, "The run's folder")->required();
  add_value(*command, "-o,--out", arguments.output, "Save the plan here")->type_name("FILE");
  add_json_flag(*command, arguments);
  command->callback([&arguments] { arguments.action = replan_run; });
}

}  // namespace stagecraft::cli
