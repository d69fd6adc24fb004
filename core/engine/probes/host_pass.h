#pragma once

#include <map>
#include <vector>

#include "core/engine/model.h"
#include "core/engine/ops/call.h"
#include "core/engine/state/weight_source.h"

namespace stagecraft {

/// Computes some of a model's values on the calling thread, as in an evaluation, and outside any plan. Only the
/// parameters of one operation are in memory at a time.
class HostPass {
 public:
  /// Each trainable parameter gets `noise` times a normal draw added, the same in every run.
  HostPass(const Model& model, std::vector<ValueId> wanted, double noise = 0);

  /// For each set of inputs, as in Graph::inputs, a frame with the wanted values. `mode` chooses among a model's two
  /// graphs.
  std::vector<Frame> run(const std::vector<std::vector<at::Tensor>>& inputs, Mode mode = Mode::evaluate);

 private:
  at::Tensor load(const State& state);

  const Model& model_;
  std::vector<ValueId> wanted_;
  double noise_;
  std::vector<int> state_of_;
  struct Step {
    const Operation* operation;
    Call call;
  };
  std::vector<Step> steps_;
  std::map<ValueId, const Operation*> last_reader_;
  WeightSource source_;
  std::map<ValueId, at::Tensor> buffers_;
};

}  // namespace stagecraft
