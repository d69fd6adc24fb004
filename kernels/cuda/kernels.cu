#include <algorithm>

#include "kernels/cuda/fused.h"
#include "kernels/cuda/gpu_thread.h"
#include "kernels/cuda/kernels.h"

namespace stagecraft::kernels::cuda {
namespace {

constexpr std::int64_t kThreads = 256;
constexpr std::int64_t kMaxBlocks = 4096;

unsigned blocks_for(std::int64_t count) {
  return static_cast<unsigned>(std::clamp<std::int64_t>((count + kThreads - 1) / kThreads, 1, kMaxBlocks));
}

__global__ void update_kernel(Update update) {
  const float clip = clip_factor(update);
  const bool skipped = skips(update);
  for (std::int64_t i = blockIdx.x * kThreads + threadIdx.x; i < update.count; i += gridDim.x * kThreads) {
    if (skipped) {
      update.gradients[i] = 0;
    } else {
      update_element(update, clip, i);
    }
  }
}

__global__ void mask_kernel(DropoutMask dropout) {
  for (std::int64_t i = blockIdx.x * kThreads + threadIdx.x; i < dropout.count; i += gridDim.x * kThreads) {
    mask_element(dropout, i);
  }
}

struct Launcher {
  template <class K>
  void operator()(K, Dimensions grid, const typename K::Arguments& arguments) const {
    run_kernel<K><<<dim3(grid.x, grid.y), K::kThreads, 0, stream>>>(arguments);
  }

  cudaStream_t stream;
};

}  // namespace

cudaError_t run(const Update& update, cudaStream_t stream) {
  update_kernel<<<blocks_for(update.count), kThreads, 0, stream>>>(update);
  return cudaGetLastError();
}

cudaError_t run(const DropoutMask& dropout, cudaStream_t stream) {
  mask_kernel<<<blocks_for(dropout.count), kThreads, 0, stream>>>(dropout);
  return cudaGetLastError();
}

cudaError_t run(const Fused& pass, cudaStream_t stream) {
  launch_fused(pass, Launcher{stream});
  return cudaGetLastError();
}

cudaError_t run(const NormArguments<NormForward>& forward, cudaStream_t stream) {
  launch_norm(forward, Launcher{stream});
  return cudaGetLastError();
}

cudaError_t run(const NormArguments<NormBackward>& backward, cudaStream_t stream) {
  launch_norm(backward, Launcher{stream});
  return cudaGetLastError();
}

}  // namespace stagecraft::kernels::cuda
