#pragma once

#include <cuda_runtime_api.h>

#include "kernels/cuda/batch_norm.h"
#include "kernels/elements.h"
#include "kernels/fused.h"

namespace stagecraft::kernels::cuda {

// Each queues its kernels, and returns the launch's error.
cudaError_t run(const Update& update, cudaStream_t stream);
cudaError_t run(const DropoutMask& dropout, cudaStream_t stream);
cudaError_t run(const Fused& pass, cudaStream_t stream);
cudaError_t run(const NormArguments<NormForward>& forward, cudaStream_t stream);
cudaError_t run(const NormArguments<NormBackward>& backward, cudaStream_t stream);

}  // namespace stagecraft::kernels::cuda
