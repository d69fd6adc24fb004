#include "app/cli/commands/exports.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

#include "app/cli/options/options.h"
#include "core/api/command_line.h"
#include "core/api/output_file.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/export/framework_export.h"
#include "core/export/graph_export.h"
#include "core/export/pytorch_export.h"
#include "core/planner/edits.h"

namespace stagecraft::cli {
namespace {

struct Exporter {
  std::string_view extension;
  OutputKind kind;
  bool needs_plan;
  std::string (*text)(const Profile&, const Settings&, const Plan&);
};

std::string python_file(const Profile& profile, const Settings& settings, const Plan& plan) {
  if (plan.framework == Framework::megatron) reject("Megatron-LM takes arguments. Export a .sh file.");
  return plan.framework == Framework::stagecraft ? split_spec(profile.dag, plan)
                                                 : framework_file(profile, settings, plan);
}

std::string shell_file(const Profile& profile, const Settings& settings, const Plan& plan) {
  if (plan.framework != Framework::megatron) reject("holds Megatron-LM's arguments. Plan with --framework megatron.");
  return framework_file(profile, settings, plan);
}

constexpr std::array<Exporter, 6> kExporters{{
    {".dot", OutputKind::graph, false,
     [](const Profile& profile, const Settings&, const Plan& plan) { return graph_dot(profile.dag, plan.stage_of); }},
    {".svg", OutputKind::drawing, false,
     [](const Profile& profile, const Settings&, const Plan& plan) { return graph_svg(profile.dag, plan.stage_of); }},
    {".csv", OutputKind::schedule, true,
     [](const Profile& profile, const Settings&, const Plan& plan) { return schedule_csv(profile, plan); }},
    {".py", OutputKind::split_spec, true, python_file},
    {".sh", OutputKind::split_spec, true, shell_file},
    {".sbatch", OutputKind::job_script, true,
     [](const Profile& profile, const Settings& settings, const Plan& plan) {
       return plan_job_script(settled(settings, plan, profile.dag), plan, profile);
     }},
}};

const Exporter& exporter_of(const std::string& file) {
  const std::string extension = lower_case(std::filesystem::path(file).extension().string());
  const auto* exporter = std::ranges::find(kExporters, extension, &Exporter::extension);
  if (exporter == kExporters.end()) {
    reject(
        "--export {}: its ending says nothing of what to write. Use .dot or .svg for the graph, .csv for the schedule, "
        ".py for PyTorch or torchtitan, .sh for Megatron-LM, or .sbatch for Slurm. The timeline is written by simulate "
        "--trace.",
        file);
  }
  return *exporter;
}

}  // namespace

void add_export_options(CLI::App& command, Arguments& arguments) {
  const bool has_plan = command.get_name() != "inspect";
  const auto take = [has_plan, &arguments](const std::string& name, const std::vector<std::string>& files) {
    for (const std::string& file : files) {
      if (exporter_of(file).needs_plan && !has_plan)
        reject("{} {}: needs a plan. Give it to plan or simulate.", name, file);
    }
    arguments.exports = files;
  };
  add_texts(command, "--export",
            has_plan ? "Write the graph (.dot, .svg), the schedule (.csv), the plan for its --framework (.py, .sh), or "
                       "a job (.sbatch)"
                     : "Write the graph (.dot, .svg)",
            take)
      ->type_name("FILE");
}

void check_outputs_of(const Arguments& arguments, const Settings& request) {
  std::vector<Output> outputs;
  const auto add = [&](const char* command, OutputKind kind, const char* option) {
    if (arguments.command == command && !arguments.output.empty()) outputs.push_back({arguments.output, kind, option});
  };
  add("plan", OutputKind::plan, "-o");
  add("profile", OutputKind::profile, "-o");
  add("simulate", OutputKind::trace, "--trace");
  for (const std::string& file : arguments.exports) outputs.push_back({file, exporter_of(file).kind, "--export"});
  check_outputs(outputs,
                {arguments.model, arguments.given().options.schedule.value_or(""), request.model,
                 request.options.machine, request.options.calibration, request.recipe.data, request.recipe.weights});
}

void write_exports(const Arguments& arguments, const Settings& settings, const Profile& profile,
                   const PlanResult& planned, Console& console) {
  // All or none, so that the files of an earlier plan are not left beside this one's.
  std::vector<std::string> texts;
  bool for_pytorch = false;
  for (const std::string& file : arguments.exports) {
    const Exporter& exporter = exporter_of(file);
    for_pytorch |= exporter.needs_plan && exporter.kind != OutputKind::job_script;
    try {
      texts.push_back(exporter.text(profile, settings, planned.plan));
    } catch (const InputError& error) {
      reject("--export {}: {}", file, error.what());
    }
  }
  for (std::size_t i = 0; i < texts.size(); ++i) write_file(arguments.exports[i], texts[i]);
  if (for_pytorch) console.warn(pytorch_warnings(profile.dag, planned.plan));
}

}  // namespace stagecraft::cli
