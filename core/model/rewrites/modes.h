#pragma once

#include "core/model/graph.h"

namespace stagecraft {

/// Makes one graph of a model's two, both normalised, so that one plan can train and evaluate it. They share the
/// operations that differ at most in a flag such as dropout's. Each other operation runs in its own mode alone:
///
///     training:    a = f(x); b = a + noise; g(b)        a = f(x); b = a + noise (training); g(by_mode(b, a))
///     evaluation:  a = f(x);                g(a)
void merge_modes(Graph& graph, const Graph& evaluation);

}  // namespace stagecraft
