#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>
#include <torch/csrc/autograd/function.h>

#include <vector>

namespace stagecraft {

/// A piece of the autograd graph that is cut off from the rest, so that its backward pass can run at another time or
/// place. Gradients come in at its outputs and leave at its inputs, each by the position in which it was added.
class Tape {
 public:
  /// The same data with no history.
  c10::IValue add_input(const c10::IValue& value, bool gradient);
  /// Likewise. The tape keeps the way back, not the data.
  c10::IValue add_output(const c10::IValue& value);

  const std::vector<torch::autograd::Edge>& outputs() const { return outputs_; }

  /// An undefined tensor stands for a gradient of zero, both ways.
  std::vector<at::Tensor> backward(const std::vector<at::Tensor>& output_gradients);

 private:
  std::vector<at::Tensor> inputs_;
  std::vector<torch::autograd::Edge> outputs_;
};

}  // namespace stagecraft
