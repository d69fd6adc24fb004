#include <mutex>
#include <stdexcept>
#include <string>

#include "kernels/cuda/convolver.h"
#include "kernels/cuda/gpu_thread.h"
#include "kernels/cuda/launches.h"

namespace stagecraft::kernels::cuda {
namespace {

struct Entry {
  const void* function;
  int threads;
};

const std::array<Entry, kKernelCount>& entries() {
  static const auto table =
      for_all_kernels([]<class K>(K) { return Entry{reinterpret_cast<const void*>(&run_kernel<K>), K::kThreads}; });
  return table;
}

void check(cudaError_t error, const char* what) {
  if (error == cudaSuccess) return;
  cudaGetLastError();  // or the next caller of CUDA would be blamed
  throw std::runtime_error(std::string("CUDA could not ") + what + ": " + cudaGetErrorString(error));
}

/// Lets this thread allocate and free while some stream is being captured.
class OutsideCapture {
 public:
  OutsideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  ~OutsideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

class CudaConvolver final : public Convolver {
 public:
  explicit CudaConvolver(cudaStream_t stream) : stream_(stream) {
    const OutsideCapture outside;
    int device = 0;
    cudaDeviceProp properties;
    check(cudaGetDevice(&device), "find the current device");
    check(cudaGetDeviceProperties(&properties, device), "describe the device");
    gpu_.multiprocessors = properties.multiProcessorCount;
    hardware_ = std::string(properties.name) + ", " + std::to_string(gpu_.multiprocessors) + " multiprocessors";
    // A kernel that is loaded at its first launch may wait for the whole device, and so for an NCCL call's peer.
    for (const Entry& entry : entries()) {
      cudaFuncAttributes attributes;
      check(cudaFuncGetAttributes(&attributes, entry.function), "load the convolution kernels");
    }
    check(cudaMalloc(&workspace_, gpu_.workspace_floats() * sizeof(float)), "allocate the convolutions' workspace");
  }
  ~CudaConvolver() override {
    const OutsideCapture outside;
    cudaFree(workspace_);
  }

  std::string hardware() const override { return hardware_; }

  std::vector<Candidate> candidates(const Convolution& shape, Product product) const override {
    return cuda::candidates(shape, product, gpu_);
  }

  void run(const Kernel& kernel, const Operands& operands) const override {
    std::vector<Launch> list = launches(kernel, operands, gpu_, workspace_);
    const std::lock_guard lock(workspace_mutex_);
    for (Launch& launch : list) {
      const Entry& entry = entries()[launch.kernel];
      void* arguments = std::visit([](auto& held) -> void* { return &held; }, launch.arguments);
      const dim3 grid(launch.grid.x, launch.grid.y, launch.grid.z);
      check(cudaLaunchKernel(entry.function, grid, dim3(entry.threads), &arguments, 0, stream_),
            "launch a convolution");
    }
  }

 private:
  cudaStream_t stream_;
  Gpu gpu_;
  std::string hardware_;
  float* workspace_ = nullptr;
  /// Threads that share the stream must not queue their splits between another's and its sum.
  mutable std::mutex workspace_mutex_;
};

}  // namespace

std::unique_ptr<Convolver> make_convolver(cudaStream_t stream) { return std::make_unique<CudaConvolver>(stream); }

}  // namespace stagecraft::kernels::cuda
