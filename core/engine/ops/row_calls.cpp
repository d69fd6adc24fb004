#include "core/engine/ops/row_calls.h"

#include <ATen/ExpandUtils.h>
#include <ATen/autocast_mode.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/zeros_like.h>
#include "core/engine/ops/own_backward.h"
#include "core/engine/runtime/layer_streams.h"

namespace stagecraft {
namespace {

/// Blocks among which a GPU shares the rows of a norm's backward pass.
constexpr std::int64_t kGpuParts = 512;

at::Tensor tensor_in(const Frame& frame, ValueId id) { return id != kNoValue ? frame[id].toTensor() : at::Tensor(); }

at::Tensor fresh_like(const at::Tensor& tensor) { return tensor.defined() ? at::empty_like(tensor) : tensor; }

at::Tensor laid_out_like(const at::Tensor& model, const at::Tensor& tensor) {
  if (!tensor.defined() || tensor.strides() == model.strides()) return tensor;
  return at::empty_like(model, tensor.options()).copy_(tensor);
}

at::Tensor in_order(const at::Tensor& tensor) { return tensor.defined() ? tensor.contiguous() : tensor; }

at::Tensor rotated(const at::Tensor& input, const at::Tensor& cosines, const at::Tensor& sines, bool negates,
                   bool backward, at::ScalarType type) {
  at::Tensor output = empty_heads(input.sizes(), input.options().dtype(type));
  this_stream().run(kernels::Rotate{input.size(0), input.size(1), input.size(2), static_cast<int>(input.size(3) / 2),
                                    negates ? -1.0F : 1.0F, backward, head_rows_of(input), head_rows_of(cosines),
                                    head_rows_of(sines), head_rows_of(output)});
  return output;
}

/// `saved` are the sum, the weight and the moments. `types` are those of the input and any residual.
Tensors row_norm_gradients(const Tensors& saved, const Tensors& gradients, bool centres,
                           const std::vector<at::ScalarType>& types) {
  const at::Tensor& sum = saved[0];
  const std::int64_t columns = sum.size(-1), rows = sum.numel() / columns;
  const std::int64_t parts = std::min<std::int64_t>(
      rows, sum.is_cpu() ? std::max<std::int64_t>(this_stream().team_size(), rows / 1024) : kGpuParts);
  const at::Tensor gradient = gradients[0].defined() ? gradients[0].contiguous() : at::zeros_like(sum);
  const at::Tensor sum_gradient = gradients.size() > 1 ? in_order(gradients[1]) : at::Tensor();
  const at::Tensor for_input = at::empty_like(sum, types.front());
  const at::Tensor for_residual = types.back() != types.front() ? at::empty_like(sum, types.back()) : at::Tensor();
  const at::Tensor partial_sums = at::empty({parts, 2, columns}, saved[1].options());
  this_stream().run(kernels::NormaliseRowsBack{
      rows, static_cast<int>(columns), centres, floats_in(saved[1]), floats_in(saved[2]), elements_of(sum),
      elements_of(gradient), elements_of(sum_gradient), elements_of(for_input), elements_of(for_residual),
      floats_in(partial_sums), static_cast<int>(parts)});
  const at::Tensor sums = parts == 1 ? partial_sums[0] : partial_sums.sum(0);
  return {for_input, for_residual.defined() ? for_residual : for_input, sums[0], sums[1]};
}

}  // namespace

at::Tensor run_fused(const ActivationFusion& fusion, Frame& frame) {
  constexpr std::array kKinds{kernels::Activation::gelu, kernels::Activation::tanh_gelu, kernels::Activation::silu};
  at::Tensor input = tensor_in(frame, fusion.input), factor = tensor_in(frame, fusion.factor);
  if (!suits_kernels(input) || (factor.defined() && (!suits_kernels(factor) || factor.sizes() != input.sizes())))
    return {};
  if (!input.is_non_overlapping_and_dense()) input = input.contiguous();
  factor = laid_out_like(input, factor);
  at::Tensor output = at::empty_like(
      input, factor.defined() ? at::promote_types(input.scalar_type(), factor.scalar_type()) : input.scalar_type());
  const kernels::Activation kind = kKinds.at(static_cast<std::size_t>(fusion.kind));
  this_stream().run(
      kernels::Activate{kind, input.numel(), elements_of(input), elements_of(factor), elements_of(output)});
  set_backward({input, factor}, {output}, {input, factor}, [kind](const Tensors& saved, const Tensors& gradients) {
    const at::Tensor gradient = laid_out_like(saved[0], gradients[0]);
    Tensors results{fresh_like(saved[0]), fresh_like(saved[1])};
    this_stream().run(kernels::Activate{kind,
                                        gradient.numel(),
                                        elements_of(saved[0]),
                                        elements_of(saved[1]),
                                        {},
                                        elements_of(gradient),
                                        elements_of(results[0]),
                                        elements_of(results[1])});
    return results;
  });
  return output;
}

at::Tensor run_fused(const RowNormFusion& fusion, Frame& frame) {
  at::Tensor input = tensor_in(frame, fusion.input), residual = tensor_in(frame, fusion.residual);
  const at::Tensor weight = tensor_in(frame, fusion.weight), bias = tensor_in(frame, fusion.bias);
  const auto is_per_column = [&](const at::Tensor& it) {
    return !it.defined() || (it.scalar_type() == at::kFloat && it.numel() == input.size(-1) && it.is_contiguous());
  };
  if (!suits_kernels(input) || !is_per_column(weight) || !is_per_column(bias) ||
      (residual.defined() && (!suits_kernels(residual) || residual.sizes() != input.sizes())))
    return {};
  const std::vector types{input.scalar_type(), residual.defined() ? residual.scalar_type() : input.scalar_type()};
  const at::ScalarType type = at::promote_types(types[0], types[1]);
  // Its conversions would no longer be idle.
  if (type != at::kFloat && (fusion.written_out || (residual.defined() && fusion.sums.front() != fusion.sums.back())))
    return {};
  input = input.contiguous();
  residual = in_order(residual);
  // Autocast runs a norm in float32 on a GPU, and leaves it its input's type on the CPU.
  const bool widens = !input.is_cpu() && at::autocast::is_autocast_enabled(input.device().type());
  const at::Tensor sum = residual.defined() ? at::empty_like(input, type) : input;
  at::Tensor output = at::empty_like(input, widens ? at::kFloat : type);
  const std::int64_t columns = input.size(-1), rows = input.numel() / columns;
  const at::Tensor moments = at::empty({rows, 2}, weight.options());
  this_stream().run(kernels::NormaliseRows{rows, static_cast<int>(columns), fusion.centres,
                                           static_cast<float>(fusion.epsilon), floats_in(weight), floats_in(bias),
                                           elements_of(input), elements_of(residual), elements_of(sum),
                                           elements_of(output), floats_in(moments)});
  set_backward({input, residual, weight, bias}, residual.defined() ? Tensors{output, sum} : Tensors{output},
               {sum, weight, moments},
               [centres = fusion.centres, types](const Tensors& saved, const Tensors& gradients) {
                 return row_norm_gradients(saved, gradients, centres, types);
               });
  for (const ValueId id : fusion.sums) frame[id] = sum;
  return output;
}

at::Tensor run_fused(const RotationFusion& fusion, Frame& frame) {
  at::Tensor input = tensor_in(frame, fusion.input);
  const at::Tensor cosines = tensor_in(frame, fusion.cosines), sines = tensor_in(frame, fusion.sines);
  const auto is_table = [&](const at::Tensor& it) {
    return suits_kernels(it) && !it.requires_grad() && it.dim() > 0 && it.size(-1) == input.size(-1) &&
           it.stride(-1) == 1 && at::is_expandable_to(it.sizes(), input.sizes());
  };
  if (!suits_kernels(input) || input.size(-1) % 2 != 0 || !is_table(cosines) || !is_table(sines)) return {};
  input = with_dense_rows(input);
  const at::ScalarType type = input.scalar_type();
  at::Tensor output = rotated(input, cosines, sines, fusion.negates, false,
                              at::promote_types(type, at::promote_types(cosines.scalar_type(), sines.scalar_type())));
  set_backward({input}, {output}, {cosines, sines},
               [negates = fusion.negates, type](const Tensors& saved, const Tensors& gradients) {
                 return Tensors{rotated(with_dense_rows(gradients[0]), saved[0], saved[1], negates, true, type)};
               });
  return output;
}

at::Tensor run_fused(const ScalingFusion& fusion, Frame& frame) {
  const at::Tensor input = tensor_in(frame, fusion.input), scale = tensor_in(frame, fusion.scale);
  if (!suits_kernels(input) || scale.scalar_type() != input.scalar_type() ||
      !input.is_contiguous(at::MemoryFormat::ChannelsLast) ||
      scale.sizes() != at::IntArrayRef{input.size(0), input.size(1), 1, 1} || !scale.is_contiguous())
    return {};
  const auto pass_of = [](const at::Tensor& images, const at::Tensor& factors, const at::Tensor& output) {
    return kernels::ScaleChannels{images.size(0),
                                  images.size(2) * images.size(3),
                                  static_cast<int>(images.size(1)),
                                  elements_of(images),
                                  elements_of(factors),
                                  elements_of(output)};
  };
  at::Tensor output = at::empty_like(input);
  this_stream().run(pass_of(input, scale, output));
  set_backward({input, scale}, {output}, {input, scale}, [pass_of](const Tensors& saved, const Tensors& gradients) {
    const at::Tensor gradient = gradients[0].contiguous(at::MemoryFormat::ChannelsLast);
    Tensors results{at::empty_like(saved[0]), at::empty_like(saved[1])};
    kernels::ScaleChannels pass = pass_of(saved[0], saved[1], results[0]);
    pass.gradient = elements_of(gradient);
    pass.scale_gradient = elements_of(results[1]);
    this_stream().run(pass);
    return results;
  });
  return output;
}

}  // namespace stagecraft
