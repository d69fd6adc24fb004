#pragma once

#include "core/model/nodes.h"

namespace stagecraft {

/// Sets what the shapes tell of each node's and tensor's size: operations and bytes for one sample. Lists the
/// operators of unknown cost.
void count_work(const Graph& graph, Nodes& nodes);

}  // namespace stagecraft
