#pragma once

#include <string>
#include <vector>

#include "core/engine/model.h"
#include "core/io/safetensors.h"

namespace stagecraft {

/// Has the model start from the weights at `path`. Throws InputError if they do not fit it.
void attach_weights(Model& model, const std::string& path);

/// The names of the file's weights that the graph has no place for.
std::vector<std::string> unused_weights(const Graph& graph, const SafetensorsFile& file);

/// Throws InputError if a tensor has no data to start from.
void check_runnable(const Model& model);

}  // namespace stagecraft
