#include "core/engine/ops/calls.h"

#include <ATen/Context.h>
#include <ATen/autocast_mode.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_permuted.h>
#include <ATen/ops/full_like.h>

#include <mutex>

#include "core/base/error.h"
#include "core/engine/ops/aten_call.h"
#include "core/engine/ops/attention_call.h"
#include "core/engine/ops/dropout.h"
#include "core/engine/ops/grouped_call.h"
#include "core/engine/ops/layer_call.h"
#include "core/engine/ops/lean_gradients.h"
#include "core/engine/ops/scalar_call.h"
#include "core/engine/ops/split_calls.h"
#include "core/engine/ops/tensors.h"
#include "core/engine/runtime/layer_streams.h"
#include "core/engine/state/stage_state.h"

namespace stagecraft {
namespace {

/// Gives the operator a row of the log in place of its running statistics, and a momentum of 1, so that it writes
/// exactly what it saw.
class StatisticsCall {
 public:
  StatisticsCall(const AtenCall& aten, std::vector<Statistics::Entry> entries)
      : entries_(std::move(entries)),
        mean_(aten.position_of("running_mean")),
        variance_(aten.position_of("running_var")),
        momentum_(aten.position_of("momentum")) {}

  void run(const AtenCall& aten, torch::jit::Stack stack, Frame& frame, const PassContext& pass) const {
    const Statistics::Entry& entry = entries_[pass.micro_batch];
    const at::ScalarType type = stack[mean_].toTensor().scalar_type();
    // One value per channel has no variance: a short last batch can bring that about.
    const bool counts = pass.mode == Mode::train && stack[0].toTensor().numel() > entry.mean.numel();
    const at::Tensor mean = entry.mean.to(type, false, /*copy=*/!counts),
                     variance = entry.variance.to(type, false, /*copy=*/!counts);
    stack[mean_] = mean;
    stack[variance_] = variance;
    const double momentum = std::exchange(stack[momentum_], 1.0).toDouble();
    aten.call(std::move(stack), frame);
    if (!counts) return;
    if (!mean.is_same(entry.mean)) {
      entry.mean.copy_(mean);
      entry.variance.copy_(variance);
    }
    entry.mean_momentum.fill_(momentum);
    entry.variance_momentum.fill_(momentum);
    if (entry.count.defined()) entry.count.fill_(1);
  }

 private:
  std::vector<Statistics::Entry> entries_;  ///< per micro-batch
  int mean_, variance_, momentum_;
};

std::optional<StatisticsCall> statistics_call(const Operation& operation, const AtenCall& aten,
                                              const StageState& state) {
  std::vector<Statistics::Entry> entries = state.statistics_entries(operation);
  return entries.empty() ? std::nullopt : std::optional(StatisticsCall(aten, std::move(entries)));
}

/// Attention and recurrent layers are marked as random for the sake of a dropout that is mostly off.
bool draws_numbers(const Operation& operation, const AtenCall& aten) {
  for (const char* name : {"dropout_p", "dropout"}) {
    if (aten.position_of(name) >= 0) return dropout_of(operation, name) > 0;
  }
  return aten.is_random() && (aten.position_of("train") < 0 || training_flag(operation) != nullptr);
}

/// cuDNN has no backward pass for a recurrent layer in eval mode. Training without dropout computes the same.
Operation with_backward_pass(Operation operation) {
  if (operation.find("has_biases") != nullptr && training_flag(operation) == nullptr) {
    operation.set("train", {true});
    operation.set("dropout", {0.0});
  }
  return operation;
}

Call dispatcher_call(const Operation& operation, StageState& state) {
  const AtenCall aten(with_backward_pass(operation), state.device());
  const char* flag = training_flag(operation);
  // Without running statistics, BatchNorm has only the batch's to use.
  const bool switchable =
      flag != nullptr && (aten.position_of("running_mean") < 0 || operation.value_of("running_mean") != kNoValue);
  return [&operation, aten, statistics = statistics_call(operation, aten, state),
          random = draws_numbers(operation, aten), training = switchable ? aten.position_of(flag) : -1,
          dropout = aten.position_of("dropout_p"), device = state.device()](Frame& frame, const PassContext& pass) {
    torch::jit::Stack stack = aten.arguments(frame);
    if (pass.mode == Mode::evaluate) {
      if (training >= 0) stack[training] = false;
      if (dropout >= 0) stack[dropout] = 0.0;
    } else if (statistics) {
      return statistics->run(aten, std::move(stack), frame, pass);
    }
    if (!random) return aten.call(std::move(stack), frame);
    // These take no generator but the device's default one, which all lanes share.
    static std::mutex default_generator;
    const std::scoped_lock lock(default_generator);
    at::Generator(at::globalContext().defaultGenerator(device)).set_current_seed(seed_of(operation, pass));
    aten.call(std::move(stack), frame);
  };
}

Call block_call(const Operation& operation, const Block& block, StageState& state) {
  std::vector<Call> calls;
  for (const Operation& inner : block.operations) calls.push_back(make_call(inner, state));
  return [&operation, &block, calls](Frame& frame, const PassContext& pass) {
    for (const Call& call : calls) call(frame, pass);
    for (std::size_t i = 0; i < block.results.size(); ++i) {
      if (block.results[i] != kNoValue && operation.results[i] != kNoValue)
        frame[operation.results[i]] = frame[block.results[i]];
    }
    for (const Operation& inner : block.operations) {
      for (const ValueId id : inner.results) {
        if (id != kNoValue) frame[id] = c10::IValue();
      }
    }
  };
}

Call cond_call(const Operation& operation, StageState& state) {
  return [predicate = *operation.find("predicate"), yes = block_call(operation, operation.blocks[0], state),
          no = block_call(operation, operation.blocks[1], state)](Frame& frame, const PassContext& pass) {
    const c10::IValue value =
        predicate.as<Ref>() != nullptr ? frame[predicate.as<Ref>()->id] : std::get<bool>(predicate.value);
    ((value.isTensor() ? value.toTensor().item() : value.toScalar()).toBool() ? yes : no)(frame, pass);
  };
}

Call copy_call(const Operation& operation) {
  Shape order;
  for (const Argument& axis : *operation.find("order")->as<Argument::List>()) order.push_back(*axis.as<std::int64_t>());
  return [order, from = operation.value_of("self"), to = operation.results[0]](Frame& frame, const PassContext&) {
    const at::Tensor& source = frame[from].toTensor();
    frame[to] = at::empty_permuted(source.sizes(), order, source.options()).variable_data().copy_(source);
  };
}

Call by_mode_call(const Operation& operation) {
  return [trained = operation.value_of("self"), evaluated = operation.value_of("other"), result = operation.results[0]](
             Frame& frame, const PassContext& pass) {
    const c10::IValue& chosen = frame[pass.mode == Mode::evaluate ? evaluated : trained];
    frame[result] = pass.mode == Mode::evaluate && chosen.isTensor() ? chosen.toTensor().clone() : chosen;
  };
}

Call store_call(const Operation& operation, StageState& state) {
  return [&state, buffer = operation.value_of("self"), value = operation.value_of("value")](Frame& frame,
                                                                                            const PassContext& pass) {
    if (pass.mode == Mode::train) state.store(buffer, frame[value].toTensor());
  };
}

Call plain_call(const Operation& operation, StageState& state) {
  if (operation.target == kByMode) return by_mode_call(operation);
  if (operation.target == kRunBlock) return block_call(operation, operation.blocks[0], state);
  if (operation.target == kCond) return cond_call(operation, state);
  if (operation.target == kCopy) return copy_call(operation);
  if (operation.target == kStore) return store_call(operation, state);
  if (operation.target.starts_with("scalar::")) return make_scalar_call(operation);
  if (operation.target == kExperts) return make_experts_call(operation);
  if (Call call = make_split_call(operation)) return call;
  if (is_product_by_groups(state.model().graph, operation)) return make_grouped_call(operation);
  const bool is_masked = has_own_mask(state.model().graph, operation);
  if (operation.target == kAttention) {
    return make_attention_call(
        operation, state, is_masked ? make_masked_call(operation, state.device()) : dispatcher_call(operation, state));
  }
  if (is_masked) return make_masked_call(operation, state.device());
  if (Call call = make_lean_gradient_call(operation, state)) return call;
  const auto layer = layer_of(state.model().graph, operation);
  Call call = layer ? make_layer_call(*layer, operation.results.at(0), state) : Call();
  return call ? call : dispatcher_call(operation, state);
}

/// The call, but in evaluation a result that stands for a dropout has the value that turns it off.
Call with_mask_off(Call call, const Operation& operation, const Model& model) {
  const auto mask = operation.results.empty() ? model.masks.end() : model.masks.find(operation.results[0]);
  if (mask == model.masks.end()) return call;
  return [call = std::move(call), id = mask->first, off = mask->second](Frame& frame, const PassContext& pass) {
    call(frame, pass);
    if (pass.mode == Mode::evaluate) frame[id] = at::full_like(frame[id].toTensor(), off);
  };
}

class AutocastScope {
 public:
  AutocastScope(c10::DeviceType device, const Autocast& autocast) : device_(device) {
    at::autocast::set_autocast_enabled(device, autocast.enabled);
    at::autocast::set_autocast_dtype(device, scalar_type_of(autocast.dtype));
    // Its cache would share one cast, and so one history, between micro-batches.
    at::autocast::set_autocast_cache_enabled(false);
  }
  AutocastScope(const AutocastScope&) = delete;
  ~AutocastScope() { at::autocast::set_autocast_enabled(device_, false); }

 private:
  c10::DeviceType device_;
};

}  // namespace

bool draws_random_numbers(const Operation& operation) {
  return draws_numbers(operation, AtenCall(operation, c10::kCPU));
}

void run_as(const Operation& operation, const StageState& state, const std::function<void()>& work) {
  const c10::AutoGradMode grad_mode(c10::GradMode::is_enabled() && !operation.no_grad);
  const AutocastScope scope(state.device().type(), operation.autocast.value_or(state.autocast()));
  try {
    work();
  } catch (const c10::IndexError& error) {
    refuse("index-out-of-range", "The data does not fit {}: {}. Check that its indices are within the model's range.",
           describe(operation), message_of(error));
  } catch (const c10::Error& error) {
    throw std::runtime_error(fmt::format("{} failed: {}", describe(operation), message_of(error)));
  }
}

Call make_call(const Operation& operation, StageState& state) {
  return [&operation, &state, call = with_mask_off(plain_call(operation, state), operation, state.model())](
             Frame& frame, const PassContext& pass) {
    run_as(operation, state, [&] {
      // What the model does in eval mode alone is not switched off, though it be a dropout.
      operation.when == When::evaluation
          ? call(frame,
                 {Mode::repeat, pass.micro_batch, pass.seed, pass.weight_queue, pass.streams, {}, {}, -1, pass.group})
          : call(frame, pass);
    });
  };
}

}  // namespace stagecraft
