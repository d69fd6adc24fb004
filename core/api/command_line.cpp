#include "core/api/command_line.h"

#include <fmt/ranges.h>

#include "core/api/open.h"
#include "core/base/indices.h"
#include "core/hub/hub_model.h"
#include "core/partition/boundaries.h"
#include "core/planner/edits.h"
#include "core/remote/job_script.h"
#include "core/settings/values.h"

namespace stagecraft {
namespace {

/// Nothing if the names would be read as another cut: a module may share a node's name, and a comma parts names.
std::optional<std::vector<std::string>> cut_names(const Plan& plan, const Dag& dag, int boundary) {
  const Cut cut = cut_of(plan.stage_of, boundary);
  std::vector<std::string> names;
  for (const int node : antichain(dag, cut)) names.push_back(dag.nodes[node].name);
  const bool has_comma = std::ranges::any_of(names, [](const std::string& it) { return contains(it, ','); });
  return !has_comma && cut_after(dag, names) == cut ? std::optional(names) : std::nullopt;
}

/// Stages that differ in it have an option of their own.
std::vector<std::string> recompute_stages_words(const SettingValue& flags) {
  std::vector<int> stages;
  for (int stage = 0; stage < count_of(flags); ++stage) {
    if (flags[stage] == true) stages.push_back(stage);
  }
  return {"--recompute-stages", fmt::to_string(fmt::join(stages, ","))};
}

}  // namespace

std::vector<std::string> option_words(const Setting& setting, const SettingValue& value) {
  const std::string name(setting.name);
  const bool is_switch = setting.field.kind == SettingField::Kind::flag;
  if (is_switch && value.size() > 1) return recompute_stages_words(value);
  std::vector<std::string> words;
  for (const std::string& text : texts_of(setting, value)) {
    words.push_back(is_switch ? option_text({name, text}) : "--" + name);
    if (!is_switch) words.push_back(text);
  }
  return words;
}

std::optional<std::vector<std::string>> plan_arguments(const Settings& settings, const Plan& plan, const Dag& dag) {
  if (!plan.schedule_csv.empty()) return std::nullopt;
  Settings given = settings;
  PlanRequest& options = given.options;
  collapse_stage_lists(options);
  options.stages = count_of(plan.stages);
  for (int boundary = 0; boundary + 1 < count_of(plan.stages); ++boundary) {
    const auto names = cut_names(plan, dag, boundary);
    if (!names) return std::nullopt;
    options.cut_after.push_back(*names);
  }
  // These are for planning, or say no more than leaving them out.
  options.machine.clear();
  options.calibration.clear();
  options.framework = Framework::stagecraft;
  options.channels_last.reset();
  options.total_tokens.reset();
  options.epoch_samples.reset();
  options.price.reset();
  options.pinned.clear();
  options.module_cuts = false;
  if (options.overlap == true) options.overlap.reset();
  if (given.recipe.precision == Precision::fp32) given.recipe.precision.reset();
  const Settings usual{.recipe = usual_recipe(settings.model)};
  std::vector<std::string> words{settings.model};
  for (const Setting& setting : all_settings()) {
    if (setting.field.get(given) == setting.field.get(usual) || !setting.applies(given)) continue;
    if (setting.field.get(given).is_null() && std::string_view(setting.blank) == "off")
      words.insert(words.end(), {"--" + std::string(setting.name), "off"});
    std::ranges::copy(option_words(setting, setting.field.get(given)), std::back_inserter(words));
  }
  return words;
}

std::string plan_job_script(const Settings& settings, const Plan& plan, const Profile& profile) {
  Settings trained = settings;
  if (is_profile(trained.model)) trained.model = profile.model;
  auto words = plan_arguments(trained, plan, profile.dag);
  if (!words)
    refuse("plan-needs-file",
           "Options cannot express this plan. Save it, and export the script of `stagecraft train PLAN`.");
  words->insert(words->begin(), "train");
  words->insert(words->end(), {"--out", "run"});
  return job_script(cluster_here(profile.machine.backend == "cuda" ? plan.devices : 0, profile.machine.node_devices),
                    *words);
}

}  // namespace stagecraft
