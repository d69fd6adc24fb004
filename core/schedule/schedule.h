#pragma once

#include <vector>

#include "core/schedule/action.h"

namespace stagecraft {

/// A forward or backward pass of one stage over one micro-batch.
struct Pass {
  Action action = Action::forward;
  int stage = 0;
  int micro_batch = 0;

  bool operator==(const Pass&) const = default;
};

/// The order of passes in one pipeline, a row per lane. It knows nothing of replicas, transfers or reductions.
struct Schedule {
  int stages = 0;
  int micro_batches = 0;
  std::vector<std::vector<Pass>> rows;
};

/// Seconds for one micro-batch.
struct PassCosts {
  double forward = 1;
  double input_grad = 1;
  double weight_grad = 1;

  void add(const PassCosts& other) {
    forward += other.forward;
    input_grad += other.input_grad;
    weight_grad += other.weight_grad;
  }
  double of(Action action) const {
    if (action == Action::forward) return forward;
    return (action == Action::weight_grad ? 0 : input_grad) + (action == Action::input_grad ? 0 : weight_grad);
  }
};

}  // namespace stagecraft
