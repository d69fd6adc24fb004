#pragma once

#include "core/model/operators.h"

namespace stagecraft {

/// Rewrites the graph so that its edges tell the whole truth about in-place operators, and any cut can be trained.
///
/// A write after which nothing reads the old content stays as it is, as `relu_` does. Any other becomes a block that
/// copies the base tensor, writes into the copy, and yields it; later readers take their views of that copy:
///
///     s = slice(h); mul_(s, 3); linear(h)    ->    h1 = {c = copy(h); mul_(slice(c), 3); c}; linear(h1)
///
/// A buffer that was written gets a `kStore` of its last version.
void resolve_writes(Graph& graph, const AliasingOf& aliasing_of);

}  // namespace stagecraft
