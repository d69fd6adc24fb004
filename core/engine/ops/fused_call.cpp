#include "core/engine/ops/fused_call.h"

#include "core/engine/ops/batch_norm_call.h"
#include "core/engine/ops/calls.h"
#include "core/engine/ops/head_call.h"
#include "core/engine/ops/row_calls.h"
#include "core/engine/state/stage_state.h"

namespace stagecraft {
namespace {

struct KernelMaker {
  FusedKernel operator()(const BatchNormFusion& fusion) const { return make_batch_norm_call(fusion, state); }
  FusedKernel operator()(const HeadFusion& fusion) const { return make_head_call(fusion, last, state); }
  template <typename Form>
  FusedKernel operator()(const Form& fusion) const {
    return [fusion](Frame& frame, const PassContext&) { return run_fused(fusion, frame); };
  }

  const Operation& last;
  StageState& state;
};

}  // namespace

FusedCall make_fused_call(const Fusion& fusion, StageState& state) {
  const Model& model = state.model();
  std::vector<ValueId> results;
  for (const int member : fusion.operations) results.push_back(model.graph.operations[member].results[0]);
  const Operation& last = model.graph.operations[fusion.operations.back()];
  const FusedKernel kernel = std::visit(KernelMaker{last, state}, fusion.form);
  if (!kernel || std::ranges::any_of(results, [&](ValueId id) { return model.masks.contains(id); })) return {};
  return [kernel, results, &last, &state](Frame& frame, const PassContext& pass) {
    at::Tensor output;
    run_as(last, state, [&] { output = kernel(frame, pass); });
    for (const ValueId id : results) {
      if (output.defined() && frame[id].isNone()) frame[id] = output;
    }
    return output.defined();
  };
}

}  // namespace stagecraft
