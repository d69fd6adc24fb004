#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/plan/profile.h"

namespace stagecraft {

/// Reads the `graph.txt` of PipeDream's profiler: a line per node, in ms and bytes, and a line per edge.
///
///     node2 -- ReLU() -- forward_compute_time=0.3, backward_compute_time=0.1, activation_size=64.0, parameter_size=0
///         node1 -- node2
///
/// `Input` nodes and their edges are dropped. Throws InputError naming `source` and the line at fault.
Profile parse_pipedream(std::string_view text, const std::string& source);
Profile read_pipedream(const std::filesystem::path& path);

}  // namespace stagecraft
