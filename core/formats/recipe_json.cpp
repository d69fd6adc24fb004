#include "core/formats/recipe_json.h"

#include "core/formats/settings_json.h"
#include "core/plan/stored_path.h"

namespace stagecraft {

namespace fs = std::filesystem;

OrderedJson recipe_json(const Recipe& recipe, const fs::path& folder) {
  OrderedJson json{{"data", stored_path(recipe.data, folder, PathKind::data)}, {"epochs", recipe.epochs}};
  put(json, "steps", recipe.steps);
  json["optimizer"] = word_of(recipe.optimizer);
  put(json, "lr", recipe.lr);
  json["momentum"] = recipe.momentum;
  put(json, "weight_decay", recipe.weight_decay);
  json["lr_schedule"] = word_of(recipe.lr_schedule);
  json["warmup_steps"] = recipe.warmup_steps;
  put(json, "clip_norm", recipe.clip_norm);
  json["loss"] = word_of(recipe.loss);
  json["seed"] = recipe.seed;
  if (!recipe.weights.empty()) json["weights"] = stored_path(recipe.weights, folder);
  json["freeze"] = recipe.freeze;
  json["shuffle"] = recipe.shuffle;
  json["augment"] = recipe.augment;
  json["evaluate"] = recipe.evaluate;
  const Recipe usual;
  const auto put_unusual = [&](const char* key, auto member) {
    if (recipe.*member != usual.*member) json[key] = recipe.*member;
  };
  put_unusual("kernels", &Recipe::kernels);
  put_unusual("nesterov", &Recipe::nesterov);
  put_unusual("label_smoothing", &Recipe::label_smoothing);
  put_unusual("final_lr", &Recipe::final_lr);
  put_unusual("lr_switch", &Recipe::lr_switch);
  put_unusual("cuda_graphs", &Recipe::cuda_graphs);
  put(json, "checkpoint_every", recipe.checkpoint_every);
  put_unusual("mean", &Recipe::mean);
  put_unusual("std", &Recipe::deviation);
  put(json, "image_size", recipe.image_size);
  put(json, "test_share", recipe.test_share);
  put(json, "sequence_length", recipe.sequence_length);
  put(json, "flip", recipe.flip);
  put_unusual("output", &Recipe::output);
  put(json, "class_axis", recipe.class_axis);
  put_unusual("ignore_index", &Recipe::ignore_index);
  put_unusual("as_exported", &Recipe::as_exported);
  put_unusual("byte_tokens", &Recipe::byte_tokens);
  return json;
}

Recipe read_recipe(const Members& members, const fs::path& folder) {
  members.allow_only({"data",      "steps",        "epochs",       "optimizer",        "lr",
                      "momentum",  "weight_decay", "lr_schedule",  "warmup_steps",     "clip_norm",
                      "loss",      "seed",         "weights",      "freeze",           "shuffle",
                      "augment",   "evaluate",     "nesterov",     "label_smoothing",  "final_lr",
                      "lr_switch", "cuda_graphs",  "kernels",      "checkpoint_every", "mean",
                      "std",       "image_size",   "test_share",   "sequence_length",  "flip",
                      "output",    "class_axis",   "ignore_index", "as_exported",      "byte_tokens"});
  Recipe recipe;
  members.read("data", recipe.data);
  members.read("steps", recipe.steps);
  members.read("epochs", recipe.epochs);
  read_choice<Optimizer>(members, "optimizer", recipe.optimizer);
  members.read("lr", recipe.lr);
  members.read("momentum", recipe.momentum);
  members.read("weight_decay", recipe.weight_decay);
  read_choice<RateSchedule>(members, "lr_schedule", recipe.lr_schedule);
  members.read("warmup_steps", recipe.warmup_steps);
  members.read("clip_norm", recipe.clip_norm);
  read_choice<Loss>(members, "loss", recipe.loss);
  members.read("seed", recipe.seed);
  members.read("weights", recipe.weights);
  members.read("freeze", recipe.freeze);
  members.read("shuffle", recipe.shuffle);
  members.read("augment", recipe.augment);
  members.read("evaluate", recipe.evaluate);
  members.read("kernels", recipe.kernels);
  members.read("nesterov", recipe.nesterov);
  members.read("label_smoothing", recipe.label_smoothing);
  members.read("final_lr", recipe.final_lr);
  members.read("lr_switch", recipe.lr_switch);
  members.read("cuda_graphs", recipe.cuda_graphs);
  members.read("checkpoint_every", recipe.checkpoint_every);
  members.read("mean", recipe.mean);
  members.read("std", recipe.deviation);
  members.read("image_size", recipe.image_size);
  members.read("test_share", recipe.test_share);
  members.read("sequence_length", recipe.sequence_length);
  members.read("flip", recipe.flip);
  members.read("output", recipe.output);
  members.read("class_axis", recipe.class_axis);
  members.read("ignore_index", recipe.ignore_index);
  members.read("as_exported", recipe.as_exported);
  members.read("byte_tokens", recipe.byte_tokens);
  recipe.data = usable_path(recipe.data, folder, PathKind::data);
  recipe.weights = usable_path(recipe.weights, folder);
  return recipe;
}

}  // namespace stagecraft
