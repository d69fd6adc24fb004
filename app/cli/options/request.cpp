#include "app/cli/options/request.h"

#include "app/cli/options/idle_options.h"
#include "core/api/file_kind.h"
#include "core/api/open.h"
#include "core/base/files.h"
#include "core/base/run_layout.h"
#include "core/elsewhere/on_machine.h"
#include "core/estimate/machine_file.h"
#include "core/plan/plan_file.h"
#include "core/plan/profile_file.h"
#include "core/plan/validity.h"
#include "core/planner/candidates.h"
#include "core/settings/values.h"

namespace stagecraft::cli {
namespace {

Profile uniform_stages(const std::vector<double>& milliseconds, PlanRequest& options) {
  if (options.replicas.empty()) options.replicas = {1};
  if (!options.schedule) options.schedule = "1f1b";
  const int lanes =
      std::max(1, device_count(options, 1) / options.replicas.front()) * options.stage_streams.value_or(1);
  options.stages = fixed_stage_count(options).value_or(lanes);
  check_options(options);
  return uniform_profile(*options.stages, {milliseconds[0] / 1e3, milliseconds[1] / 1e3, milliseconds[2] / 1e3},
                         milliseconds[3] / 1e3);
}

}  // namespace

void choose_recomputed(const std::vector<int>& chosen, PlanRequest& options) {
  if (chosen.empty()) return;
  const auto stages = fixed_stage_count(options);
  if (!stages) reject("--recompute-stages needs to know the stages. Give --stages or --cut-after.");
  options.recompute.assign(*stages, false);
  for (const int stage : chosen) {
    if (stage < 0 || stage >= *stages)
      reject("--recompute-stages has {}. Give stages from 0 to {}.", stage, *stages - 1);
    options.recompute[stage] = true;
  }
}

Request resolve(const Arguments& arguments) {
  Source source = arguments.uniform.empty() ? open_source(arguments.model) : Source();
  // A plan that was made from a profile trains the model that the profile measured.
  if (std::string& model = source.settings.model; source.is_plan && !arguments.only_plans() &&
                                                  arguments.command != "profile" && is_file(model) &&
                                                  kind_of(model) == FileKind::profile) {
    model = open_source(read_profile(model).model).settings.model;
  }
  Request request{with_changes(std::move(source.settings), arguments.changes)};
  Settings& file = request.file;
  // What is given with --resume makes sense only over the run's own settings, which come later.
  const bool resumes = arguments.command == "train" && !arguments.training.run.empty();
  reject_idle_options(
      arguments,
      resumes ? with_changes(read_plan(std::filesystem::path(arguments.training.run) / kPlanFile), arguments.changes)
              : file);
  if (!resumes) check_recipe(file.recipe);
  check_options(file.options);
  if (!resumes && arguments.uniform.empty()) choose_recomputed(arguments.recompute_stages, file.options);
  request.profile = stored_profile(file.model);
  if (arguments.command == "sweep" || (!request.profile && arguments.uniform.empty())) return request;
  if (!file.options.machine.empty())
    file.options.devices = device_count(file.options, Machine{.devices = load_machine(file.options.machine).devices});
  if (!request.profile) {
    request.profile = uniform_stages(arguments.uniform, file.options);
    choose_recomputed(arguments.recompute_stages, file.options);
  }
  request.profile = on_machine(std::move(*request.profile), file);
  return request;
}

}  // namespace stagecraft::cli
