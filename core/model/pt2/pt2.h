#pragma once

#include <filesystem>

#include "core/model/graph.h"

namespace stagecraft {

/// The graph in a file from `torch.export.save`, not yet normalised. Weights stay in the file. Nothing is unpickled.
Graph read_pt2(const std::filesystem::path& path);

}  // namespace stagecraft
