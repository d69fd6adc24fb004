#include "app/cli/options/request.h"

#include <fmt/ranges.h>

#include "app/cli/options/idle_options.h"
#include "app/cli/commands/planning_commands.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/words.h"
#include "core/api/file_kind.h"
#include "core/estimate/machine_file.h"
#include "core/plan/pipedream.h"
#include "core/plan/profile_file.h"
#include "core/run/run_files.h"
#include "core/plan/validity.h"
#include "core/schedule/generators.h"
#include "core/schedule/schedule_csv.h"
#include "core/planner/candidates.h"
#include "core/model/zoo/zoo.h"

namespace stagecraft::cli {
namespace {

/// Nothing for a zoo name.
std::optional<FileKind> kind_of_model(const std::string& model) {
  if (is_file(model)) return kind_of(model);
  if (is_zoo_name(model)) return std::nullopt;
  reject("{}: is neither a file nor a zoo model. Check the path, or use one of: {}.", model,
         fmt::join(zoo_names(), ", "));
}

/// "resnet50" for "ResNet-50", unless that is a file.
std::string model_named(const std::string& given) {
  for (const auto& name : zoo_names()) {
    if (same_word(name, given) && !is_file(given)) return std::string(name);
  }
  return given;
}

std::string schedule_named(const std::string& given) {
  for (const Generator& it : generators()) {
    if (same_word(it.name, given)) return std::string(it.name);
  }
  return std::string(find_generator(given).name);
}

/// What the command will train by. With --resume, the options apply to the run's own settings.
Recipe recipe_in_effect(const Arguments& arguments, const Recipe& requested, bool resumes) {
  if (!resumes) return requested;
  Recipe recipe = read_plan(std::filesystem::path(arguments.training.run) / kPlanFile).recipe;
  for (const auto& change : arguments.recipe_changes) change(recipe);
  return recipe;
}

PlanRequest given_options(const Arguments& arguments) {
  PlanRequest options = arguments.options;
  if (is_file(arguments.schedule)) {
    options.schedule = kCsvSchedule;
    options.schedule_csv = read_file(arguments.schedule);
    const int stages = parse_schedule_csv(options.schedule_csv, arguments.schedule).stages;
    if (!stage_count(options)) options.stages = stages;
  } else if (!arguments.schedule.empty()) {
    options.schedule = schedule_named(arguments.schedule);
  }
  if (!options.speeds.empty() || !options.device_order.empty()) options.devices = device_count(options, 1);
  return options;
}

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
  Request request{{model_named(arguments.model), given_options(arguments)}};
  Settings& file = request.file;
  auto kind = arguments.uniform.empty() ? kind_of_model(file.model) : std::nullopt;
  if (kind == FileKind::plan) {
    const PlanRequest given = file.options;
    file = read_plan(arguments.model);
    file.options = override_options(file.options, given);
    file.model = model_named(file.model);
    kind = kind_of_model(file.model);
    // A plan that was made from a profile trains the model that the profile measured.
    if (kind == FileKind::profile && !only_plans(arguments) && arguments.command != "profile") {
      file.model = read_profile(file.model).model;
      kind = kind_of_model(file.model);
    }
    if (kind == FileKind::plan) reject("{}: its model is another plan. Name a model there.", arguments.model);
  }
  for (const auto& change : arguments.recipe_changes) change(file.recipe);
  // What is given with --resume makes sense only over the run's own settings, which come later.
  const bool resumes = arguments.command == "train" && !arguments.training.run.empty();
  reject_idle_options(arguments, recipe_in_effect(arguments, file.recipe, resumes));
  if (!resumes) check_recipe(file.recipe);
  check_options(file.options);
  if (kind == FileKind::profile) request.profile = read_profile(file.model);
  if (kind == FileKind::pipedream_profile) request.profile = read_pipedream(file.model);
  std::optional<Hardware> hardware;
  if (!file.options.machine.empty() && (request.profile || !arguments.uniform.empty())) {
    hardware = load_machine(file.options.machine);
    file.options.devices = device_count(file.options, Machine{.devices = hardware->devices});
  }
  if (!arguments.uniform.empty()) request.profile = uniform_stages(arguments.uniform, file.options);
  if (hardware)
    request.profile = on_machine(*request.profile, *hardware, file.options.precision.value_or(Precision::fp32));
  if (!resumes) choose_recomputed(arguments.recompute_stages, file.options);
  return request;
}

}  // namespace stagecraft::cli
