#pragma once

#include <ATen/core/Tensor.h>
#include <functional>
#include <vector>
#include "kernels/fused.h"

namespace stagecraft {

using Tensors = std::vector<at::Tensor>;

/// From what was saved and the outputs' gradients, the inputs'. A gradient that nothing gave is undefined, but not all
/// are.
using Backward = std::function<Tensors(const Tensors& saved, Tensors gradients)>;

/// Makes `backward` the history of `outputs`, which must be new, if gradients are on and some input needs one. With
/// `trains` it runs though none does, since it adds to a weight's gradient by itself. Any tensor may be undefined.
void set_backward(const Tensors& inputs, const Tensors& outputs, const Tensors& saved, Backward backward,
                  bool trains = false);

/// Whether the project's kernels take it: float32 or bfloat16, and not empty.
bool suits_kernels(const at::Tensor& tensor);
/// Absent for an undefined one.
kernels::Elements elements_of(const at::Tensor& tensor);
float* floats_in(const at::Tensor& tensor);
/// Of samples by heads by tokens by features. An axis of one stands for all.
kernels::HeadRows head_rows_of(const at::Tensor& tensor);
/// A new tensor of that shape whose heads lie side by side, as the layers around attention have them.
at::Tensor empty_heads(at::IntArrayRef sizes, const at::TensorOptions& options);
/// Itself if its last axis lies side by side, else a copy in which it does.
at::Tensor with_dense_rows(const at::Tensor& tensor);

}  // namespace stagecraft
