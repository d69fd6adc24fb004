#pragma once

#include <map>
#include <vector>

#include "core/engine/ops/routine.h"
#include "core/engine/runtime/tape.h"
#include "core/engine/state/stage_state.h"
#include "core/plan/profile.h"

namespace stagecraft {

/// Runs neighbouring nodes forward and backward as a stage would, and charges the time to each.
class NodeTimer {
 public:
  NodeTimer(const std::vector<int>& nodes, StageState& state, LayerStreams& streams);

  /// Reads its inputs from `values`, and returns its outputs in a frame of their own. Adds to the nodes' times in
  /// `costs`; with `weigh`, also sets their bytes and kernels, which slows the pass and counts weight gradients as
  /// input gradients.
  Frame run(const Frame& values, bool weigh, Costs& costs) const;
  /// Both passes of all its nodes on other streams, with their branches at once.
  double seconds_on(LayerStreams& streams, const Frame& values);

 private:
  Frame frame_for(const Frame& values, Tape& tape) const;
  /// Takes the results of a forward pass from the frame, and gives a gradient for each.
  std::vector<at::Tensor> seeds_for(Frame& frame, HeadLoss& loss, Tape& tape, Frame& outputs) const;

  StageState& state_;
  LayerStreams& streams_;
  std::vector<ValueId> outputs_;
  Routine routine_;
  Call in_parallel_;
  std::vector<int> node_of_;  ///< per operation: the first of the nodes that needs it
  std::vector<int> nodes_;
  std::multimap<ValueId, int> nodes_by_weight_;  ///< the layers
};

}  // namespace stagecraft
