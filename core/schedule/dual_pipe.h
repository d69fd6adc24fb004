#pragma once

#include "core/schedule/generators.h"

namespace stagecraft {

/// DualPipeV (DeepSeek-AI, 2024; Qi et al., 2025), on stages that lie as in ZB-V. A forward and a backward pass that it
/// pairs run one after the other. Throws InputError if a row would have more than two stages.
Schedule dual_pipe_v(const ScheduleRequest& request);

}  // namespace stagecraft
