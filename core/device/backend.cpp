#include "core/device/backend.h"

#include <c10/util/Logging.h>
#include <torch/version.h>

#include <algorithm>
#include <cstdlib>

#include "core/base/error.h"
#include "core/base/launcher.h"
#include "core/device/cpu_backend.h"
#include "core/device/cuda/cuda_backend.h"
#include "core/device/host_memory.h"

namespace stagecraft {

int Backend::process_of(int device) const {
  return static_cast<int>(std::int64_t{device} * cluster_->size() / devices_);
}

std::vector<int> Backend::local_devices() const {
  std::vector<int> local;
  for (int device = 0; device < devices_; ++device) {
    if (is_local(device)) local.push_back(device);
  }
  return local;
}

std::string choose_backend(const std::string& wish) {
  if (wish == "cpu") return wish;
  if (gpu_count() > 0) return "cuda";
  return backend_without_gpu(wish, has_unusable_gpu(), why_no_gpu());
}

std::string backend_without_gpu(const std::string& wish, bool driver_fails, const std::string& cause) {
  if (wish == "cuda") refuse("no-cuda", "@backend cuda: {}. Use @backend=cpu.", cause);
  if (driver_fails)
    refuse("driver-fails", "This machine has an NVIDIA driver, but {}. To do without GPUs, give @backend=cpu.", cause);
  return "cpu";
}

int default_device_count(const std::string& backend, Cluster& cluster) {
  const int available =
      backend == "cuda" ? share_of(cluster, visible_gpus(), gpu_count()).total : std::min(2, core_count());
  return std::max(available, cluster.size());
}

std::shared_ptr<Backend> make_backend(const std::string& backend, std::shared_ptr<Cluster> cluster, int devices) {
  if (devices < cluster->size()) {
    refuse("fewer-devices-than-processes", "@devices is {}, but there are {} processes. Give each at least one device.",
           devices, cluster->size());
  }
  return backend == "cuda" ? make_cuda_backend(std::move(cluster), devices)
                           : make_cpu_backend(std::move(cluster), devices);
}

std::vector<std::string> gpus_of(const Backend& backend) {
  std::vector<std::string> gpus;
  for (int device = 0; device < backend.devices(); ++device) {
    const auto answers = backend.cluster().gather(backend.is_local(device) ? backend.gpu_of(device) : "");
    gpus.push_back(answers[backend.process_of(device)]);
    if (gpus.back().empty()) return {};
  }
  return gpus;
}

std::string libtorch_version() { return TORCH_VERSION; }

void prepare_process() {
  keep_host_memory();
  // Its allocator logs the blocks that our profiler did not see made. Warnings for users come through a handler.
  FLAGS_caffe2_log_level = c10::GLOG_ERROR;
  // OpenMP's workers stay on the cores of the lane that starts them, and sleep almost at once when idle, since lanes
  // may share cores. They stay awake for about the gap between two operators, or each would pay for waking them.
  setenv("KMP_AFFINITY", "disabled", 1);
  setenv("KMP_BLOCKTIME", "200us", 0);
  setenv("GOMP_SPINCOUNT", "10000", 0);
  // By default a GPU's streams share 8 hardware queues, in which one that waits holds the others up.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
  // Without this, the order in which the host calls different communicators need not be the GPU's.
  setenv("NCCL_LAUNCH_ORDER_IMPLICIT", "1", 0);
  // NCCL joins its members through sockets, which within one process need not be open to the network.
  if (launched_processes() == 1) setenv("NCCL_SOCKET_IFNAME", "lo", 0);
}

}  // namespace stagecraft
