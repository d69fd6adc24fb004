#include "core/hub/hub_model.h"

#include <map>
#include "core/base/files.h"
#include "core/base/hub_names.h"
#include "core/base/run_layout.h"
#include "core/data/store/catalogue.h"
#include "core/hub/python.h"
#include "core/io/diagnostic_json.h"
#include "core/io/safetensors.h"
#include "core/settings/choices.h"
#include "core/settings/run_record.h"

namespace stagecraft {
namespace {

/// With the model's files found, and downloaded if need be.
OrderedJson located(const HubRequest& request) {
  const Recipe& recipe = request.recipe;
  const bool is_path = request.has_data && (may_hold_data(recipe.data) || find_named_data(recipe.data) == nullptr);
  const auto or_null = [](std::optional<int> it) { return it ? OrderedJson(*it) : OrderedJson(); };
  OrderedJson json{{"action", "locate"},
                   {"name", request.model},
                   {"cache", (cache_folder() / "hugging-face").string()},
                   {"data", is_path ? OrderedJson(recipe.data) : OrderedJson()},
                   {"needs_weights", request.needs_weights},
                   {"settled", request.settled.empty() ? OrderedJson::object() : OrderedJson::parse(request.settled)}};
  json["recipe"] = {{"task", word_of(recipe.task)},
                    {"text_column", recipe.text_column},
                    {"label_column", recipe.label_column},
                    {"answer_column", recipe.answer_column},
                    {"sequence_length", or_null(recipe.sequence_length)},
                    {"image_size", or_null(recipe.image_size)},
                    {"mean", recipe.mean},
                    {"std", recipe.deviation},
                    {"seed", recipe.seed}};
  json["located"] = ask_python(json, request.activity, request.stop);
  return json;
}

std::vector<std::string> classes_in(const Recipe& recipe) {
  const auto data = open_dataset(recipe.data);
  const DataSpec& spec = data->spec();
  if (spec.kind == DataKind::tokens || spec.class_names.size() == 1)
    refuse("needs-class-folders", "@data {}: the model classifies images. Give a folder with one for each class.",
           recipe.data);
  std::vector<std::string> names = spec.class_names;
  for (std::size_t number = names.size(); number < static_cast<std::size_t>(spec.classes); ++number)
    names.push_back(std::to_string(number));
  return names;
}

SavedTensors tensors_at(const Json& places) {
  std::map<std::string, SafetensorsFile> files;
  SavedTensors tensors;
  for (const auto& [name, place] : places.items()) {
    const std::string path = place.at(0), key = place.at(1);
    const SafetensorsFile& file = files.try_emplace(path, path).first->second;
    if (file.find(key) == nullptr) reject("{}: has lost its tensor '{}'. Run the command again.", path, key);
    tensors[name] = {*file.find(key), [file, key](std::span<std::byte> out) { file.read(key, 0, out); }};
  }
  return tensors;
}

}  // namespace

void HubModel::add_to(DataRequest& request) const {
  request.pads_to_longest = !ragged;
  if (images) request.images = images;
}

HubModel prepare_hub_model(const HubRequest& request) {
  OrderedJson json = located(request);
  const bool needs_classes = json["located"]["needs_classes"] == true && request.has_data && request.settled.empty();
  json["classes"] = needs_classes ? classes_in(request.recipe) : std::vector<std::string>();
  json["action"] = "prepare";
  const std::string config = json["located"]["config"];
  json["built_in"] = request.builds && request.builds(config);
  const Json answer = ask_python(json, request.activity, request.stop);
  const Members members(answer, request.model);
  HubModel model{.graph = members.required<std::string>("graph"),
                 .weights = tensors_at(answer.at("weights")),
                 .settled = answer.at("settled").dump(),
                 .config = config};
  members.read("length", model.length);
  members.read("has_mask", model.has_mask);
  members.read("head", model.head);
  members.read("has_new_head", model.has_new_head);
  members.read("task", model.task);
  members.read("problem", model.problem);
  members.read("labels", model.labels);
  members.read("tokens", model.tokens);
  members.read("ragged", model.ragged);
  members.read("fingerprint", model.fingerprint);
  if (members.find("images") != nullptr) model.images = read_image_settings(members.object("images"));
  for (const Json& note : answer.at("notes")) model.notes.push_back(read_diagnostic(note));
  return model;
}

Json ask_about(const HubRequest& request, const char* action, const OrderedJson& arguments) {
  OrderedJson json = located(request);
  json.update(arguments);
  json["action"] = action;
  return ask_python(json, request.activity, request.stop);
}

Recipe usual_recipe(const std::string& model) {
  Recipe recipe;
  if (!is_hub_model(model)) return recipe;
  recipe = {.optimizer = Optimizer::adamw, .batch = 8};
  if (!is_pretrained(model)) return recipe;
  recipe.fine_tune = true;
  recipe.epochs = 3;
  recipe.lr_schedule = RateSchedule::linear;
  recipe.clip_norm = 1;
  return recipe;
}

}  // namespace stagecraft
