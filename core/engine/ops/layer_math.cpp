#include "core/engine/ops/layer_math.h"

#include <ATen/ops/convolution.h>
#include <ATen/ops/convolution_backward.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/linear.h>

namespace stagecraft::layer_math {
namespace {

/// As `linear` takes it: outputs by inputs.
at::Tensor oriented(const Layer& layer, const at::Tensor& matrix) {
  return layer.kind == Layer::Kind::addmm ? matrix.t() : matrix;
}

auto convolution_backward(const Layer& layer, const at::Tensor& gradient, const at::Tensor& input,
                          const at::Tensor& weight, std::array<bool, 3> wanted) {
  return at::convolution_backward(gradient, input, weight, gradient.size(1), layer.stride, layer.padding,
                                  layer.dilation, layer.transposed, layer.output_padding, layer.groups, wanted);
}

}  // namespace

Shape output_sizes(const Layer& layer, const at::Tensor& input, const at::Tensor& weight) {
  Shape sizes = input.sizes().vec();
  if (layer.kind != Layer::Kind::convolution) {
    sizes.back() = oriented(layer, weight).size(0);
    return sizes;
  }
  sizes[1] = layer.transposed ? weight.size(1) * layer.groups : weight.size(0);
  for (int i = 0; i + 2 < input.dim(); ++i) {
    const std::int64_t overhang = layer.dilation[i] * (weight.size(2 + i) - 1) + 1 - 2 * layer.padding[i];
    std::int64_t& size = sizes[2 + i];
    size = layer.transposed ? (size - 1) * layer.stride[i] + overhang + layer.output_padding[i]
                            : (size - overhang) / layer.stride[i] + 1;
  }
  return sizes;
}

at::Tensor forward(const Layer& layer, const at::Tensor& input, const at::Tensor& weight, const at::Tensor& bias) {
  if (layer.kind != Layer::Kind::convolution) return at::linear(input, oriented(layer, weight), bias);
  return at::convolution(input, weight, bias, layer.stride, layer.padding, layer.dilation, layer.transposed,
                         layer.output_padding, layer.groups);
}

at::Tensor input_gradient(const Layer& layer, const at::Tensor& gradient, const at::Tensor& input,
                          const at::Tensor& weight) {
  if (layer.kind != Layer::Kind::convolution) return gradient.matmul(oriented(layer, weight));
  return std::get<0>(convolution_backward(layer, gradient, input, weight, {true, false, false}));
}

void add_weight_gradient(const Layer& layer, const at::Tensor& gradient, const at::Tensor& input,
                         const at::Tensor& weight, const at::Tensor& weight_sum, const at::Tensor& bias_sum) {
  if (layer.kind == Layer::Kind::convolution) {
    const auto [unused, weight_part, bias_part] = convolution_backward(
        layer, gradient, input,
        weight.scalar_type() == input.scalar_type() ? weight : at::empty_like(weight, input.scalar_type()),
        {false, true, bias_sum.defined()});
    if (weight_sum.defined()) weight_sum.add_(weight_part);
    if (bias_sum.defined()) bias_sum.add_(bias_part);
    return;
  }
  const at::Tensor rows = gradient.flatten(0, -2), input_rows = input.flatten(0, -2);
  if (bias_sum.defined()) bias_sum.add_(rows.sum(0));
  if (!weight_sum.defined()) return;
  const bool stored_transposed = layer.kind == Layer::Kind::addmm;
  const at::Tensor left = (stored_transposed ? input_rows : rows).t(), right = stored_transposed ? rows : input_rows;
  if (left.scalar_type() == weight_sum.scalar_type()) {
    weight_sum.addmm_(left, right);
  } else {
    weight_sum.add_(left.mm(right));
  }
}

}  // namespace stagecraft::layer_math
