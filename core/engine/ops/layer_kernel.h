#pragma once

#include <ATen/core/Tensor.h>

#include "core/model/operators.h"
#include "kernels/convolution.h"

namespace stagecraft {

/// The tensors of a layer's call, or of the part of it that one stream takes.
struct LayerTensors {
  at::Tensor input;
  at::Tensor gradient;  ///< of the output; undefined in the forward pass
  at::Tensor weight;    ///< in float32, whatever the type of the others
  at::Tensor bias;      ///< may be undefined
};

/// The layer as the project's kernels see it; nothing if they cannot take these tensors.
std::optional<kernels::Convolution> convolution_of(const Layer& layer, const LayerTensors& tensors);

/// One product of a layer, by the project's kernel or the library's. It runs on the calling thread's stream, on any
/// number of samples, and outside autograd.
struct LayerKernel {
  const Layer* layer = nullptr;
  kernels::Product product = kernels::Product::forward;
  kernels::Tiling tiling;
  at::Tensor packed;  ///< the weights, or their gradient's sum, if the kernel has a form of its own for them

  /// For the output or the input's gradient.
  at::Tensor room_for(const LayerTensors& tensors) const;
  /// Writes that into `room`, if one is given.
  at::Tensor result(const LayerTensors& tensors, const at::Tensor& room = {}) const;
  /// Leaves out a sum that is undefined. `weight_sum` has the form of `packed`, if there is that.
  void add_weight_gradient(const LayerTensors& tensors, const at::Tensor& weight_sum, const at::Tensor& bias_sum) const;
};

}  // namespace stagecraft
