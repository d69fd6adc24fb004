#pragma once

#include "core/engine/ops/fused_call.h"

namespace stagecraft {

struct Model;

/// A head and its cross-entropy, over some rows at a time. It keeps the last of those logits, and the backward pass
/// makes the others again. `last` is the fusion's last operation. It declines in evaluation.
FusedKernel make_head_call(const HeadFusion& fusion, const Operation& last, StageState& state);

/// The model's output, if nothing reads it but a cross-entropy of the recipe's that a head can take; else kNoValue.
ValueId logits_for_head(const Model& model);

}  // namespace stagecraft
