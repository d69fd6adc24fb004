#include "core/api/measurement.h"

#include "core/api/events.h"
#include "core/api/open.h"
#include "core/elsewhere/on_machine.h"
#include "core/estimate/machine_file.h"
#include "core/plan/plan_file.h"
#include "core/plan/profile_file.h"
#include "core/planner/candidates.h"

namespace stagecraft {
namespace {

/// A model's profile comes from the profiler with the machine applied already.
MeasurementPtr with_machine(const MeasurementPtr& given, const Settings& settings) {
  const PlanRequest& options = settings.options;
  const Measurement::Applied wanted(options.machine, settings.recipe.working_precision(), options.framework,
                                    options.channels_last, options.calibration);
  if (given->applied == wanted) return given;
  const MeasurementPtr& base = given->base ? given->base : given;
  if (options.machine.empty()) return base;
  return std::make_shared<Measurement>(
      Measurement{.profile = on_machine(base->profile, settings), .applied = wanted, .base = base});
}

}  // namespace

bool is_measured(const Settings& settings) {
  return settings.options.machine.empty() || !load_machine(settings.options.machine).device;
}

SettingValue conditions_of(const Settings& settings) {
  // An open value and its default are the same condition.
  Settings filled = settings;
  PlanRequest& options = filled.options;
  filled.recipe.batch = settings.recipe.batch.value_or(kDefaultBatch);
  filled.recipe.precision = settings.recipe.working_precision();
  options.backend = options.backend.value_or("auto");
  options.kernels = options.kernels.value_or(true);
  // An estimate holds for every batch and any number of devices.
  if (!is_measured(settings)) filled.recipe.batch = options.devices = 0;
  SettingValue conditions = SettingValue::array();
  for (const Setting& setting : all_settings()) {
    if (setting.reach <= Reach::costs) conditions.push_back(setting.field.get(filled));
  }
  return conditions;
}

MeasurementPtr measurement_for(const Settings& settings, MeasurementPtr known, const Profiler& profiler) {
  if (known && known->conditions.is_null()) return with_machine(known, settings);
  const SettingValue conditions = conditions_of(settings);
  if (known && known->conditions == conditions) return known;
  if (auto profile = stored_profile(settings.model))
    return with_machine(std::make_shared<Measurement>(Measurement{.profile = std::move(*profile), .from_file = true}),
                        settings);
  Measurement measured = profiler(settings);
  measured.conditions = conditions;
  return std::make_shared<Measurement>(std::move(measured));
}

Measurement profile_in_child(const Settings& settings, const ChildProfiling& how, const Activity& activity,
                             const std::stop_token& stop) {
  // Without the cuts, which a graph that adapts to other data may not have.
  Settings outline{settings.model, {.stages = fixed_stage_count(settings.options)}, settings.recipe};
  for (const Setting& setting : all_settings()) {
    if (setting.reach <= Reach::costs) setting.field.set(outline, setting.field.get(settings));
  }
  const std::filesystem::path input = how.scratch / "plan.json", output = how.scratch / "profile.json";
  write_plan(input, outline);
  std::vector<std::string> words{"profile", input, "-o", output};
  if (!how.target.empty()) words.push_back("--on=" + how.target);
  if (how.again) words.emplace_back("--measure-again");
  CommandResult result = run_stagecraft(
      how.program, words, [&](const LogEvent& event) { activity(event.message.text(), event.done); }, stop);
  if (result.error) throw InputError(*result.error);
  return {.profile = read_profile(output), .warnings = std::move(result.warnings), .target = how.target};
}

}  // namespace stagecraft
