#include "core/plan/plan_file.h"

#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/formats/recipe_json.h"
#include "core/run/run_files.h"
#include "core/formats/settings_json.h"
#include "core/plan/stored_path.h"
#include "core/plan/validity.h"
#include "core/schedule/generators.h"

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
  }
  return stages;
}

/// "stages" is a list, or a number that leaves the cuts to the planner.
void read_stages(const Members& members, PlanRequest& options) {
  if (const Json* stages = members.find("stages"); stages == nullptr || stages->is_number()) {
    members.read("cut_after", options.cut_after);
    members.read("replicas", options.replicas);
    members.read("layer_streams", options.layer_streams);
    if (const Json* flags = members.find("recompute")) {
      if (!flags->is_array() || !std::ranges::all_of(*flags, &Json::is_boolean))
        reject("{}: \"recompute\" must be a list of true or false.", members.where());
      options.recompute = flags->get<std::vector<bool>>();
    }
    return members.read("stages", options.stages);
  }
  for (const char* key : {"cut_after", "replicas", "layer_streams", "recompute"}) {
    if (members.find(key) != nullptr)
      reject("{}: has both \"{}\" and a list of \"stages\". Set it in each stage.", members.where(), key);
  }
  for (const Members& stage : members.objects("stages")) {
    stage.allow_only({"nodes", "replicas", "layer_streams", "recompute"});
    StageSettings settings;
    stage.read("replicas", settings.replicas);
    stage.read("layer_streams", settings.layer_streams);
    stage.read("recompute", settings.recompute);
    options.stage_nodes.push_back(stage.required<std::vector<std::string>>("nodes"));
    options.replicas.push_back(settings.replicas);
    options.layer_streams.push_back(settings.layer_streams);
    options.recompute.push_back(settings.recompute);
  }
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

/// Calls `visit` with each path that the file has: as it is stored, and its place in the plan.
template <typename Document, typename File, typename Visit>
void for_each_path(const Document& json, File& plan, const Visit& visit) {
  const auto at = [&](const char* pointer, auto& path) {
    const typename Document::json_pointer place(pointer);
    if (json.contains(place) && json[place].is_string()) visit(json[place].template get<std::string>(), path);
  };
  at("/model", plan.model);
  at("/machine", plan.options.machine);
  at("/training/data", plan.recipe.data);
  at("/training/weights", plan.recipe.weights);
}

}  // namespace

Settings Settings::settled(const Plan& plan, const Dag& dag) const {
  Settings file{model, options_of(plan, dag), recipe, run};
  file.options.backend = options.backend;
  file.options.machine = options.machine;
  file.options.pinned = options.pinned;
  file.options.module_cuts = options.module_cuts;
  return file;
}

Settings parse_plan(std::string_view text, const fs::path& path) {
  const Json json = parse_edited_json(text, path.string());
  check_header(json, "plan", kPlanVersion, path.string());
  const Members members(json, path.string());
  members.allow_only(
      {"format",   "version",       "model",         "backend",      "devices",  "batch",       "micro_batches",
       "schedule", "schedule_csv",  "stage_streams", "sync_streams", "overlap",  "precision",   "bandwidth",
       "memory",   "speeds",        "device_order",  "machine",      "pinned",   "module_cuts", "cut_after",
       "replicas", "layer_streams", "recompute",     "stages",       "training", "saved_in",    "run"});
  Settings plan{.model = usable_path(members.required<std::string>("model"), folder_of(path)),
                .recipe = read_recipe(members.object("training"), folder_of(path))};
  PlanRequest& options = plan.options;
  members.read("backend", options.backend);
  if (options.backend) options.backend = lower_case(*options.backend);
  members.read("devices", options.devices);
  members.read("batch", options.batch);
  members.read("micro_batches", options.micro_batches);
  members.read("schedule", options.schedule);
  for (const Generator& it : generators()) {
    if (options.schedule && same_word(*options.schedule, it.name)) options.schedule = it.name;
  }
  members.read("schedule_csv", options.schedule_csv);
  members.read("stage_streams", options.stage_streams);
  members.read("sync_streams", options.sync_streams);
  members.read("overlap", options.overlap);
  read_choice<Precision>(members, "precision", options.precision);
  members.read("bandwidth", options.bandwidth);
  members.read("memory", options.memory);
  members.read("speeds", options.speeds);
  members.read("device_order", options.device_order);
  members.read("machine", options.machine);
  options.machine = usable_path(options.machine, folder_of(path));
  members.read("pinned", options.pinned);
  members.read("module_cuts", options.module_cuts);
  read_stages(members, options);
  plan.run = record_in(members, path, plan.recipe);
  std::string saved_in;
  members.read("saved_in", saved_in);
  for_each_path(json, plan, [&](const std::string& stored, std::string& usable) {
    if (leads_outside(stored)) usable = find_outside(stored, folder_of(path), saved_in);
  });
  try {
    check_options(options);
    check_recipe(plan.recipe);
  } catch (const InputError& error) {
    reject("{}: {}", path.string(), error.what());
  }
  return plan;
}

std::string format_plan(const Settings& plan, const fs::path& path) {
  const PlanRequest& options = plan.options;
  OrderedJson json = format_header("plan", kPlanVersion);
  json["model"] = stored_path(plan.model, folder_of(path));
  put(json, "backend", options.backend);
  put(json, "devices", options.devices);
  put(json, "batch", options.batch);
  put(json, "micro_batches", options.micro_batches);
  put(json, "schedule", options.schedule);
  if (!options.schedule_csv.empty()) json["schedule_csv"] = options.schedule_csv;
  put(json, "stage_streams", options.stage_streams);
  put(json, "sync_streams", options.sync_streams);
  put(json, "overlap", options.overlap);
  if (options.precision) json["precision"] = word_of(*options.precision);
  put(json, "bandwidth", options.bandwidth);
  put(json, "memory", options.memory);
  if (!options.speeds.empty()) json["speeds"] = options.speeds;
  if (!options.device_order.empty()) json["device_order"] = options.device_order;
  if (!options.machine.empty()) json["machine"] = stored_path(options.machine, folder_of(path));
  if (!options.pinned.empty()) json["pinned"] = options.pinned;
  if (options.module_cuts) json["module_cuts"] = true;
  json["training"] = recipe_json(plan.recipe, folder_of(path));
  for_each_path(json, plan, [&](const std::string& stored, const std::string& /*usable*/) {
    if (leads_outside(stored)) json["saved_in"] = folder_of(path).string();
  });
  if (plan.run && plan.run->folder.empty()) json["run"] = run_record_json(*plan.run);
  if (!options.stage_nodes.empty()) {
    json["stages"] = stages_json(options);
  } else {
    put(json, "stages", options.stages);
    if (!options.cut_after.empty()) json["cut_after"] = options.cut_after;
    if (!options.replicas.empty()) json["replicas"] = options.replicas;
    if (!options.layer_streams.empty()) json["layer_streams"] = options.layer_streams;
    if (!options.recompute.empty()) json["recompute"] = options.recompute;
  }
  return dump_json(json, 2) + "\n";
}

Settings read_plan(const fs::path& path) { return parse_plan(read_file(path), path); }

void write_plan(const fs::path& path, const Settings& plan) { write_file(path, format_plan(plan, path)); }

}  // namespace stagecraft
