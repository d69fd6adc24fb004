#pragma once

#include <string>
#include <vector>

#include "core/model/dag.h"

namespace stagecraft {

inline constexpr int kMaxDrawnNodes = 5'000;
/// Graphviz lays out a bend wherever an edge passes a row of nodes, which is what makes a DenseNet slow.
inline constexpr int kMaxDrawnBends = 40'000;

/// The graph in Graphviz's language. With `stage_of`, nodes show their stage, and the edges between stages are bold.
std::string graph_dot(const Dag& dag, const std::vector<int>& stage_of = {});

/// The same, drawn by `dot`, which may take seconds. Throws InputError past either limit.
std::string graph_svg(const Dag& dag, const std::vector<int>& stage_of = {});

}  // namespace stagecraft
