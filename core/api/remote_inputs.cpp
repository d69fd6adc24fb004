#include "core/api/remote_inputs.h"

#include <regex>
#include "core/api/file_kind.h"
#include "core/api/open.h"
#include "core/base/files.h"
#include "core/base/run_layout.h"
#include "core/data/store/catalogue.h"
#include "core/plan/plan_file.h"
#include "core/plan/profile_file.h"
#include "core/remote/remote_run.h"
#include "core/remote/transfers.h"
#include "core/run/state_dict.h"

namespace stagecraft {

std::string RemoteInputs::named_there(const std::string& given) {
  return given.starts_with("~/") ? server_.facts().at("home").get<std::string>() + given.substr(1) : given;
}

std::string RemoteInputs::copy(const std::filesystem::path& path) {
  const std::filesystem::path whole = std::filesystem::absolute(path).lexically_normal();
  const std::string name = (whole.has_filename() ? whole : whole.parent_path()).filename();
  Shipment shipment;
  add_to_shipment(shipment, name, path);
  if (shipment.empty()) reject("{}: has no files to copy.", path.string());
  return upload(server_, shipment, activity_) + "/" + name;
}

std::string RemoteInputs::copy_with_neighbours(const std::filesystem::path& file,
                                               const std::function<bool(const std::string&)>& belongs) {
  Shipment shipment;
  for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::absolute(file).parent_path())) {
    const std::string name = entry.path().filename();
    if (name == file.filename() || (is_file(entry.path()) && belongs(name)))
      add_to_shipment(shipment, name, entry.path());
  }
  return upload(server_, shipment, activity_) + "/" + file.filename().string();
}

std::string RemoteInputs::plan_text(const std::filesystem::path& file, bool keeps_record) {
  if (!options_.resumed.empty()) {
    // It gives only the layout. Read as if it lay there, the run's own plan has the target's paths.
    Settings plan = read_plan(file);
    const Settings own = parse_plan(read_file(options_.resumed / kPlanFile),
                                    read_remote_run(options_.resumed).folder() + "/" + kPlanFile);
    std::tie(plan.model, plan.recipe.data, plan.recipe.weights) =
        std::tie(own.model, own.recipe.data, own.recipe.weights);
    return format_plan(plan, upload_place(server_) / kPlanFile);
  }
  Settings plan = open_source(file).settings;
  if (is_file(plan.model) && kind_of(plan.model) == FileKind::profile) plan.model = read_profile(plan.model).model;
  plan.model = model(plan.model);
  plan.recipe.weights = weights(plan.recipe.weights);
  if (!options_.replaces_data) plan.recipe.data = data(plan.recipe.data);
  plan.options.machine.clear();
  plan.options.calibration.clear();
  if (plan.run && keeps_record) plan.run->folder.clear();
  return format_plan(plan, upload_place(server_) / kPlanFile);
}

std::string RemoteInputs::run(const std::filesystem::path& folder) {
  if (is_remote_run(folder) && read_remote_run(folder).target == server_.name())
    return read_remote_run(folder).folder();
  Shipment shipment{{kPlanFile, plan_text(folder / kPlanFile, true)}, {kWeightsFile, weights_file_in(folder)}};
  for (const char* name : {kStatusFile, kClassesFile, kModelFolder, kAdapterFolder})
    add_to_shipment(shipment, name, folder / name);
  return upload(server_, shipment, activity_);
}

std::string RemoteInputs::model(const std::string& given) {
  if (is_remote_run(given) || is_run_folder(given)) return run(given);
  if (has_entry(given, "config.json")) return copy(given);
  if (!is_file(given)) return named_there(given);
  const FileKind kind = kind_of(given);
  if (kind == FileKind::plan)
    return upload(server_, {{kPlanFile, plan_text(given, false)}}, activity_) + "/" + kPlanFile;
  if (kind != FileKind::hub_config) return copy(given);
  static const std::regex kOfTokenizers(
      "(tokenizer|vocab|merges|special_tokens|added_tokens|chat_template|preprocessor|spiece|sentencepiece).*");
  return copy_with_neighbours(given, [](const std::string& name) { return std::regex_match(name, kOfTokenizers); });
}

std::string RemoteInputs::weights(const std::string& given) {
  const auto is_there = [&](const std::filesystem::path& run) {
    return is_remote_run(run) && read_remote_run(run).target == server_.name() && !read_remote_run(run).fetched_step;
  };
  const std::filesystem::path path = given;
  if (is_there(path)) return read_remote_run(path).folder();
  if (is_there(path.parent_path()))
    return std::filesystem::path(read_remote_run(path.parent_path()).folder()) / path.filename();
  if (std::error_code error; !std::filesystem::exists(path, error)) return named_there(given);
  const std::filesystem::path file = weights_file_in(given);
  static const std::regex kShard(R"(.*-\d{5}-of-\d{5}\.\w+)");
  const bool is_sharded = file.extension() == ".json" || std::regex_match(file.filename().string(), kShard);
  return copy_with_neighbours(file, [&](const std::string& name) {
    return name == kClassesFile || (is_sharded && std::regex_match(name, kShard));
  });
}

std::string RemoteInputs::data(const std::string& given) {
  if (!options_.copies_data) return named_there(given);
  if (may_hold_data(given)) return copy(given);
  const NamedData* named = find_named_data(given);
  if (given.empty() || (named != nullptr && named->generated())) return given;
  if (named == nullptr || !named->ready())
    refuse("no-data-to-copy", "@data {}: is not on this machine, so it cannot be copied.", given);
  return copy(named->path());
}

std::string RemoteInputs::value(const std::string& option, const std::string& given) {
  if (option == "data") return data(given);
  if (option == "weights") return weights(given);
  return option == "schedule" && is_file(given) ? copy(given) : given;
}

}  // namespace stagecraft
