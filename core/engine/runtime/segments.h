#pragma once

#include <vector>
#include "core/engine/state/stage_state.h"
#include "core/schedule/script.h"

namespace stagecraft {

/// The nodes of a stage that run at a time, with a backward pass of their own: a collective, or what lies between two.
struct Segment {
  Call call;                     ///< empty if it has no nodes
  std::vector<ValueId> state;    ///< that it reads
  std::vector<ValueId> inputs;   ///< that other segments or stages make
  std::vector<ValueId> outputs;  ///< that they read
  /// What no later segment needs: of the forward pass, and of its own block.
  std::vector<ValueId> last_in_pass, last_in_block;
  bool has_loss = false;
};

/// Those of the script. `node_of` has the script's node for each of the state's model, unless they are the same.
std::vector<Segment> make_segments(const StageScript& script, const std::vector<int>& node_of, StageState& state,
                                   bool in_parallel);
/// What the block reads of other blocks and stages.
std::vector<ValueId> inputs_of(const StageBlock& block, const std::vector<Segment>& segments);

}  // namespace stagecraft
