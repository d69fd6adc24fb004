#pragma once

#include <functional>
#include <vector>

#include "core/engine/ops/fused_call.h"

namespace stagecraft {

class StageState;

/// The operations of some nodes, ready to run in order. Each value leaves the frame after its last use.
class Routine {
 public:
  /// `nodes` ascend. `outputs` stay in the frame; the values that it only reads are never changed.
  Routine(const std::vector<int>& nodes, const std::vector<ValueId>& outputs, StageState& state);

  /// What it reads but does not make, state included.
  const std::vector<ValueId>& inputs() const { return inputs_; }
  /// `before` is told the index of each operation that is about to run.
  void run(Frame& frame, const PassContext& pass, const std::function<void(int)>& before = {}) const;

 private:
  struct Step {
    const Operation* source;
    int operation;
    Call call;
    ValueId copy_first = kNoValue;  ///< what it writes to, if someone else still needs that
    std::vector<ValueId> last_used;
    FusedCall fused;  ///< may stand in for the calls of `fused_steps`, from this one on
    int fused_steps = 0;
  };

  std::vector<Step> steps_;
  std::vector<ValueId> inputs_;
};

/// The values that these ascending nodes make and other nodes, or the loss, read.
std::vector<ValueId> outputs_of(const std::vector<int>& nodes, const StageState& state);

}  // namespace stagecraft
