#include "core/engine/runtime/tape.h"

#include <torch/csrc/autograd/engine.h>

namespace stagecraft {

c10::IValue Tape::add_input(const c10::IValue& value, bool gradient) {
  inputs_.emplace_back();
  if (!value.isTensor() || !value.toTensor().defined()) return value;
  at::Tensor leaf = value.toTensor().detach();
  if (gradient) inputs_.back() = leaf.requires_grad_();
  return leaf;
}

c10::IValue Tape::add_output(const c10::IValue& value) {
  outputs_.emplace_back();
  if (!value.isTensor() || !value.toTensor().defined()) return value;
  if (value.toTensor().requires_grad()) outputs_.back() = torch::autograd::impl::gradient_edge(value.toTensor());
  return value.toTensor().detach();
}

std::vector<at::Tensor> Tape::backward(const std::vector<at::Tensor>& output_gradients) {
  torch::autograd::edge_list roots;
  std::vector<at::Tensor> seeds;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    if (!outputs_[i].is_valid() || !output_gradients[i].defined()) continue;
    roots.push_back(outputs_[i]);
    seeds.push_back(output_gradients[i]);
  }
  outputs_.clear();
  if (!roots.empty()) {
    torch::autograd::Engine::get_default_engine().execute(roots, seeds, /*keep_graph=*/false, /*create_graph=*/false,
                                                          /*accumulate_grad=*/true);
  }
  std::vector<at::Tensor> gradients;
  for (const at::Tensor& input : std::exchange(inputs_, {}))
    gradients.push_back(input.defined() ? input.grad() : input);
  return gradients;
}

}  // namespace stagecraft
