#pragma once

#include <vector>
#include "core/model/dag.h"
#include "core/plan/plan.h"

namespace stagecraft {

/// A repeated block of the model, or the nodes between such blocks, as far as they are in one stage. It is what is
/// recomputed at a time, and whose sharded weights are gathered at a time.
struct StageBlock {
  std::vector<int> nodes;  ///< ascending
  bool repeated = false;
  bool recomputed = false;
  bool backward = false;
  /// Its segments compute and exchange in turn, so there is one more of the first kind than it has collectives.
  int first_segment = 0;
  std::vector<int> collectives;  ///< in the TensorSplit
  std::vector<int> buckets;      ///< that are gathered for it

  int last_segment() const { return first_segment + 2 * static_cast<int>(collectives.size()); }
};

/// The run of one segment, within a pass.
struct PassStep {
  enum class Phase { forward, repeat, backward };
  Phase phase = Phase::forward;
  int block = 0;
  int segment = 0;
  bool exchanges = false;
};

/// What the passes of a stage are made of. A plain stage is one block of one segment.
struct StageScript {
  std::vector<StageBlock> blocks;
  std::vector<PassStep> steps;  ///< those of the forward pass, then those of the backward pass
  int forward_steps = 0;

  /// Whether the step is the last of its block in its pass.
  bool ends_block(int step) const;
};

/// Per stage. The blocks' buckets are left to `make_buckets`.
std::vector<StageScript> scripts_of(const Dag& dag, const Plan& plan);

}  // namespace stagecraft
