#include "core/device/cuda/cuda_backend.h"

#include <ATen/Context.h>
#include <ATen/cuda/PeerToPeerAccess.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAException.h>

#include <array>
#include <fstream>
#include <map>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/device/cuda/cuda_stream.h"
#include "core/device/cuda/nccl_transport.h"
#include "core/device/transport.h"

namespace stagecraft {
namespace {

constexpr int kOldestCapability = CUDART_VERSION < 13'000 ? 70 : 75;

std::string text_of(const cudaUUID_t& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    text += fmt::format("{}{:02x}", contains(std::array{0, 4, 6, 8, 10}, i) ? "-" : "",
                        static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

/// CUDA writes 13.1 as 13010, and none as 0.
std::string cuda_version_text(int code) { return code > 0 ? fmt::format("{}.{}", code / 1000, code % 1000 / 10) : ""; }

int driver_cuda() {
  int code = 0;
  return cudaDriverGetVersion(&code) == cudaSuccess ? code : 0;
}

class CudaBackend : public Backend {
 public:
  CudaBackend(std::shared_ptr<Cluster> processes, int devices)
      : Backend(std::move(processes), devices), visible_(list_gpus()) {
    const ResourceShare share = share_of(cluster(), visible_gpus(), gpu_count());
    int needed = 0;
    for (int device = 0; device < devices; ++device) {
      if (!contains(share.ranks, process_of(device))) continue;
      if (is_local(device)) gpus_.emplace(device, c10::Device(c10::kCUDA, static_cast<c10::DeviceIndex>(needed)));
      ++needed;
    }
    if (needed > gpu_count()) {
      refuse("too-few-gpus",
             "@devices is {}, which puts {} on {}, but it has {} GPUs. Give fewer, and let stages share one with "
             "@stage-streams.",
             devices, needed, host_name(), gpu_count());
    }
    for (const auto& [device, gpu] : gpus_) {
      const Gpu& it = visible_[gpu.index()];
      if (it.capability >= kOldestCapability) continue;
      refuse("gpu-too-old",
             "The {} has compute capability {}, and this needs {}. Hide it with CUDA_VISIBLE_DEVICES, or use "
             "@backend=cpu.",
             it.name, it.capability / 10.0, kOldestCapability / 10.0);
    }
    at::globalContext().lazyInitDevice(c10::kCUDA);
    // Some of cuDNN's engines add atomically, and a run that used them would not resume bit for bit.
    at::globalContext().setDeterministicCuDNN(true);
    // Branches change streams from one micro-batch to the next, and autograd's waits for that are wanted.
    at::globalContext().setWarnOnAccumulateGradStreamMismatch(false);
    // Asking turns direct copies on where the hardware has them; others pass through the host.
    for (const auto& [device, gpu] : gpus_) {
      for (const auto& [other, peer] : gpus_) {
        try {
          if (other != device) at::cuda::get_p2p_access(gpu.index(), peer.index());
        } catch (const c10::Error&) {  // NOLINT(bugprone-empty-catch): without NVSwitch a GPU has eight peers at most
        }
      }
    }
  }

  Machine machine() const override {
    const Gpu& first = visible_[gpus_.begin()->second.index()];
    return {.backend = "cuda", .device = first.name, .memory = first.memory};
  }

  std::string gpu_of(int device) const override { return visible_[gpus_.at(device).index()].uuid; }

  double take_peak_bytes(int device) const override {
    const c10::DeviceIndex gpu = gpus_.at(device).index();
    const auto all_pools = static_cast<std::size_t>(c10::CachingAllocator::StatType::AGGREGATE);
    const auto peak = c10::cuda::CUDACachingAllocator::getDeviceStats(gpu).allocated_bytes[all_pools].peak;
    c10::cuda::CUDACachingAllocator::resetPeakStats(gpu);
    return static_cast<double>(peak);
  }

  bool queues_work() const override { return true; }

  void use_precision(Precision precision) const override {
    at::globalContext().setAllowTF32CuBLAS(precision == Precision::tf32);
    at::globalContext().setAllowTF32CuDNN(precision != Precision::strict_fp32);
  }

  void release_cached_memory() const override { c10::cuda::CUDACachingAllocator::emptyCache(); }

  std::unique_ptr<Stream> make_stream(int device, const Share& share) const override {
    return make_cuda_stream(gpus_.at(device).index(), share);
  }

  std::unique_ptr<Transport> make_transport(const std::vector<Team>& teams) const override {
    return make_nccl_transport(*this, gpus_, teams);
  }

 private:
  std::vector<Gpu> visible_;
  std::map<int, c10::Device> gpus_;  ///< by local device
};

}  // namespace

int gpu_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

std::vector<Gpu> list_gpus() {
  std::vector<Gpu> gpus(gpu_count());
  for (int gpu = 0; gpu < count_of(gpus); ++gpu) {
    cudaDeviceProp it{};
    C10_CUDA_CHECK(cudaGetDeviceProperties(&it, gpu));
    gpus[gpu] = {it.name, text_of(it.uuid), 10 * it.major + it.minor, static_cast<double>(it.totalGlobalMem)};
    for (int peer = 0; peer < count_of(gpus); ++peer) {
      int direct = 0;
      if (peer != gpu) C10_CUDA_CHECK(cudaDeviceCanAccessPeer(&direct, gpu, peer));
      if (direct != 0) gpus[gpu].peers.push_back(peer);
    }
  }
  return gpus;
}

std::string visible_gpus() {
  std::string uuids;
  for (const Gpu& gpu : list_gpus()) uuids += gpu.uuid;
  return uuids;
}

bool has_unusable_gpu() {
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  return driver_cuda() > 0 && error != cudaSuccess && error != cudaErrorNoDevice;
}

std::string why_no_gpu() {
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (driver_cuda() == 0) return "no NVIDIA driver is loaded (install one, or start the container with --gpus all)";
  if (error == cudaErrorInsufficientDriver) {
    return fmt::format("the NVIDIA driver runs CUDA up to {}, and this build needs {} (update the driver{})",
                       cuda_version_text(driver_cuda()), CUDART_VERSION / 1000,
                       driver_cuda() / 1000 == 12 ? ", or use the build cuda12" : "");
  }
  if (error == cudaErrorNoDevice && visible != nullptr)
    return fmt::format("CUDA_VISIBLE_DEVICES is '{}', which leaves no GPU (change or unset it)", visible);
  return fmt::format("no GPU can be used: {} (nvidia-smi may tell more)", cudaGetErrorString(error));
}

CudaVersions cuda_versions() {
  // cuDNN writes 9.10.2 as 91002.
  const long cudnn = at::Context::hasCuDNN() ? at::Context::versionRuntimeCuDNN() : 0;
  CudaVersions versions{
      .driver_cuda = cuda_version_text(driver_cuda()),
      .runtime = cuda_version_text(CUDART_VERSION),
      .cudnn = cudnn > 0 ? fmt::format("{}.{}.{}", cudnn / 10000, cudnn / 100 % 100, cudnn % 100) : "",
      .nccl = nccl_version()};
  std::ifstream("/sys/module/nvidia/version") >> versions.driver;
  return versions;
}

std::shared_ptr<Backend> make_cuda_backend(std::shared_ptr<Cluster> cluster, int devices) {
  return std::make_shared<CudaBackend>(std::move(cluster), devices);
}

}  // namespace stagecraft
