#include "core/engine/state/tuned_weight.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>
#include <c10/util/ThreadLocalDebugInfo.h>

#include "core/engine/runtime/layer_streams.h"
#include "core/engine/state/kernel_choices.h"

namespace stagecraft {
namespace {

using kernels::Product;

/// While it lives, the profiler does not take what is allocated for a part of the pass.
class OutsideThePass {
  struct Deaf : c10::MemoryReportingInfoBase {
    void reportMemoryUsage(void*, std::int64_t, std::size_t, std::size_t, c10::Device) override {}
    bool memoryProfilingEnabled() const override { return false; }
  };
  c10::DebugInfoGuard guard_{c10::DebugInfoKind::PROFILER_STATE, std::make_shared<Deaf>()};
};

/// Undefined if the kernel has no form of its own.
at::Tensor packed_for(const kernels::Kernel& kernel, const at::Tensor& weight) {
  const kernels::Convolver& convolver = *this_stream().convolver();
  const std::int64_t floats =
      kernel.tiling.algorithm == kernels::Algorithm::library ? 0 : convolver.packed_floats(kernel);
  if (floats == 0) return {};
  at::Tensor packed = at::empty({floats}, weight.options().dtype(at::kFloat));
  if (kernel.product == Product::weight_gradient) return packed.zero_();
  const at::Tensor rounded = kernel.shape.widened ? weight.to(at::kBFloat16).to(at::kFloat) : weight;
  convolver.pack(kernel, rounded.const_data_ptr<float>(), packed.data_ptr<float>());
  return packed;
}

kernels::Choice tune(const Layer& layer, Product product, const kernels::Convolution& shape, LayerTensors tensors,
                     const std::vector<kernels::Tiling>& tilings) {
  const c10::NoGradGuard no_grad;
  for (at::Tensor* samples : {&tensors.input, &tensors.gradient}) {
    if (!samples->defined()) continue;
    *samples =
        (layer.kind != Layer::Kind::convolution ? samples->flatten(0, -2) : *samples).narrow(0, 0, shape.samples);
  }
  const at::Tensor sum =
      product == Product::weight_gradient ? at::zeros_like(tensors.weight, at::kFloat) : at::Tensor();
  // Copies of a large weight for all candidates at once could need more memory than the plan has left.
  const bool packs_ahead = tensors.weight.nbytes() <= 16 << 20;
  return kernels::choose_fastest(tilings, [&](const kernels::Tiling& tiling) -> kernels::Trial {
    const bool casts = tiling.algorithm == kernels::Algorithm::library && !sum.defined();
    const auto pack = [&, tiling, casts] {
      return casts ? tensors.weight.to(tensors.input.scalar_type())
                   : packed_for({shape, product, tiling}, tensors.weight);
    };
    return [&, tiling, pack, packed = packs_ahead ? pack() : at::Tensor()] {
      const LayerKernel kernel{&layer, product, tiling, packs_ahead ? packed : pack()};
      return stream_seconds([&] {
        if (!sum.defined()) return static_cast<void>(kernel.result(tensors));
        kernel.add_weight_gradient(tensors, kernel.packed.defined() ? kernel.packed : sum, {});
      });
    };
  });
}

}  // namespace

LayerKernel TunedWeight::library_kernel(const Layer& layer, Product product, const LayerTensors& tensors) {
  const at::ScalarType type = tensors.input.scalar_type();
  if (product == Product::weight_gradient || type == at::kFloat) return {&layer, product};
  const OutsideThePass outside;
  if (!cast_.defined() || cast_.scalar_type() != type) cast_ = tensors.weight.to(type);
  return {&layer, product, {}, cast_};
}

LayerKernel TunedWeight::kernel(const Layer& layer, Product product, const LayerTensors& tensors) {
  const kernels::Convolver* convolver = this_stream().convolver();
  const auto shape = choices_ != nullptr && convolver != nullptr ? convolution_of(layer, tensors) : std::nullopt;
  if (!shape) return library_kernel(layer, product, tensors);
  const Key key{product, in_use_[product] = kernels::timed_shape(*shape, !tensors.input.is_cpu())};
  if (!chosen_.contains(key)) {
    const OutsideThePass outside;
    chosen_.emplace(key, choices_->find(*convolver, key.second, product, [&](const auto& tilings) {
      return tune(layer, product, key.second, tensors, tilings);
    }));
  }
  const kernels::Kernel kernel{key.second, product, chosen_.at(key).tiling};
  const Form form = form_of(kernel);
  if (!packed_.contains(form)) {
    const OutsideThePass outside;
    packed_.emplace(form, Packed{kernel, packed_for(kernel, tensors.weight)});
  }
  if (kernel.tiling.algorithm == kernels::Algorithm::library) return library_kernel(layer, product, tensors);
  return {&layer, product, kernel.tiling, packed_.at(form).tensor};
}

void TunedWeight::unpack_into(const at::Tensor& gradient) {
  std::erase_if(packed_, [&](const auto& entry) {
    const Packed& it = entry.second;
    if (it.is_sum() && it.tensor.defined()) {
      this_stream().convolver()->unpack(it.kernel, this_stream().adopt(it.tensor).data_ptr<float>(),
                                        gradient.data_ptr<float>());
    }
    return it.is_sum();
  });
}

void TunedWeight::forget_weights() {
  if (cast_.defined()) this_stream().adopt(std::exchange(cast_, {}));
  std::erase_if(packed_, [](const auto& entry) {
    const Packed& it = entry.second;
    if (!it.is_sum() && it.tensor.defined()) this_stream().adopt(it.tensor);
    return !it.is_sum();
  });
}

void TunedWeight::report(int node, const at::Tensor& weight, const at::Tensor& gradient, Costs& costs) {
  const auto sides = [](const kernels::Tile& tile) { return std::array{tile.rows, tile.columns, tile.channels}; };
  // On a GPU every layer has that copy, which the simulator knows.
  if (cast_.defined() && cast_.is_cpu()) {
    costs.nodes[node].packed_bytes += static_cast<double>(cast_.nbytes());
    costs.nodes[node].packing += stream_seconds([&] { cast_.copy_(weight.detach()); });
  }
  for (const auto& [product, shape] : std::exchange(in_use_, {})) {
    const kernels::Choice& choice = chosen_.at({product, shape});
    const kernels::Kernel kernel{shape, product, choice.tiling};
    if (choice.seconds > 0) {
      costs.kernels.push_back({node, std::string(kernels::kProductNames[static_cast<int>(product)]),
                               std::string(kernels::kAlgorithmNames[static_cast<int>(choice.tiling.algorithm)]),
                               sides(kernels::extent_of(kernel)), sides(choice.tiling.block),
                               sides(choice.tiling.thread), choice.tiling.virtual_threads, shape.samples,
                               choice.seconds, choice.library_seconds});
    }
    at::Tensor& packed = packed_.at(form_of(kernel)).tensor;
    if (!packed.defined()) continue;
    costs.nodes[node].packed_bytes += static_cast<double>(packed.nbytes());
    packed.reset();
    costs.nodes[node].packing += stream_seconds([&] {
      packed = packed_for(kernel, weight);
      if (product == Product::weight_gradient)
        this_stream().convolver()->unpack(kernel, packed.data_ptr<float>(), gradient.data_ptr<float>());
    });
  }
}

}  // namespace stagecraft
