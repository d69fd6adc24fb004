#include "core/engine/ops/dropout.h"

#include <ATen/Functions.h>

#include <cmath>
#include <limits>

#include "core/device/stream.h"
#include "core/engine/ops/divisions.h"
#include "core/engine/ops/own_backward.h"
#include "core/engine/runtime/layer_streams.h"
#include "core/model/operators.h"

namespace stagecraft {
namespace {

kernels::DropoutMask draw_for(const at::Tensor& x, const Operation& operation, double probability,
                              const PassContext& pass, float* mask = nullptr) {
  return {mask, x.numel(), seed_of(operation, pass), static_cast<float>(probability),
          pass.stored_seeds.empty() ? nullptr : pass.stored_seeds.at(operation.name)};
}

/// The backward pass draws the mask again.
at::Tensor dropped(const at::Tensor& x, const kernels::DropoutMask& draw) {
  const at::Tensor input = x.contiguous();
  at::Tensor output = at::empty_like(input);
  this_stream().run(kernels::Drop{draw, elements_of(input), elements_of(output)});
  set_backward({input}, {output}, {},
               [draw](const Tensors&, const Tensors& gradients) { return Tensors{dropped(gradients[0], draw)}; });
  return output;
}

// A rank draws the whole mask and keeps its part, so the mask does not depend on the number of ranks.
at::Tensor mask_for(const at::Tensor& x, const Operation& operation, double probability, const Frame& frame,
                    const PassContext& pass) {
  const auto division = operation.division ? std::optional(with_length(*operation.division, frame)) : std::nullopt;
  Shape sizes = x.sizes().vec();
  if (division) sizes[division->axis] = division->size;
  const at::Tensor mask = at::empty(sizes, x.options().dtype(at::kFloat));
  this_stream().run(draw_for(mask, operation, probability, pass, floats_in(mask)));
  return division ? own_part(mask, *division).to(x.scalar_type(), false, /*copy=*/true) : mask.to(x.scalar_type());
}

Call dropout_call(const Operation& operation) {
  const ValueId input = operation.arguments.front().argument.as<Ref>()->id;
  return [&operation, input, probability = dropout_of(operation, "p")](Frame& frame, const PassContext& pass) {
    at::Tensor x = frame[input].toTensor();
    if (pass.mode != Mode::evaluate && !operation.division && !operation.writes && suits_kernels(x) &&
        x.is_contiguous()) {
      x = dropped(x, draw_for(x, operation, probability, pass));
    } else if (pass.mode != Mode::evaluate) {
      const at::Tensor mask = mask_for(x, operation, probability, frame, pass);
      x = operation.target.ends_with('_') ? x.mul_(mask) : x.mul(mask);
    }
    frame[operation.results[0]] = x;
  };
}

Call attention_call(const Operation& operation, c10::Device device) {
  return [&operation, aten = AtenCall(operation, device)](Frame& frame, const PassContext& pass) {
    torch::jit::Stack stack = aten.arguments(frame);
    const auto given = [&](const char* name) -> c10::IValue& { return stack[aten.position_of(name)]; };
    const double probability = std::exchange(given("dropout_p"), 0.0).toDouble();
    if (pass.mode == Mode::evaluate) return aten.call(std::move(stack), frame);

    const at::Tensor query = given("query").toTensor();
    const auto for_each_head = [&](const char* name) {
      const at::Tensor& heads = given(name).toTensor();
      if (!given("enable_gqa").toBool()) return heads;
      const std::int64_t count = heads.size(-3);
      Shape repeated = heads.unsqueeze(-3).sizes().vec();
      repeated[repeated.size() - 3] = query.size(-3) / count;
      return heads.unsqueeze(-3).expand(repeated).flatten(-4, -3);
    };
    const double scale = given("scale").toOptional<double>().value_or(1 / std::sqrt(query.size(-1)));
    const at::Tensor products = at::matmul(query.mul(scale), for_each_head("key").transpose(-2, -1));
    at::Tensor scores = products.to(at::promote_types(products.scalar_type(), at::kFloat));
    at::Tensor allowed = given("attn_mask").toOptional<at::Tensor>().value_or(at::Tensor());
    if (given("is_causal").toBool())
      allowed = at::ones({scores.size(-2), scores.size(-1)}, scores.options().dtype(at::kBool)).tril();
    if (allowed.defined()) {
      scores = allowed.is_floating_point()
                   ? scores.add(allowed)
                   : scores.masked_fill(allowed.logical_not(), -std::numeric_limits<double>::infinity());
    }
    // This softmax gives zeros for a row in which everything is masked.
    const at::Tensor weights = at::_safe_softmax(scores, -1);
    frame[operation.results[0]] =
        at::matmul(weights.mul(mask_for(weights, operation, probability, frame, pass)).to(products.scalar_type()),
                   for_each_head("value"));
  };
}

}  // namespace

Call make_masked_call(const Operation& operation, c10::Device device) {
  return operation.target == kAttention ? attention_call(operation, device) : dropout_call(operation);
}

}  // namespace stagecraft
