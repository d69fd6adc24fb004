#include "core/device/cuda/cuda_stream.h"

#include <ATen/ops/conv2d.h>
#include <ATen/ops/ones.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <nvtx3/nvToolsExt.h>

#include <atomic>

#include "core/device/cuda/gpu_handles.h"
#include "core/device/gpu_stream.h"
#include "kernels/cuda/kernels.h"

namespace stagecraft {
namespace {

namespace allocator = c10::cuda::CUDACachingAllocator;
using StreamLease = std::shared_ptr<const c10::cuda::CUDAStream>;

cudaStream_t raw(c10::Stream stream) { return c10::cuda::CUDAStream(stream).stream(); }

/// 0 unless the stream is being captured.
unsigned long long capture_of(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  unsigned long long id = 0;
  C10_CUDA_CHECK(cudaStreamGetCaptureInfo(stream, &status, &id));
  return status == cudaStreamCaptureStatusActive ? id : 0;
}

/// Newer allocators hold back what must not happen during a capture only if they are told of it.
template <typename Allocator>
void mark_capture(Allocator& memory, c10::DeviceIndex gpu, bool begins) {
  if constexpr (requires { memory.markCaptureBegin(gpu); })
    begins ? memory.markCaptureBegin(gpu) : memory.markCaptureEnd(gpu);
}

/// LibTorch's CUDAGraph is not used, since it takes over the GPU's default generator, which all lanes share.
class CudaGraph : public Replay {
 public:
  CudaGraph(StreamLease stream, c10::MempoolId_t pool) : stream_(std::move(stream)), pool_(std::move(pool)) {
    allocator::beginAllocateToPool(stream_->device_index(), pool_,
                                   [this](cudaStream_t other) { return id_ != 0 && capture_of(other) == id_; });
  }

  CudaGraph(const CudaGraph&) = delete;

  ~CudaGraph() override {
    if (graph_ != nullptr) cudaGraphExecDestroy(graph_);
    allocator::releasePool(stream_->device_index(), pool_);
  }

  void capture(const std::function<void()>& work) {
    std::exception_ptr error;
    mark_capture(*allocator::get(), stream_->device_index(), /*begins=*/true);
    try {
      // Relaxed, since other lanes allocate and wait meanwhile.
      C10_CUDA_CHECK(cudaStreamBeginCapture(stream_->stream(), cudaStreamCaptureModeRelaxed));
      id_ = capture_of(stream_->stream());
      work();
    } catch (...) {
      error = std::current_exception();
    }
    cudaGraph_t captured = nullptr;
    const cudaError_t ended = cudaStreamEndCapture(stream_->stream(), &captured);
    const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> owned(captured, cudaGraphDestroy);
    mark_capture(*allocator::get(), stream_->device_index(), /*begins=*/false);
    allocator::endAllocateToPool(stream_->device_index(), pool_);
    if (error) std::rethrow_exception(error);
    C10_CUDA_CHECK(ended);
    C10_CUDA_CHECK(cudaGraphInstantiateWithFlags(&graph_, captured, 0));
  }

  void launch() override { C10_CUDA_CHECK(cudaGraphLaunch(graph_, stream_->stream())); }

 private:
  StreamLease stream_;
  c10::MempoolId_t pool_;
  std::atomic<unsigned long long> id_ = 0;
  cudaGraphExec_t graph_ = nullptr;
};

class CudaStream : public GpuStream {
 public:
  CudaStream(GpuHandles& handles, const StreamLease& stream, bool is_layer_stream)
      : GpuStream(stream->unwrap()), handles_(handles), stream_(stream), is_layer_stream_(is_layer_stream) {}

  // A thread makes its cuBLAS and cuDNN handles at their first use, which must not fall within a capture. Any layer
  // stream may take any task, so the steps before a capture need not reach them all.
  void enter() override {
    GpuStream::enter();
    if (!is_layer_stream_) return;
    const at::Tensor one = at::ones({1, 1}, at::TensorOptions(device()));
    at::conv2d(one.mm(one).view({1, 1, 1, 1}), one.view({1, 1, 1, 1}));
  }

  void* handle() const override { return raw(current()); }
  void run(const kernels::Update& update) override { C10_CUDA_CHECK(kernels::cuda::run(update, raw(current()))); }
  void run(const kernels::DropoutMask& mask) override { C10_CUDA_CHECK(kernels::cuda::run(mask, raw(current()))); }
  void run(const kernels::Fused& pass) override { C10_CUDA_CHECK(kernels::cuda::run(pass, raw(current()))); }
  void run(const kernels::NormForward& pass) override { run_norm(pass); }
  void run(const kernels::NormBackward& pass) override { run_norm(pass); }
  const kernels::Convolver* convolver() const override { return &handles_.convolver_of(raw(current())); }
  void begin_range(const std::string& name) override { nvtxRangePushA(name.c_str()); }
  void end_range() override { nvtxRangePop(); }

  std::unique_ptr<Replay> capture(const std::function<void()>& work) override {
    std::unique_ptr<CudaGraph> graph;
    handles_.as_capture([&] {
      graph = std::make_unique<CudaGraph>(stream_, pool_);
      graph->capture(work);
    });
    return graph;
  }

 private:
  // The allocator gives the workspace to nothing but later work of this stream.
  template <typename Pass>
  void run_norm(const Pass& pass) {
    const kernels::cuda::NormTiles tiles = kernels::cuda::tiles_of(pass.norm, handles_.multiprocessors());
    const c10::DataPtr workspace = allocator::get()->allocate(workspace_floats(tiles) * sizeof(float));
    const kernels::cuda::NormArguments<Pass> arguments{pass, tiles, static_cast<float*>(workspace.get())};
    C10_CUDA_CHECK(kernels::cuda::run(arguments, raw(current())));
  }

  c10::Stream make_side_stream() override {
    side_ = handles_.lease_stream(true);
    return side_->unwrap();
  }

  EventPtr record_on(c10::Stream stream, bool timed) override { return handles_.record(raw(stream), timed); }

  void hold_back(c10::Stream stream, const Event& event, Site) override {
    C10_CUDA_CHECK(cudaStreamWaitEvent(raw(stream), GpuHandles::handle_of(event), 0));
  }

  void keep_for(c10::Stream stream, const at::Tensor& tensor, Site) override {
    const auto hand_over = [&] { allocator::recordStream(tensor.storage().data_ptr(), c10::cuda::CUDAStream(stream)); };
    if (capture_of(raw(current())) != 0) return hand_over();
    GpuHandles::of(tensor.device().index()).between_captures(hand_over);
  }

  void copy_from_peer(c10::Stream stream, const at::Tensor& from, const at::Tensor& to) override {
    if (from.numel() == 0) return;
    C10_CUDA_CHECK(cudaMemcpyPeerAsync(to.data_ptr(), to.device().index(), from.data_ptr(), from.device().index(),
                                       from.nbytes(), raw(stream)));
  }

  static inline std::atomic<c10::CaptureId_t> pools_ = 0;  ///< nothing else in the process makes one

  GpuHandles& handles_;
  StreamLease stream_, side_;
  bool is_layer_stream_;
  c10::MempoolId_t pool_{0, ++pools_};
};

}  // namespace

std::unique_ptr<Stream> make_cuda_stream(int gpu, const Share& share) {
  GpuHandles& handles = GpuHandles::of(gpu);
  return std::make_unique<CudaStream>(handles, handles.lease_stream(share.urgent), share.parts > 1);
}

}  // namespace stagecraft
