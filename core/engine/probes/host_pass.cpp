#include "core/engine/probes/host_pass.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/autocast_mode.h>
#include <ATen/ops/empty_like.h>
#include <c10/core/GradMode.h>
#include <c10/util/ScopeExit.h>

#include <ranges>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/engine/ops/aten_call.h"
#include "core/engine/ops/calls.h"
#include "core/engine/ops/scalar_call.h"
#include "core/engine/ops/tensors.h"

namespace stagecraft {
namespace {

Call host_call(const Operation& operation);

Call host_block_call(const Operation& operation, const Block& block) {
  std::vector<Call> calls;
  for (const Operation& inner : block.operations) calls.push_back(host_call(inner));
  return [&operation, &block, calls](Frame& frame, const PassContext& pass) {
    for (const Call& call : calls) call(frame, pass);
    for (std::size_t i = 0; i < block.results.size(); ++i) {
      if (block.results[i] != kNoValue && operation.results[i] != kNoValue)
        frame[operation.results[i]] = frame[block.results[i]];
    }
  };
}

/// A random operator draws the same numbers in every frame. An in-place one gets a copy, since inputs are shared.
Call host_aten_call(const Operation& operation) {
  return [&operation, aten = AtenCall(switched_off(operation), c10::kCPU)](Frame& frame, const PassContext& pass) {
    if (operation.writes) frame[operation.aliased] = frame[operation.aliased].toTensor().clone();
    if (aten.is_random())
      at::Generator(at::detail::getDefaultCPUGenerator()).set_current_seed(seed_of(operation, pass));
    const Autocast autocast = operation.autocast.value_or(Autocast());
    const auto off = c10::make_scope_exit([] { at::autocast::set_autocast_enabled(at::kCPU, false); });
    at::autocast::set_autocast_enabled(at::kCPU, autocast.enabled);
    at::autocast::set_autocast_dtype(at::kCPU, scalar_type_of(autocast.dtype));
    aten.call(aten.arguments(frame), frame);
  };
}

Call host_call(const Operation& operation) {
  if (operation.target == kRunBlock) return host_block_call(operation, operation.blocks[0]);
  if (operation.target.starts_with("scalar::")) return make_scalar_call(operation);
  if (operation.target == kByMode) {
    return [&operation](Frame& frame, const PassContext& pass) {
      frame[operation.results[0]] = frame[operation.value_of(pass.mode == Mode::evaluate ? "other" : "self")];
    };
  }
  if (operation.target == kCopy) {
    return [&operation](Frame& frame, const PassContext&) {
      frame[operation.results[0]] = frame[operation.value_of("self")].toTensor().clone();
    };
  }
  if (operation.target != kCond) return host_aten_call(operation);
  return [&operation, yes = host_block_call(operation, operation.blocks[0]),
          no = host_block_call(operation, operation.blocks[1])](Frame& frame, const PassContext& pass) {
    const ValueId id = operation.value_of("predicate");
    const c10::IValue value = id != kNoValue ? frame[id] : *operation.find("predicate")->as<bool>();
    ((value.isTensor() ? value.toTensor().item() : value.toScalar()).toBool() ? yes : no)(frame, pass);
  };
}

}  // namespace

bool is_random(const Operation& operation) {
  return operation.target.starts_with("aten::") && draws_random_numbers(operation);
}

HostPass::HostPass(const Model& model, std::vector<ValueId> wanted, double noise)
    : model_(model), wanted_(std::move(wanted)), noise_(noise), state_of_(model.graph.state_indices()), source_(model) {
  const auto is_needed = [&](ValueId id) { return last_reader_.contains(id) || contains(wanted_, id); };
  for (const Operation& operation : std::views::reverse(model.graph.operations)) {
    bool needed = std::ranges::any_of(operation.results, is_needed);
    for (const Block& block : operation.blocks) {
      for_each_operation(block.operations,
                         [&](const Operation& inner) { needed |= std::ranges::any_of(inner.results, is_needed); });
    }
    if (!needed) continue;
    for (const ValueId id : reads_of(operation)) last_reader_.try_emplace(id, &operation);
    steps_.push_back({&operation, host_call(operation)});
  }
  std::ranges::reverse(steps_);
}

at::Tensor HostPass::load(const State& state) {
  if (!state.parameter) {
    at::Tensor& kept = buffers_[state.value];
    return kept.defined() ? kept : kept = source_.load(state);
  }
  at::Tensor start = source_.load(state);
  if (!state.trainable || noise_ == 0) return start;
  const auto generator = at::detail::createCPUGenerator(hash_text(state.names.front(), 0));
  return at::empty_like(start).normal_(0, noise_, generator).add_(start);
}

std::vector<Frame> HostPass::run(const std::vector<std::vector<at::Tensor>>& inputs, Mode mode) {
  const c10::NoGradGuard no_grad;
  const Graph& graph = model_.graph;
  std::vector<Frame> frames(inputs.size(), Frame(graph.values.size()));
  const auto provide = [&](ValueId id) {
    const at::Tensor tensor = state_of_[id] >= 0 ? load(graph.state[state_of_[id]]) : at::Tensor();
    for (Frame& frame : frames) frame[id] = tensor.defined() ? tensor : frame[id];
  };
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    for (std::size_t input = 0; input < inputs[i].size(); ++input)
      frames[i][graph.inputs[input].value] = inputs[i][input];
  }
  for (const auto& [operation, call] : steps_) {
    if (!operation->runs_in(mode != Mode::evaluate)) continue;
    const std::vector<ValueId> reads = reads_of(*operation);
    std::ranges::for_each(reads, provide);
    for (Frame& frame : frames) {
      try {
        call(frame, {.mode = mode});
      } catch (const c10::Error& error) {
        refuse("data-misfits-operator",
               "The data does not fit {}: {}. Check its sizes, and that its indices are within the model's range.",
               describe(*operation), message_of(error));
      }
      for (const ValueId id : reads) {
        if ((state_of_[id] >= 0 || last_reader_.at(id) == operation) && !contains(wanted_, id))
          frame[id] = c10::IValue();
      }
    }
  }
  std::ranges::for_each(wanted_, provide);
  return frames;
}

}  // namespace stagecraft
