#pragma once

#include <filesystem>
#include <memory>
#include <stop_token>
#include "core/base/activity.h"
#include "core/data/dataset.h"
#include "core/io/json.h"
#include "core/io/saved_tensor.h"
#include "core/settings/recipe.h"

namespace stagecraft {

/// What Python is asked about a Hugging Face model.
struct HubRequest {
  std::string model;
  Recipe recipe;
  std::string settled;  ///< as in RunRecord, to resume or use a run
  bool has_data = true;
  bool needs_weights = true;
  Activity activity;
  std::stop_token stop;
  /// Whether the caller builds the causal language model of that config.json by itself, so that it needs no export.
  std::function<bool(const std::filesystem::path&)> builds;
};

/// A Hugging Face model and its data, as the trainer reads them. The files are in the cache.
struct HubModel {
  std::filesystem::path graph;  ///< a .pt2 without weights; empty if the caller builds it
  SavedTensors weights;
  std::vector<std::string> head;  ///< the parameters of a classifier's head, and any others that start fresh
  bool has_new_head = false;
  std::string task;     ///< as `--task`, or "image-classification", or "own"
  std::string problem;  ///< Transformers' `problem_type`; empty unless it has labels
  std::vector<std::string> labels;
  std::string tokens;  ///< the folder of the tokenized data; empty for data that is read as it is
  bool ragged = false;
  std::optional<ImageSettings> images;
  std::string fingerprint;
  std::string settled;
  std::vector<Diagnostic> notes;
  std::filesystem::path config;
  // For a graph that the caller builds.
  std::int64_t length = 0;
  bool has_mask = false;

  /// Where the recipe's data is opened from.
  std::string data_source(const std::string& given) const { return tokens.empty() ? given : tokens; }
  /// Adds how the model wants its data.
  void add_to(DataRequest& request) const;
};

/// Downloads, tokenizes and exports, as far as the caches lack it. Throws InputError.
HubModel prepare_hub_model(const HubRequest& request);

/// Has Python carry out `action` for the model, with these arguments beside the request's.
Json ask_about(const HubRequest& request, const char* action, const OrderedJson& arguments);

/// The settings that such a model starts with: those of Transformers' Trainer if it is pretrained.
Recipe usual_recipe(const std::string& model);

}  // namespace stagecraft
