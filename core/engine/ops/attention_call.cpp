#include "core/engine/ops/attention_call.h"

#include <ATen/ExpandUtils.h>
#include <ATen/autocast_mode.h>
#include <cmath>
#include "core/engine/ops/own_backward.h"
#include "core/engine/runtime/layer_streams.h"
#include "core/engine/state/stage_state.h"
#include "core/model/fusion/matcher.h"
#include "kernels/cpu/attention.h"

namespace stagecraft {
namespace {

bool flag_in(const Operation& operation, const char* name) {
  const Argument* flag = operation.find(name);
  return flag != nullptr && flag->as<bool>() != nullptr && *flag->as<bool>();
}

bool fit_together(const at::Tensor& query, const at::Tensor& key, const at::Tensor& value, const at::Tensor& mask,
                  bool grouped) {
  for (const at::Tensor& it : {query, key, value}) {
    if (it.dim() != 4 || !suits_kernels(it) || it.scalar_type() != query.scalar_type() || it.size(0) != query.size(0))
      return false;
  }
  const std::int64_t heads = query.size(1), key_heads = key.size(1);
  if (key.size(3) != query.size(3) || value.size(1) != key_heads || value.size(2) != key.size(2) ||
      (key_heads != heads && key_heads != 1 && (!grouped || heads % key_heads != 0)))
    return false;
  return !mask.defined() ||
         ((mask.scalar_type() == at::kBool || suits_kernels(mask)) && mask.dim() > 0 && mask.size(-1) == key.size(2) &&
          at::is_expandable_to(mask.sizes(), {query.size(0), heads, query.size(2), key.size(2)}));
}

/// `operands` are the query, key, value and mask.
kernels::cpu::Attention on_tensors(kernels::cpu::Attention pass, const Tensors& operands) {
  pass.query = head_rows_of(operands[0]);
  pass.key = head_rows_of(operands[1]);
  pass.value = head_rows_of(operands[2]);
  pass.mask = head_rows_of(operands[3]);
  return pass;
}

Tensors attention_gradients(kernels::cpu::Attention pass, const Tensors& saved, const at::Tensor& gradient) {
  Tensors results;
  for (const at::Tensor& it : {saved[0], saved[1], saved[2]})
    results.push_back(empty_heads({pass.samples, pass.heads, it.size(2), it.size(3)}, it.options()));
  pass.gradient = head_rows_of(gradient);
  pass.query_gradient = head_rows_of(results[0]);
  pass.key_gradient = head_rows_of(results[1]);
  pass.value_gradient = head_rows_of(results[2]);
  kernels::cpu::run({this_stream().team_size()}, on_tensors(pass, saved));
  for (std::size_t i = 1; pass.group > 1 && i < results.size(); ++i)
    results[i] = results[i].transpose(1, 2).unflatten(2, {-1, pass.group}).sum(3).transpose(1, 2);
  return results;
}

/// Undefined if the kernel cannot take its tensors.
at::Tensor attend(const Operation& operation, const Frame& frame, const PassContext& context) {
  const bool casts = at::autocast::is_autocast_enabled(c10::kCPU);
  Tensors operands;
  for (const char* name : {"query", "key", "value", "attn_mask"}) {
    const ValueId id = operation.value_of(name);
    at::Tensor it = id != kNoValue ? frame[id].toTensor() : at::Tensor();
    if (casts && it.defined() && suits_kernels(it) && operands.size() < 3)
      it = it.to(at::autocast::get_autocast_dtype(c10::kCPU));
    operands.push_back(it.defined() && it.dim() > 0 ? with_dense_rows(it) : it);
  }
  const at::Tensor &query = operands[0], &key = operands[1], &value = operands[2], &mask = operands[3];
  const bool causal = flag_in(operation, "is_causal");
  if (!fit_together(query, key, value, mask, flag_in(operation, "enable_gqa")) || (causal && mask.defined())) return {};
  const double dropout = context.mode == Mode::evaluate ? 0 : dropout_of(operation, "dropout_p");
  // The library multiplies bf16 as such, where the processor can.
  if (dropout == 0 && query.scalar_type() == at::kBFloat16 && kernels::cpu::Cores().routines->has_bf16) return {};
  const std::optional<Division>& heads = operation.division;
  kernels::cpu::Attention pass{
      .samples = query.size(0),
      .heads = query.size(1),
      .queries = query.size(2),
      .keys = key.size(2),
      .group = query.size(1) / key.size(1),
      .size = static_cast<int>(query.size(3)),
      .value_size = static_cast<int>(value.size(3)),
      .scale = static_cast<float>(number_in(operation, "scale").value_or(1 / std::sqrt(query.size(3)))),
      .causal = causal,
      .mask_is_boolean = mask.defined() && mask.scalar_type() == at::kBool,
      .dropout = static_cast<float>(dropout),
      .seed = seed_of(operation, context),
      .mask_heads = heads ? heads->size : query.size(1),
      .first_head = heads ? heads->start_of(heads->rank) : 0};
  at::Tensor output = empty_heads({pass.samples, pass.heads, pass.queries, pass.value_size}, query.options());
  pass.output = head_rows_of(output);
  kernels::cpu::run({this_stream().team_size()}, on_tensors(pass, operands));
  set_backward({query, key, value}, {output}, operands, [pass](const Tensors& saved, const Tensors& gradients) {
    return attention_gradients(pass, saved, with_dense_rows(gradients[0]));
  });
  return output;
}

/// A GPU's fused kernels take a mask or grouped keys, but not both.
Call with_keys_for_each_head(const Operation& operation, Call call) {
  return [&operation, call = std::move(call)](Frame& frame, const PassContext& pass) {
    const std::int64_t heads = frame[operation.value_of("query")].toTensor().size(-3);
    const std::array ids{operation.value_of("key"), operation.value_of("value")};
    const std::array given{frame[ids[0]], frame[ids[1]]};
    for (const int i : {0, 1}) {
      const at::Tensor& few = given.at(i).toTensor();
      Shape repeated = few.unsqueeze(-3).sizes().vec();
      repeated[repeated.size() - 3] = heads / few.size(-3);
      frame[ids.at(i)] = few.unsqueeze(-3).expand(repeated).flatten(-4, -3);
    }
    call(frame, pass);
    for (const int i : {0, 1}) frame[ids.at(i)] = given.at(i);
  };
}

}  // namespace

Call make_attention_call(const Operation& operation, const StageState& state, Call otherwise) {
  const ValueId mask = operation.value_of("attn_mask");
  if (!state.device().is_cpu()) {
    return mask != kNoValue && flag_in(operation, "enable_gqa")
               ? with_keys_for_each_head(operation, std::move(otherwise))
               : std::move(otherwise);
  }
  const Model& model = state.model();
  // The choice of kernels must not change which dropout is drawn.
  const bool is_wanted = model.channels_last && (model.kernels || dropout_of(operation, "dropout_p") > 0);
  const auto is_computed = [&](const char* name) { return operation.value_of(name) != kNoValue; };
  if (!is_wanted || (mask != kNoValue && model.nodes.gradient[mask]) || is_computed("scale") ||
      is_computed("is_causal") || is_computed("dropout_p"))
    return otherwise;
  return [&operation, otherwise = std::move(otherwise)](Frame& frame, const PassContext& pass) {
    const at::Tensor output = attend(operation, frame, pass);
    if (!output.defined()) return otherwise(frame, pass);
    frame[operation.results[0]] = output;
  };
}

}  // namespace stagecraft
