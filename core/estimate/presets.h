#pragma once

#include <vector>
#include "core/estimate/hardware.h"

namespace stagecraft {

/// Servers of common GPUs, by their makers' data sheets. The networks are those of NVIDIA's DGX systems, and else
/// assumptions.
const std::vector<Hardware>& machine_presets();

}  // namespace stagecraft
