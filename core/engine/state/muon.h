#pragma once

#include <ATen/core/Tensor.h>

namespace stagecraft {

/// The rest of Muon's step, as torch.optim.Muon takes it with `adjust_lr_fn="match_rms_adamw"`, under which AdamW's
/// learning rate suits it. `direction` is what Rule::muon has left in place of the gradient, and is cleared.
void finish_muon_step(const at::Tensor& weight, const at::Tensor& direction, double rate);

}  // namespace stagecraft
