// The CUDA back end of a build without CUDA.

#include "core/base/error.h"
#include "core/device/cuda/cuda_backend.h"

namespace stagecraft {

int gpu_count() { return 0; }

std::vector<Gpu> list_gpus() { return {}; }

CudaVersions cuda_versions() { return {}; }

std::string visible_gpus() { return ""; }

bool has_unusable_gpu() { return false; }

std::string why_no_gpu() { return "this build has no CUDA support (./run build cuda makes one that has)"; }

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is the CUDA build's
std::shared_ptr<Backend> make_cuda_backend(std::shared_ptr<Cluster>, int) {
  refuse("no-cuda", "@backend cuda: {}. Use @backend=cpu.", why_no_gpu());
}

}  // namespace stagecraft
