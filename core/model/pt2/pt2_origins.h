#pragma once

#include "core/io/json.h"
#include "core/model/graph.h"

namespace stagecraft::pt2 {

/// An export notes, for each operator, the function that was called and the frames named `forward` on the stack. Puts
/// back a `detach` that decomposing has turned into an alias, and sets the operation's doubt.
void read_origin(const Json& notes, Operation& operation);

}  // namespace stagecraft::pt2
