#include "core/device/cuda/gpu_handles.h"

#include <ATen/Context.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/util/ScopeExit.h>

#include <stdexcept>
#include <thread>

#include "core/base/clock.h"
#include "kernels/cuda/convolver.h"

namespace stagecraft {
namespace {

/// Null if there is none.
template <typename Handle>
Handle take_spare(std::vector<Handle>& spares, std::mutex& mutex) {
  const std::scoped_lock lock(mutex);
  if (spares.empty()) return nullptr;
  const Handle handle = spares.back();
  spares.pop_back();
  return handle;
}

/// With TF32 the library is a different rival, so the tuner must keep those results apart.
class PrecisionInKey : public kernels::Convolver {
 public:
  explicit PrecisionInKey(std::unique_ptr<Convolver> own) : own_(std::move(own)) {}

  std::string hardware() const override {
    return own_->hardware() + (at::globalContext().allowTF32CuDNN() ? ", TF32" : "");
  }
  std::vector<kernels::Candidate> candidates(const kernels::Convolution& shape,
                                             kernels::Product product) const override {
    return own_->candidates(shape, product);
  }
  void run(const kernels::Kernel& kernel, const kernels::Operands& operands) const override {
    own_->run(kernel, operands);
  }
  std::int64_t packed_floats(const kernels::Kernel& kernel) const override { return own_->packed_floats(kernel); }
  void pack(const kernels::Kernel& kernel, const float* weights, float* packed) const override {
    own_->pack(kernel, weights, packed);
  }
  void unpack(const kernels::Kernel& kernel, float* packed, float* gradient) const override {
    own_->unpack(kernel, packed, gradient);
  }

 private:
  std::unique_ptr<Convolver> own_;
};

/// Its kernels and workspace need memory from the driver, all of which LibTorch's cache may hold. Any other failure
/// comes again.
std::unique_ptr<kernels::Convolver> convolver_with_room(cudaStream_t stream) {
  try {
    return kernels::cuda::make_convolver(stream);
  } catch (const std::runtime_error&) {
    c10::cuda::CUDACachingAllocator::emptyCache();
    return kernels::cuda::make_convolver(stream);
  }
}

}  // namespace

// Recording an event again does not disturb the streams that were told to wait for it before.
struct GpuHandles::CudaEvent : Event {
  CudaEvent(GpuHandles& owner, cudaEvent_t handle, bool timed) : owner(owner), handle(handle), timed(timed) {}
  CudaEvent(const CudaEvent&) = delete;
  ~CudaEvent() override {
    const std::scoped_lock lock(owner.spares_mutex_);
    owner.spare_events_[timed ? 1 : 0].push_back(handle);
  }

  // CUDA's own wait either spins, on a core that the loader needs, or has every event interrupt the host.
  double seconds() const override {
    constexpr double kSpinSeconds = 200e-6;
    for (const double start = clock_seconds(); !reached();) {
      if (clock_seconds() - start > kSpinSeconds) std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
    return owner.seconds_of(handle);
  }

  bool reached() const override {
    const c10::cuda::CUDAGuard guard(owner.gpu_);
    const cudaError_t state = cudaEventQuery(handle);
    if (state == cudaErrorNotReady) {
      cudaGetLastError();  // or the thread's next launch would seem to have failed
      return false;
    }
    C10_CUDA_CHECK(state);
    return true;
  }

  GpuHandles& owner;
  cudaEvent_t handle;
  bool timed;
};

GpuHandles::GpuHandles(c10::DeviceIndex gpu) : gpu_(gpu) {
  C10_CUDA_CHECK(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, gpu));
}

GpuHandles& GpuHandles::of(int gpu) {
  static std::mutex mutex;
  static std::map<int, GpuHandles*> all;
  const std::scoped_lock lock(mutex);
  GpuHandles*& handles = all[gpu];
  if (handles == nullptr) handles = new GpuHandles(static_cast<c10::DeviceIndex>(gpu));
  return *handles;
}

std::shared_ptr<const c10::cuda::CUDAStream> GpuHandles::lease_stream(bool urgent) {
  std::vector<cudaStream_t>& spares = spare_streams_[urgent ? 1 : 0];
  cudaStream_t handle = take_spare(spares, spares_mutex_);
  if (handle == nullptr) {
    const c10::cuda::CUDAGuard guard(gpu_);
    int least = 0, greatest = 0;
    C10_CUDA_CHECK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    C10_CUDA_CHECK(cudaStreamCreateWithPriority(&handle, cudaStreamNonBlocking, urgent ? greatest : least));
  }
  const auto give_back = [this, &spares, handle](const c10::cuda::CUDAStream* stream) {
    delete stream;
    const std::scoped_lock lock(spares_mutex_);
    spares.push_back(handle);
  };
  return {new c10::cuda::CUDAStream(c10::cuda::getStreamFromExternal(handle, gpu_)), give_back};
}

EventPtr GpuHandles::record(cudaStream_t stream, bool timed) {
  const c10::cuda::CUDAGuard guard(gpu_);
  cudaEvent_t handle = take_spare(spare_events_[timed ? 1 : 0], spares_mutex_);
  if (handle == nullptr)
    C10_CUDA_CHECK(cudaEventCreateWithFlags(&handle, timed ? cudaEventDefault : cudaEventDisableTiming));
  auto event = std::make_shared<CudaEvent>(*this, handle, timed);
  C10_CUDA_CHECK(cudaEventRecord(handle, stream));
  return event;
}

cudaEvent_t GpuHandles::handle_of(const Event& event) { return static_cast<const CudaEvent&>(event).handle; }

const kernels::Convolver& GpuHandles::convolver_of(cudaStream_t stream) {
  const std::scoped_lock lock(convolvers_mutex_);
  std::unique_ptr<kernels::Convolver>& convolver = convolvers_[stream];
  if (!convolver) convolver = std::make_unique<PrecisionInKey>(convolver_with_room(stream));
  return *convolver;
}

void GpuHandles::as_capture(const std::function<void()>& work) {
  const auto count = [this](int change) {
    const std::scoped_lock lock(captures_mutex_);
    captures_ += change;
    capture_ended_.notify_all();
  };
  count(1);
  const auto ended = c10::make_scope_exit([&] { count(-1); });
  work();
}

void GpuHandles::between_captures(const std::function<void()>& work) {
  std::unique_lock lock(captures_mutex_);
  capture_ended_.wait(lock, [&] { return captures_ == 0; });
  work();
}

// A reference event ties the GPU's times to the host's clock. CUDA gives the time between events in float milliseconds,
// which grows coarse with distance, and the two clocks drift, so the reference is renewed.
double GpuHandles::seconds_of(cudaEvent_t event) {
  constexpr double kRenewalSeconds = 10;
  const c10::cuda::CUDAGuard guard(gpu_);
  const std::scoped_lock lock(clock_mutex_);
  if (!idle_ || clock_seconds() - reference_seconds_ > kRenewalSeconds) {
    if (!idle_) idle_ = lease_stream(true);
    // It is waited for by spinning, which ends within microseconds.
    if (reference_ == nullptr) C10_CUDA_CHECK(cudaEventCreate(&reference_));
    C10_CUDA_CHECK(cudaEventRecord(reference_, idle_->stream()));
    C10_CUDA_CHECK(cudaEventSynchronize(reference_));
    reference_seconds_ = clock_seconds();
  }
  float milliseconds = 0;
  C10_CUDA_CHECK(cudaEventElapsedTime(&milliseconds, reference_, event));
  return reference_seconds_ + milliseconds / 1e3;
}

}  // namespace stagecraft
