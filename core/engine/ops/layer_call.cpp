#include "core/engine/ops/layer_call.h"

#include "core/engine/ops/layer_passes.h"
#include "core/engine/ops/own_backward.h"
#include "core/engine/runtime/layer_streams.h"

namespace stagecraft {

Call make_layer_call(const Layer& layer, ValueId result, StageState& state) {
  if (!has_own_passes(layer, state)) return {};
  return [layer, result, &state](Frame& frame, const PassContext& pass) {
    const LayerPasses passes(layer, state, pass);
    const at::Tensor input = layer_input(layer, state, frame);
    KeptProduct* kept = pass.products != nullptr ? &(*pass.products)[result] : nullptr;
    const bool is_kept = kept != nullptr && kept->tensor.defined() && kept->tensor._version() == kept->version;
    // Autograd would rebuild the history of a view from its base, and lose ours.
    const at::Tensor output =
        (is_kept ? this_stream().adopt(kept->tensor) : passes.forward(input.detach())).variable_data();
    if (kept != nullptr) *kept = pass.mode == Mode::train ? KeptProduct{output, output._version()} : KeptProduct();
    set_backward(
        {input}, {output}, {input},
        [passes, to_input = input.requires_grad()](const Tensors& saved, const Tensors& gradients) {
          return Tensors{passes.backward(saved[0], gradients[0], to_input)};
        },
        passes.trains());
    frame[result] = output;
  };
}

}  // namespace stagecraft
