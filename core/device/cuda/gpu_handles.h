#pragma once

#include <c10/cuda/CUDAStream.h>

#include <array>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "core/device/stream.h"

namespace stagecraft {

/// The streams and events of one GPU, which are reused and never destroyed: making one takes a lock in the driver, and
/// the allocator remembers the streams of its memory. LibTorch's own pool would give a 33rd user the first one's
/// stream.
class GpuHandles {
 public:
  static GpuHandles& of(int gpu);

  int multiprocessors() const { return multiprocessors_; }
  /// The caller's alone, until the last copy is gone.
  std::shared_ptr<const c10::cuda::CUDAStream> lease_stream(bool urgent);
  EventPtr record(cudaStream_t stream, bool timed);
  static cudaEvent_t handle_of(const Event& event);
  /// Made at its first use, since it has a workspace.
  const kernels::Convolver& convolver_of(cudaStream_t stream);

  // While any stream of a GPU is captured, the allocator takes every hand-over of that GPU's memory for a part of the
  // graph, and may drop it. So those of other streams wait until no capture is under way.
  void as_capture(const std::function<void()>& work);
  void between_captures(const std::function<void()>& work);

 private:
  struct CudaEvent;

  explicit GpuHandles(c10::DeviceIndex gpu);
  /// Of an event that has been reached.
  double seconds_of(cudaEvent_t event);

  c10::DeviceIndex gpu_;
  int multiprocessors_ = 0;
  std::mutex spares_mutex_;
  std::array<std::vector<cudaStream_t>, 2> spare_streams_;  ///< by whether they are urgent
  std::array<std::vector<cudaEvent_t>, 2> spare_events_;    ///< by whether they are timed

  std::mutex convolvers_mutex_;
  std::map<cudaStream_t, std::unique_ptr<kernels::Convolver>> convolvers_;

  std::mutex captures_mutex_;
  std::condition_variable capture_ended_;
  int captures_ = 0;

  std::mutex clock_mutex_;
  std::shared_ptr<const c10::cuda::CUDAStream> idle_;
  cudaEvent_t reference_ = nullptr;
  double reference_seconds_ = 0;
};

}  // namespace stagecraft
