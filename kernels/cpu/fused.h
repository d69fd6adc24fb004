#pragma once

#include "kernels/cpu/routines.h"
#include "kernels/fused.h"

namespace stagecraft::kernels::cpu {

void run(const Cores& cores, const Fused& pass);

}  // namespace stagecraft::kernels::cpu
