#pragma once

#include "core/engine/ops/call.h"
#include "core/model/operators.h"

namespace stagecraft {

class StageState;

/// Whether its weight and bias are stored float32 tensors, as LayerPasses needs them.
bool has_own_passes(const Layer& layer, const StageState& state);
/// Its input, in the type and the layout that it computes in.
at::Tensor layer_input(const Layer& layer, const StageState& state, const Frame& frame);

/// The products of a convolution or linear layer in one pass, outside autograd. Each is split by samples over the layer
/// streams, which write into slices of one result. It asks the state for the weight each time, since a sharded one is
/// not kept meanwhile.
class LayerPasses {
 public:
  LayerPasses(const Layer& layer, StageState& state, const PassContext& pass)
      : layer_(&layer), state_(&state), streams_(pass.streams), queue_(pass.weight_queue) {}

  bool trains() const;
  /// Writes `output` if that is given.
  at::Tensor forward(const at::Tensor& input, const at::Tensor& output = {}) const;
  /// Adds the weight's gradient straight into the flat buffer, at once or when the pass's WeightQueue runs. Returns the
  /// input's, if that is wanted.
  at::Tensor backward(const at::Tensor& input, const at::Tensor& gradient, bool to_input, bool may_defer = true) const;

 private:
  const Layer* layer_;
  StageState* state_;
  LayerStreams* streams_;
  std::shared_ptr<WeightQueue> queue_;
};

}  // namespace stagecraft
