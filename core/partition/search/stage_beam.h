#pragma once

#include <optional>

#include "core/partition/search/load_graph.h"

namespace stagecraft {

/// Lays the stages one after another under a limit on the load, each as far as annealing its end can get it, and keeps
/// the best few ends for the next. That hands all spare room on to the later stages, which moves among finished stages
/// rarely do. Returns the best assignment found below `ceiling` when the budget is spent. Memory is left out.
std::optional<Assignment> search_by_beam(const LoadGraph& graph, double floor, double ceiling, Budget& budget);

}  // namespace stagecraft
