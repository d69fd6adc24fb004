#include "core/model/products.h"

#include <algorithm>
#include "core/model/flops.h"
#include "core/model/operators.h"

namespace stagecraft {
namespace {

double size_at(const Graph& graph, ValueId id, int from_end) {
  if (id == kNoValue) return 1;
  const Shape& shape = graph.values[id].type.shape;
  return std::ssize(shape) < from_end ? 1
                                      : static_cast<double>(std::max<std::int64_t>(1, shape[shape.size() - from_end]));
}

double elements_of(const Graph& graph, ValueId id) {
  return std::max(1.0, static_cast<double>(graph.values[id].type.elements()));
}

ProductShape convolution_shape(const Graph& graph, const Layer& layer, double multiplications) {
  const Shape& weight = graph.values[layer.weight].type.shape;
  const auto groups = static_cast<double>(layer.groups), filters = static_cast<double>(weight[0]);
  const double depth = elements_of(graph, layer.weight) / filters;
  return {.kind = ProductShape::Kind::convolution,
          .batches = groups,
          .rows = multiplications / (depth * filters),
          .depth = depth,
          .columns = filters / groups,
          .taps = depth / static_cast<double>(weight[1]),
          .strided = std::ranges::any_of(layer.stride, [](std::int64_t it) { return it > 1; })};
}

}  // namespace

ProductShape product_shape_of(const Graph& graph, const Operation& operation, double flops) {
  // Below this, the operations are those of an elementwise operator.
  constexpr double kLeastDepth = 1;
  if (operation.results.empty() || operation.results[0] == kNoValue) return {};
  const ValueId result = operation.results[0];
  const double samples = std::max(1, graph.example_batch), multiplications = flops / 2 / samples,
               made = elements_of(graph, result) / samples;
  if (multiplications < kLeastDepth * made || plain_name(operation).starts_with("fft_")) return {};
  if (const auto layer = layer_of(graph, operation); layer && layer->kind == Layer::Kind::convolution)
    return convolution_shape(graph, *layer, multiplications);
  const double rows = size_at(graph, result, 2), columns = size_at(graph, result, 1);
  if (operation.target == kAttention) {
    const Argument* causal = operation.find("is_causal");
    return {.kind = ProductShape::Kind::attention,
            .batches = made / (rows * columns),
            .rows = rows,
            .depth = columns,
            .columns = size_at(graph, operation.value_of("key"), 2),
            .causal = causal != nullptr && causal->as<bool>() != nullptr && *causal->as<bool>()};
  }
  const std::string_view name = plain_name(operation);
  const ValueId other = operation.value_of("other");
  const bool is_batched =
      name.ends_with("bmm") || name == "einsum" || (other != kNoValue && graph.values[other].type.shape.size() > 2);
  if (is_batched) return {ProductShape::Kind::batched, made / (rows * columns), rows, multiplications / made, columns};
  const double experts = operation.target == kExperts ? size_at(graph, operation.value_of("weight"), 3) : 1;
  return {ProductShape::Kind::linear, experts, made / columns / experts, multiplications / made, columns};
}

}  // namespace stagecraft
