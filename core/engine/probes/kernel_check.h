#pragma once

#include "core/device/backend.h"

namespace stagecraft {

/// Runs one of the project's own kernels on each local device, and throws if that fails. A GPU may run all of
/// LibTorch's although this build has no code for it.
void check_own_kernels(const Backend& backend);

}  // namespace stagecraft
