#pragma once

#include "kernels/batch_norm.h"
#include "kernels/cpu/routines.h"

namespace stagecraft::kernels::cpu {

using kernels::BatchNorm;

/// `residual` may be null.
void run_forward(const Cores& cores, const BatchNorm& norm, const void* residual, void* output,
                 const NormLog& log = {});
void run_backward(const Cores& cores, const BatchNorm& norm, const NormGradients& gradients);

}  // namespace stagecraft::kernels::cpu
