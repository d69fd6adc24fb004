#include "core/engine/ops/layer_kernel.h"

#include <ATen/ops/empty.h>

#include "core/engine/ops/layer_math.h"
#include "core/engine/runtime/layer_streams.h"

namespace stagecraft {
namespace {

constexpr std::int64_t kMostElements = 1 << 30;

at::MemoryFormat format_of(const Layer& layer) {
  return layer.kind == Layer::Kind::convolution ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous;
}

/// A dense product may get bf16 there.
float* data_of(const at::Tensor& tensor) { return tensor.defined() ? static_cast<float*>(tensor.data_ptr()) : nullptr; }

/// Calls `work` with the shape of a few samples at a time, and a function that picks them from a tensor. Their float32
/// copies stay in the cache, but are enough to repay a pass over the weights.
template <typename Work>
void for_widened_samples(const kernels::Convolution& shape, const Work& work) {
  const std::int64_t floats = shape.input_pixels() * shape.in_channels + shape.output_pixels() * shape.out_channels;
  const std::int64_t room = std::max<std::int64_t>(1 << 17, 8 * shape.patch() * shape.out_channels);
  const std::int64_t step = std::max<std::int64_t>(1, shape.samples * room / floats);
  for (std::int64_t first = 0; first < shape.samples; first += step) {
    kernels::Convolution part = shape;
    part.samples = static_cast<int>(std::min(step, shape.samples - first));
    work(part, [&](const at::Tensor& tensor) { return tensor.narrow(0, first, part.samples); });
  }
}

}  // namespace

std::optional<kernels::Convolution> convolution_of(const Layer& layer, const LayerTensors& tensors) {
  const at::Tensor &input = tensors.input, &weight = tensors.weight;
  const int outputs_axis = layer.kind == Layer::Kind::addmm ? 1 : 0;
  const std::int64_t outputs = weight.size(outputs_axis), inputs = weight.size(1 - outputs_axis);
  const bool is_image = layer.kind == Layer::Kind::convolution;
  const bool transposed = layer.kind == Layer::Kind::addmm;
  const bool widened = input.is_cpu() && input.scalar_type() == at::kBFloat16;
  const bool has_floats = widened || input.scalar_type() == at::kFloat;
  if ((transposed && !input.is_cpu()) || layer.transposed || (is_image && (weight.dim() != 4 || input.dim() != 4)) ||
      !has_floats || !weight.is_contiguous(format_of(layer)) ||
      (tensors.bias.defined() && (!tensors.bias.is_contiguous() || tensors.bias.numel() != outputs)))
    return std::nullopt;
  for (const std::int64_t count : {input.numel(), weight.numel()}) {
    if (count == 0 || count > kMostElements) return std::nullopt;
  }
  // What does not fit together is left to the library, which says so.
  if (input.size(is_image ? 1 : -1) != inputs * layer.groups || outputs % layer.groups != 0) return std::nullopt;
  const auto narrow = [](std::int64_t number) {
    return static_cast<int>(std::clamp<std::int64_t>(number, -1, kMostElements));
  };
  kernels::Convolution shape{.samples = narrow(is_image ? input.size(0) : input.numel() / inputs),
                             .in_channels = narrow(inputs * layer.groups),
                             .out_channels = narrow(outputs),
                             .groups = narrow(layer.groups),
                             .widened = widened,
                             .transposed = transposed};
  for (int i = 0; is_image && i < 2; ++i) {
    constexpr std::int64_t kFarthest = 1 << 12;
    const std::int64_t reach = layer.dilation[i] * (weight.size(2 + i) - 1) + 1;
    if (std::min({layer.stride[i], layer.dilation[i], layer.padding[i] + 1}) < 1 ||
        std::max({layer.stride[i], layer.dilation[i], layer.padding[i]}) > kFarthest ||
        reach > input.size(2 + i) + 2 * layer.padding[i])
      return std::nullopt;
    (i == 0 ? shape.rows : shape.columns) =
        kernels::Axis{narrow(input.size(2 + i)), narrow(weight.size(2 + i)), narrow(layer.stride[i]),
                      narrow(layer.padding[i]), narrow(layer.dilation[i])};
  }
  return shape;
}

at::Tensor LayerKernel::room_for(const LayerTensors& tensors) const {
  const at::Tensor& input = tensors.input;
  const Shape sizes = product == kernels::Product::forward ? layer_math::output_sizes(*layer, input, tensors.weight)
                                                           : input.sizes().vec();
  const bool is_image = layer->kind == Layer::Kind::convolution;
  return at::empty(
      sizes, input.options(),
      is_image && tiling.algorithm == kernels::Algorithm::library ? input.suggest_memory_format() : format_of(*layer));
}

at::Tensor LayerKernel::result(const LayerTensors& tensors, const at::Tensor& room) const {
  const bool forward = product == kernels::Product::forward;
  if (tiling.algorithm == kernels::Algorithm::library) {
    const at::Tensor& weight = packed.defined() ? packed : tensors.weight;
    at::Tensor made = forward ? layer_math::forward(*layer, tensors.input, weight, tensors.bias)
                              : layer_math::input_gradient(*layer, tensors.gradient, tensors.input, weight);
    return room.defined() ? room.copy_(made) : made;
  }
  const kernels::Convolution shape = *convolution_of(*layer, tensors);
  const at::Tensor source = (forward ? tensors.input : tensors.gradient).contiguous(format_of(*layer));
  at::Tensor made = room.defined() ? room : room_for(tensors);
  const at::Tensor bias = forward && tensors.bias.defined() ? tensors.bias.to(at::kFloat) : at::Tensor();
  const auto run = [&](const kernels::Convolution& part, const at::Tensor& from, const at::Tensor& to) {
    this_stream().convolver()->run({part, product, tiling},
                                   {.input = forward ? data_of(from) : nullptr,
                                    .gradient = forward ? nullptr : data_of(from),
                                    .weights = data_of(packed.defined() ? packed : tensors.weight),
                                    .bias = data_of(bias),
                                    .result = data_of(to)});
  };
  if (!shape.widened || is_dense(tiling.algorithm)) {
    run(shape, source, made);
    return made;
  }
  for_widened_samples(shape, [&](const kernels::Convolution& part, const auto& samples_of) {
    const at::Tensor target = samples_of(made), wide = at::empty(target.sizes(), at::kFloat, format_of(*layer));
    run(part, samples_of(source).to(at::kFloat), wide);
    target.copy_(wide);
  });
  return made;
}

void LayerKernel::add_weight_gradient(const LayerTensors& tensors, const at::Tensor& weight_sum,
                                      const at::Tensor& bias_sum) const {
  if (tiling.algorithm == kernels::Algorithm::library)
    return layer_math::add_weight_gradient(*layer, tensors.gradient, tensors.input, tensors.weight, weight_sum,
                                           bias_sum);
  const at::Tensor input = tensors.input.contiguous(format_of(*layer));
  const at::Tensor gradient = tensors.gradient.contiguous(format_of(*layer));
  const auto add = [&](const kernels::Convolution& part, const at::Tensor& inputs, const at::Tensor& gradients) {
    this_stream().convolver()->run(
        {part, product, tiling},
        {.input = data_of(inputs), .gradient = data_of(gradients), .result = weight_sum.data_ptr<float>()});
    if (bias_sum.defined())
      bias_sum.add_(layer->kind != Layer::Kind::convolution ? gradients.flatten(0, -2).sum(0)
                                                            : gradients.sum({0, 2, 3}));
  };
  const kernels::Convolution shape = *convolution_of(*layer, tensors);
  if (!shape.widened || is_dense(tiling.algorithm)) return add(shape, input, gradient);
  for_widened_samples(shape, [&](const kernels::Convolution& part, const auto& samples_of) {
    add(part, samples_of(input).to(at::kFloat), samples_of(gradient).to(at::kFloat));
  });
}

}  // namespace stagecraft
