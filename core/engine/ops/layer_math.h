#pragma once

#include <ATen/core/Tensor.h>

#include "core/model/operators.h"

namespace stagecraft {

/// The three products of a convolution or linear layer, by LibTorch. They work on any number of samples, and outside
/// autograd.
namespace layer_math {

Shape output_sizes(const Layer& layer, const at::Tensor& input, const at::Tensor& weight);
at::Tensor forward(const Layer& layer, const at::Tensor& input, const at::Tensor& weight, const at::Tensor& bias);
at::Tensor input_gradient(const Layer& layer, const at::Tensor& gradient, const at::Tensor& input,
                          const at::Tensor& weight);

/// Adds to `weight_sum` and `bias_sum`, leaving out one that is undefined. Of `weight` only the shape and layout are
/// used.
void add_weight_gradient(const Layer& layer, const at::Tensor& gradient, const at::Tensor& input,
                         const at::Tensor& weight, const at::Tensor& weight_sum, const at::Tensor& bias_sum);

}  // namespace layer_math
}  // namespace stagecraft
