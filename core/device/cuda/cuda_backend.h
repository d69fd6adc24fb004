#pragma once

#include "core/device/backend.h"

namespace stagecraft {

struct Gpu {
  std::string name;
  std::string uuid;    ///< as NVML writes it
  int capability = 0;  ///< 86 for 8.6
  double memory = 0;
  std::vector<int> peers;  ///< the GPUs whose memory it reaches directly
};

/// Each is empty if there is none.
struct CudaVersions {
  std::string driver;
  std::string driver_cuda;  ///< the newest CUDA that the driver runs
  std::string runtime, cudnn, nccl;
};

/// Those that this process sees.
int gpu_count();
std::vector<Gpu> list_gpus();
/// Their UUIDs.
std::string visible_gpus();
/// Whether a driver is there but fails, as one that is too old does. GPUs that are absent or hidden do not count.
bool has_unusable_gpu();
/// The cause and the remedy.
std::string why_no_gpu();
CudaVersions cuda_versions();

/// A device is a GPU. Throws InputError if there are too few, or one is too old.
std::shared_ptr<Backend> make_cuda_backend(std::shared_ptr<Cluster> cluster, int devices);

}  // namespace stagecraft
