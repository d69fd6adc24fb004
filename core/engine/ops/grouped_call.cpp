#include "core/engine/ops/grouped_call.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>

namespace stagecraft {

bool is_product_by_groups(const Graph& graph, const Operation& operation) {
  if (operation.target != "aten::_grouped_mm" || operation.value_of("offs") == kNoValue ||
      operation.value_of("bias") != kNoValue)
    return false;
  const TensorType &rows = graph.values[operation.value_of("self")].type,
                   &experts = graph.values[operation.value_of("mat2")].type;
  constexpr std::int64_t kAligned = 8;
  return rows.shape.size() == 2 && experts.shape.size() == 3 &&
         (rows.dtype != DType::bfloat16 || experts.shape[1] % kAligned != 0 || experts.shape[2] % kAligned != 0);
}

Call make_experts_call(const Operation& operation) {
  return [&operation](Frame& frame, const PassContext&) {
    const at::Tensor input = frame[operation.value_of("input")].toTensor(),
                     choice = frame[operation.value_of("choice")].toTensor();
    const std::vector<at::Tensor> experts = frame[operation.value_of("weight")].toTensor().unbind(0);
    const at::Tensor order = choice.flatten().argsort(/*stable=*/true, 0);
    const at::Tensor counts = choice.flatten().cpu().bincount({}, std::ssize(experts));
    // The first product has one input for all of a token's experts.
    const at::Tensor rows = input.flatten(0, -2).index_select(0, order.div(choice.size(-1) / input.size(-2), "floor"));
    std::vector<at::Tensor> parts = rows.split_with_sizes({counts.const_data_ptr<std::int64_t>(), experts.size()});
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = parts[i].mm(experts[i].t());
    frame[operation.results[0]] = at::cat(parts).index_select(0, order.argsort()).unflatten(0, choice.sizes());
  };
}

Call make_grouped_call(const Operation& operation) {
  return [&operation](Frame& frame, const PassContext&) {
    const at::Tensor rows = frame[operation.value_of("self")].toTensor();
    const at::Tensor ends = frame[operation.value_of("offs")].toTensor().to(at::kCPU, at::kLong).contiguous();
    Shape sizes;
    std::int64_t used = 0;
    for (const std::int64_t end : std::span(ends.const_data_ptr<std::int64_t>(), ends.numel()))
      sizes.push_back(end - std::exchange(used, end));
    std::vector<at::Tensor> parts = rows.narrow(0, 0, used).split_with_sizes(sizes);
    const std::vector<at::Tensor> experts = frame[operation.value_of("mat2")].toTensor().unbind(0);
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = parts[i].mm(experts.at(i));
    const at::Tensor products = at::cat(parts).to(rows.scalar_type());
    frame[operation.results[0]] =
        used == rows.size(0) ? products : at::constant_pad_nd(products, {0, 0, 0, rows.size(0) - used});
  };
}

}  // namespace stagecraft
