#pragma once

#include <string>
#include <vector>

#include "core/engine/model.h"
#include "core/io/safetensors.h"
#include "core/io/saved_tensor.h"
#include "core/run/partial_weights.h"

namespace stagecraft {

// These give a model its weights, each over those before, and throw InputError if they do not fit it.

/// Under the model's names, as a Hugging Face model's own are.
void lay_over(Model& model, const SavedTensors& tensors);
/// A whole model's, as users have saved them.
void attach_base(Model& model, const LayeredWeights& weights);
/// What runs have trained over those. The model must have its adapters.
void attach_trained(Model& model, const LayeredWeights& weights, const std::string& path);

/// The names of the file's weights that the graph has no place for.
std::vector<std::string> unused_weights(const Graph& graph, const SafetensorsFile& file);

/// Throws InputError if a tensor has no data to start from.
void check_runnable(const Model& model);

}  // namespace stagecraft
