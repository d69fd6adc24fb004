#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include "core/engine/ops/call.h"

namespace stagecraft {

/// Calls an operator through LibTorch's dispatcher. Constant arguments are converted once.
class AtenCall {
 public:
  /// Throws InputError if the operator is unknown, touches files, or does not take these arguments.
  AtenCall(const Operation& operation, c10::Device device);

  const c10::FunctionSchema& schema() const { return handle_.schema(); }
  /// Whether it may draw from the default generator.
  bool is_random() const { return handle_.hasTag(at::Tag::nondeterministic_seeded); }
  /// Whether it may return its argument although its schema does not say so.
  bool may_return_argument() const { return handle_.hasTag(at::Tag::maybe_aliasing_or_mutating); }
  /// Whether the host may have to read its arguments' elements, for a number or for a result's size.
  bool depends_on_data() const {
    return handle_.hasTag(at::Tag::data_dependent_output) || handle_.hasTag(at::Tag::dynamic_output_shape);
  }
  /// The position of an argument on the stack, or -1.
  int position_of(std::string_view name) const { return schema().argumentIndexWithName(name).value_or(-1); }

  torch::jit::Stack arguments(const Frame& frame) const;
  void call(torch::jit::Stack stack, Frame& frame) const;

 private:
  struct Computed {
    int position;
    Argument argument;
    c10::TypePtr type;
  };

  c10::OperatorHandle handle_;
  c10::Device device_;
  bool needs_float32_;
  torch::jit::Stack constants_;
  std::vector<Computed> computed_;
  std::vector<ValueId> results_;
};

}  // namespace stagecraft
