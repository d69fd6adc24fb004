#include "core/api/open.h"

#include <fmt/ranges.h>

#include "core/api/file_kind.h"
#include "core/base/files.h"
#include "core/base/hub_names.h"
#include "core/base/words.h"
#include "core/data/store/catalogue.h"
#include "core/estimate/machine_file.h"
#include "core/hub/hub_model.h"
#include "core/model/decoders/decoder_config.h"
#include "core/model/zoo/zoo.h"
#include "core/plan/pipedream.h"
#include "core/plan/plan_file.h"
#include "core/plan/profile_file.h"
#include "core/plan/validity.h"
#include "core/planner/candidates.h"
#include "core/planner/edits.h"
#include "core/run/run_files.h"
#include "core/run/state_dict.h"
#include "core/schedule/generators.h"
#include "core/schedule/schedule_csv.h"

namespace stagecraft {
namespace {

/// "resnet50" for "ResNet-50", unless that is a file.
std::string model_named(const std::string& given) {
  if (is_file(given) || is_hub_model(given)) return given;
  std::vector<std::string> names = zoo_names();
  std::ranges::copy(decoder_names(), std::back_inserter(names));
  for (const auto& name : names) {
    if (same_word(name, given)) return std::string(name);
  }
  if (is_file(std::filesystem::path(given) / "adapter_config.json"))
    refuse("adapter-as-model", "{}: holds a LoRA adapter. Give its base model, with the run's @lora and @weights RUN.",
           given);
  refuse("unknown-model",
         "{}: is no file, folder with a config.json, name on the Hub or zoo model. Check the path, or use one of: {}.",
         given, fmt::join(names, ", "));
}

/// "cifar10" for "CIFAR-10", unless that is a path.
std::string data_named(const std::string& given) {
  const auto* named = std::ranges::find_if(kNamedData, [&](const NamedData& it) { return same_word(it.name, given); });
  return named == kNamedData.end() || may_hold_data(given) ? given : std::string(named->name);
}

bool is_plan_file(const std::string& model) { return is_file(model) && kind_of(model) == FileKind::plan; }

void name_schedule(PlanRequest& options) {
  if (options.schedule && options.schedule_csv.empty()) options.schedule = find_generator(*options.schedule).name;
}

PlanRequest given_options(const std::vector<Change>& changes) {
  Settings given;
  apply_changes(changes, given);
  PlanRequest& options = given.options;
  if (options.schedule && is_file(*options.schedule)) {
    options.schedule_csv = read_file(*options.schedule);
    const int stages = parse_schedule_csv(options.schedule_csv, *options.schedule).stages;
    options.schedule = kCsvSchedule;
    if (!stage_count(options)) options.stages = stages;
  }
  name_schedule(options);
  if (!options.speeds.empty() || !options.device_order.empty()) options.devices = device_count(options, 1);
  return options;
}

/// A run's plan lies in another folder than the one that the workbench was started in.
void make_absolute(std::string& path) {
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored)) path = std::filesystem::absolute(path).string();
}

}  // namespace

Source open_source(const std::string& name) {
  Source source{.is_plan = is_plan_file(name)};
  Settings& settings = source.settings;
  settings.model = model_named(name);
  if (source.is_plan) {
    settings = read_plan(name);
    settings.model = model_named(settings.model);
    if (is_plan_file(settings.model))
      refuse("plan-of-plan", "{}: its model is another plan. Name a model there.", name);
    name_schedule(settings.options);
  } else if (is_hub_model(name)) {
    settings.recipe = usual_recipe(name);
  } else if (!is_file(name) && named_decoder(settings.model)) {
    // No machine at hand could profile it in a moment.
    settings.options.machine = "h100";
    settings.recipe = {.optimizer = Optimizer::adamw, .precision = Precision::bf16};
  } else if (!is_file(name) && takes_tokens(settings.model)) {
    settings.recipe.data = "tokens";
  }
  return source;
}

Settings with_changes(Settings settings, const std::vector<Change>& changes) {
  settings.options = override_options(std::move(settings.options), given_options(changes));
  std::vector<Change> rest;
  for (Change change : changes) {
    const Setting& setting = *change.setting;
    if (setting.name == "data") change.value = data_named(change.value);
    if (setting.name == "weights") change.value = weights_file_in(change.value.get<std::string>()).string();
    if (setting.field.in_recipe || change.value == setting.default_value()) rest.push_back(std::move(change));
  }
  apply_changes(rest, settings);
  return settings;
}

bool is_profile(const std::string& model) {
  if (!is_file(model)) return false;
  const FileKind kind = kind_of(model);
  return kind == FileKind::profile || kind == FileKind::pipedream_profile;
}

std::optional<Profile> stored_profile(const std::string& model) {
  if (!is_file(model)) return std::nullopt;
  const FileKind kind = kind_of(model);
  if (kind == FileKind::profile) return read_profile(model);
  return kind == FileKind::pipedream_profile ? std::optional(read_pipedream(model)) : std::nullopt;
}

Settings completed(Settings settings) {
  PlanRequest& options = settings.options;
  if (!options.devices && !options.machine.empty()) options.devices = load_machine(options.machine).devices;
  options.devices = device_count(options, kFirstDevices);
  make_absolute(options.machine);
  make_absolute(options.calibration);
  if (is_file(settings.model) || is_hub_model(settings.model)) make_absolute(settings.model);
  make_absolute(settings.recipe.data);
  make_absolute(settings.recipe.weights);
  return settings;
}

Settings example_settings() {
  return {kExampleModel, {.devices = kFirstDevices, .stages = kFirstDevices}, example_recipe()};
}

}  // namespace stagecraft
