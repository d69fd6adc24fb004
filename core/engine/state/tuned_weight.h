#pragma once

#include <map>

#include "core/engine/ops/layer_kernel.h"
#include "core/plan/profile.h"
#include "kernels/tuner.h"

namespace stagecraft {

class KernelChoices;

/// What one worker keeps for the layers that use one weight: the kernel for each product and shape, the weight packed
/// for those kernels, and their packed sums of its gradient.
class TunedWeight {
 public:
  /// With null for `choices`, every kernel is the library's.
  explicit TunedWeight(KernelChoices* choices) : choices_(choices) {}

  /// Tunes on these tensors if the shape is new, and packs at the first call in a step. The library's packed form is a
  /// copy in the input's type.
  LayerKernel kernel(const Layer& layer, kernels::Product product, const LayerTensors& tensors);

  /// Moves the packed sums into `gradient`. Call this after the step's last weight gradient.
  void unpack_into(const at::Tensor& gradient);
  /// On a stream that comes after all their readers.
  void forget_weights();

  /// For the profiler: adds what the kernels in use since the last call are, hold and cost in each step.
  void report(int node, const at::Tensor& weight, const at::Tensor& gradient, Costs& costs);

 private:
  using Key = std::pair<kernels::Product, kernels::Convolution>;
  /// What a packed form depends on; see `form_of`.
  using Form = std::tuple<kernels::Product, kernels::Algorithm, int, int, bool>;
  static Form form_of(const kernels::Kernel& it) {
    return {it.product, it.tiling.algorithm, it.tiling.thread.channels, it.shape.groups, it.shape.widened};
  }
  struct Packed {
    kernels::Kernel kernel;
    at::Tensor tensor;

    bool is_sum() const { return kernel.product == kernels::Product::weight_gradient; }
  };

  LayerKernel library_kernel(const Layer& layer, kernels::Product product, const LayerTensors& tensors);

  KernelChoices* choices_;
  at::Tensor cast_;
  std::map<Key, kernels::Choice> chosen_;  ///< by timed shape
  std::map<kernels::Product, kernels::Convolution> in_use_;
  std::map<Form, Packed> packed_;
};

}  // namespace stagecraft
