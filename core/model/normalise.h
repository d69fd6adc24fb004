#pragma once

#include "core/model/operators.h"

namespace stagecraft {

/// Brings an imported or built graph into the form that planning and training rely on: BatchNorm is one operation with
/// its counter, writes have edges (see `resolve_writes`), views work in any layout, and nothing dead is left.
/// Adds to the graph's notes. Throws InputError for an operator that cannot run.
void normalise(Graph& graph, const AliasingOf& aliasing_of);

/// After a rewrite of a normalised graph: removes what is dead, and makes the names unique.
void tidy(Graph& graph);

/// Whether it has operators that differ between the modes, and none of them trains.
bool is_in_eval_mode(const Graph& graph);

}  // namespace stagecraft
