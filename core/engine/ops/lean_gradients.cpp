#include "core/engine/ops/lean_gradients.h"

#include <ATen/ops/adaptive_avg_pool2d.h>
#include <ATen/ops/embedding.h>
#include "core/engine/ops/own_backward.h"
#include "core/engine/state/stage_state.h"
#include "core/model/fusion/matcher.h"

namespace stagecraft {
namespace {

/// It adds to the rows that it has read. On a GPU those additions would have no fixed order.
Call embedding_call(const Operation& operation, StageState& state) {
  if (!state.device().is_cpu()) return {};
  const ValueId table = operation.value_of("weight");
  const auto padding = number_in(operation, "padding_idx", -1);
  const Argument* by_frequency = operation.find("scale_grad_by_freq");
  if (state.bucket_of(table) < 0 || !state.is_stable_float32(table) || !padding ||
      (by_frequency != nullptr && *by_frequency->as<bool>()))
    return {};
  return [&operation, &state, table, padding = static_cast<std::int64_t>(*padding)](Frame& frame, const PassContext&) {
    const at::Tensor indices = frame[operation.value_of("indices")].toTensor();
    const at::Tensor rows = at::embedding(frame[table].toTensor().detach(), indices).variable_data();
    const auto add = [sum = state.gradient(table), padding](const Tensors& saved, const Tensors& gradients) {
      const at::Tensor places = saved[0].flatten(), terms = gradients[0].reshape({places.numel(), sum.size(1)});
      sum.index_add_(0, places, padding < 0 ? terms : terms.masked_fill(places.eq(padding).unsqueeze(1), 0));
      return Tensors();
    };
    set_backward({}, {rows}, {indices}, add, /*trains=*/true);
    frame[operation.results[0]] = rows;
  };
}

Call global_pool_call(const Operation& operation, const Model& model) {
  const Value& result = model.graph.values[operation.results[0]];
  const auto is_one = [](const Argument& size) {
    return size.as<std::int64_t>() != nullptr && *size.as<std::int64_t>() == 1;
  };
  const auto* sizes = operation.find("output_size")->as<Argument::List>();
  if (!model.kernels || !model.channels_last || result.type.shape.size() != 4 || sizes == nullptr ||
      !std::ranges::all_of(*sizes, is_one))
    return {};
  return [&operation](Frame& frame, const PassContext&) {
    const at::Tensor images = frame[operation.value_of("self")].toTensor();
    const at::Tensor means = at::adaptive_avg_pool2d(images.detach(), {1, 1}).variable_data();
    set_backward({images}, {means}, {}, [shape = images.sizes().vec()](const Tensors&, const Tensors& gradients) {
      return Tensors{gradients[0].div(shape[2] * shape[3]).expand(shape)};
    });
    frame[operation.results[0]] = means;
  };
}

}  // namespace

Call make_lean_gradient_call(const Operation& operation, StageState& state) {
  if (operation.target == "aten::adaptive_avg_pool2d") return global_pool_call(operation, state.model());
  return operation.target == "aten::embedding" ? embedding_call(operation, state) : Call();
}

}  // namespace stagecraft
