#pragma once

#include "core/base/diagnostic.h"
#include "core/plan/plan.h"

namespace stagecraft {

/// Whether it trains only its own decoders, with narrow weights and activations, in stages of whole blocks.
constexpr bool has_own_models(Framework framework) {
  return framework == Framework::megatron || framework == Framework::torchtitan;
}

/// Whether a stage's replicas are neighbouring devices. Otherwise the stages of a pipeline are.
inline bool replicas_adjoin(const Plan& plan) {
  return plan.sharding == Sharding::weights || has_own_models(plan.framework);
}

/// What the plan's framework sends for a float32 weight, and for its gradient, as a share of those.
double weight_share(const Plan& plan);
double gradient_share(const Plan& plan);

/// Whether tensor parallelism splits what lies between its regions by sequence. Megatron-LM does with Transformer
/// Engine, whose attention is fused.
bool splits_sequences(const Dag& dag, Framework framework);

/// Per node: whether selective recomputation runs it again. Stagecraft keeps the layers' results, and torchtitan those
/// of attention and of every second layer.
std::vector<bool> repeated_selectively(const Dag& dag, Framework framework);

/// Closes the holes that the framework leaves no choice for.
void restrict_to_framework(PlanRequest& options, const Dag& dag);

/// The first thing in the plan that its framework cannot run; empty if there is none. The cuts need not be set.
Diagnostic beyond_framework(const Dag& dag, const Plan& plan);

}  // namespace stagecraft
