#include "core/engine/ops/own_backward.h"

#include <ATen/ops/empty_permuted.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>
#include <torch/csrc/autograd/saved_variable.h>
#include "core/engine/ops/autograd_node.h"

namespace stagecraft {
namespace {

struct OwnBackward : torch::autograd::Node {
  OwnBackward(torch::autograd::edge_list&& edges, Backward backward)
      : Node(std::move(edges)), backward(std::move(backward)) {}

  torch::autograd::variable_list apply(torch::autograd::variable_list&& gradients) override {
    Tensors results;
    if (std::ranges::any_of(gradients, &at::Tensor::defined)) {
      Tensors tensors;
      for (const torch::autograd::SavedVariable& it : saved) tensors.push_back(it.unpack());
      results = backward(tensors, std::move(gradients));
    }
    results.resize(num_outputs());
    return results;
  }

  void release_variables() override { saved.clear(); }

  Backward backward;
  std::vector<torch::autograd::SavedVariable> saved;
};

}  // namespace

void set_backward(const Tensors& inputs, const Tensors& outputs, const Tensors& saved, Backward backward, bool trains) {
  const bool passes_on =
      std::ranges::any_of(inputs, [](const at::Tensor& it) { return it.defined() && it.requires_grad(); });
  if (!c10::GradMode::is_enabled() || !(passes_on || trains)) return;
  // Autograd makes its caller wait for the stream of a node only if that has no edges.
  const auto node = make_autograd_node<OwnBackward>(
      passes_on ? torch::autograd::collect_next_edges(inputs) : torch::autograd::edge_list(), std::move(backward));
  for (const at::Tensor& tensor : saved) node->saved.emplace_back(tensor.defined() ? tensor.detach() : tensor, false);
  torch::autograd::set_history(outputs, node);
}

bool suits_kernels(const at::Tensor& tensor) {
  return (tensor.scalar_type() == at::kFloat || tensor.scalar_type() == at::kBFloat16) && tensor.numel() > 0 &&
         !tensor.is_neg();
}

kernels::Elements elements_of(const at::Tensor& tensor) {
  return tensor.defined() ? kernels::Elements{tensor.data_ptr(), tensor.scalar_type() == at::kBFloat16}
                          : kernels::Elements();
}

float* floats_in(const at::Tensor& tensor) { return tensor.defined() ? tensor.data_ptr<float>() : nullptr; }

kernels::HeadRows head_rows_of(const at::Tensor& tensor) {
  const auto stride = [&](int axis) {
    return tensor.dim() + axis >= 0 && tensor.size(axis) > 1 ? tensor.stride(axis) : 0;
  };
  return tensor.defined() ? kernels::HeadRows{elements_of(tensor), stride(-4), stride(-3), stride(-2)}
                          : kernels::HeadRows();
}

at::Tensor empty_heads(at::IntArrayRef sizes, const at::TensorOptions& options) {
  return at::empty_permuted(sizes, {0, 2, 1, 3}, options).variable_data();
}

at::Tensor with_dense_rows(const at::Tensor& tensor) { return tensor.stride(-1) == 1 ? tensor : tensor.contiguous(); }

}  // namespace stagecraft
