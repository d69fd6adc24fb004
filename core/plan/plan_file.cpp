#include "core/plan/plan_file.h"

#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/base/run_layout.h"
#include "core/base/text.h"
#include "core/plan/stored_path.h"
#include "core/plan/validity.h"
#include "core/settings/values.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

constexpr int kPlanVersion = 3;

fs::path folder_of(const fs::path& file) { return fs::absolute(through_links(file)).lexically_normal().parent_path(); }

OrderedJson stages_json(const PlanRequest& options) {
  OrderedJson stages = OrderedJson::array();
  for (int index = 0; index < count_of(options.stage_nodes); ++index) {
    const StageSettings settings = settings_for_stage(options, index);
    stages.push_back({{"replicas", settings.replicas},
                      {"layer_streams", settings.layer_streams},
                      {"recompute", settings.recompute},
                      {"nodes", options.stage_nodes[index]}});
    if (settings.recomputed_blocks > 0) stages.back()["recompute_blocks"] = settings.recomputed_blocks;
  }
  return stages;
}

/// "stages" is a number that leaves the cuts to the planner, or a list that takes the place of these settings.
bool is_in_stage_list(const Setting& setting) {
  return contains(Words{"stages", "cut-after", "replicas", "layer-streams", "recompute", "recompute-blocks"},
                  setting.name);
}

void read_stage_list(const Members& members, PlanRequest& options) {
  for (const Members& stage : members.objects("stages")) {
    stage.allow_only({"nodes", "replicas", "layer_streams", "recompute", "recompute_blocks"});
    StageSettings settings;
    stage.read("replicas", settings.replicas);
    stage.read("layer_streams", settings.layer_streams);
    stage.read("recompute_blocks", settings.recomputed_blocks);
    settings.recompute = settings.recomputed_blocks > 0;
    stage.read("recompute", settings.recompute);
    options.stage_nodes.push_back(stage.required<std::vector<std::string>>("nodes"));
    options.replicas.push_back(settings.replicas);
    options.layer_streams.push_back(settings.layer_streams);
    options.recompute.push_back(settings.recompute);
    options.recomputed_blocks.push_back(settings.recomputed_blocks);
  }
  if (std::ranges::all_of(options.recomputed_blocks, [](int it) { return it == 0; })) options.recomputed_blocks.clear();
}

bool is_plan_of_a_run(const fs::path& path) {
  return path.filename() == kPlanFile &&
         (is_file(path.parent_path() / kStatusFile) || is_file(path.parent_path() / kLockFile));
}

std::optional<RunRecord> record_in(const Members& members, const fs::path& path, const Recipe& recipe) {
  const bool recorded = members.required<int>("version") > 2;
  if (!is_plan_of_a_run(path) || (recorded && members.find("run") == nullptr)) return std::nullopt;
  RunRecord record =
      recorded ? read_run_record(members.object("run"))
               : RunRecord{.test_share = recipe.test_share, .split_seed = recipe.seed, .began_in_version_2 = true};
  record.folder = path.has_parent_path() ? path.parent_path() : ".";
  return record;
}

bool is_path(const Setting& setting) { return setting.unit == Unit::path || setting.unit == Unit::data_path; }
PathKind path_kind(const Setting& setting) { return setting.unit == Unit::data_path ? PathKind::data : PathKind::file; }

std::vector<std::string> keys_of(bool training, std::vector<std::string> others) {
  for (const Setting& setting : all_settings()) {
    if (setting.is_under_training() == training) others.push_back(setting.key());
  }
  return others;
}

}  // namespace

Settings parse_plan(std::string_view text, const fs::path& path) {
  const Json json = parse_edited_json(text, path.string());
  check_header(json, "plan", kPlanVersion, path.string());
  const Members top(json, path.string()), training = top.object("training");
  top.allow_only(keys_of(false, {"format", "version", "model", "schedule_csv", "training", "saved_in", "run"}));
  training.allow_only(keys_of(true, {}));
  std::string saved_in;
  top.read("saved_in", saved_in);
  const auto usable = [&](const std::string& stored, PathKind kind) {
    return leads_outside(stored) ? find_outside(stored, folder_of(path), saved_in)
                                 : usable_path(stored, folder_of(path), kind);
  };
  Settings plan{.model = usable(top.required<std::string>("model"), PathKind::model)};
  const bool lists_stages = top.find("stages") != nullptr && !top.find("stages")->is_number();
  for (const Setting& setting : all_settings()) {
    const Members& members = setting.is_under_training() ? training : top;
    if (members.find(setting.key().c_str()) == nullptr || (lists_stages && setting.name == "stages")) continue;
    if (lists_stages && is_in_stage_list(setting))
      reject("{}: has both \"{}\" and a list of \"stages\". Set it in each stage.", top.where(), setting.key());
    const SettingValue value = read_member(setting, members);
    setting.field.set(plan, is_path(setting) ? SettingValue(usable(value, path_kind(setting))) : value);
  }
  if (lists_stages) read_stage_list(top, plan.options);
  top.read("schedule_csv", plan.options.schedule_csv);
  plan.run = record_in(top, path, plan.recipe);
  try {
    check_options(plan.options);
    check_recipe(plan.recipe);
  } catch (const InputError& error) {
    refuse("in-file", "{}: {}", path.string(), error.diagnostic());
  }
  return plan;
}

std::string format_plan(const Settings& plan, const fs::path& path) {
  const PlanRequest& options = plan.options;
  OrderedJson json = format_header("plan", kPlanVersion), training = OrderedJson::object();
  bool reaches_outside = false;
  const auto stored = [&](const std::string& source, PathKind kind) {
    std::string relative = stored_path(source, folder_of(path), kind);
    reaches_outside |= leads_outside(relative);
    return relative;
  };
  json["model"] = stored(plan.model, PathKind::model);
  for (const Setting& setting : all_settings()) {
    const SettingValue value = setting.field.get(plan);
    if (value.is_null() || value == SettingValue("") || (!options.stage_nodes.empty() && is_in_stage_list(setting)))
      continue;
    // The recipe's defaults are written too, so that a run keeps them when they change.
    if (!setting.is_under_training() && setting.is_default(plan)) continue;
    (setting.is_under_training() ? training : json)[setting.key()] =
        is_path(setting) ? SettingValue(stored(value, path_kind(setting))) : value;
  }
  if (!options.schedule_csv.empty()) json["schedule_csv"] = options.schedule_csv;
  json["training"] = training;
  if (reaches_outside) json["saved_in"] = folder_of(path).string();
  if (plan.run && plan.run->folder.empty()) json["run"] = run_record_json(*plan.run);
  if (!options.stage_nodes.empty()) json["stages"] = stages_json(options);
  return dump_json(json, 2) + "\n";
}

Settings read_plan(const fs::path& path) { return parse_plan(read_file(path), path); }

void write_plan(const fs::path& path, const Settings& plan) { write_file(path, format_plan(plan, path)); }

}  // namespace stagecraft
