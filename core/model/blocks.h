#pragma once

#include "core/model/dag.h"

namespace stagecraft {

/// Finds the repeated blocks: numbered sibling modules, such as `layers.0` and `layers.1`, with several layers each.
/// Each is a run of nodes, and they count from 0.
void mark_blocks(Dag& dag);
int block_count(const Dag& dag);
/// Those that have nodes in the stage.
int blocks_in(const Dag& dag, const std::vector<int>& stage_of, int stage);

}  // namespace stagecraft
