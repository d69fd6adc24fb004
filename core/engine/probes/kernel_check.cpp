#include "core/engine/probes/kernel_check.h"

#include <ATen/ops/zeros.h>
#include <fmt/format.h>

#include <stdexcept>

#include "core/engine/ops/tensors.h"
#include "core/engine/runtime/lane_threads.h"
#include "core/engine/runtime/layer_streams.h"

namespace stagecraft {
namespace {

/// A dropout that drops nothing has a mask of ones.
void check_dropout_mask() {
  const at::Tensor mask = at::zeros({1024}, at::TensorOptions(this_stream().device()).dtype(at::kFloat));
  this_stream().run(kernels::DropoutMask{.mask = mask.data_ptr<float>(), .count = mask.numel()});
  if (!mask.cpu().eq(1).all().item<bool>()) throw std::runtime_error("the result is wrong.");
}

}  // namespace

void check_own_kernels(const Backend& backend) {
  for (const int device : backend.local_devices()) {
    std::vector<std::unique_ptr<Stream>> streams;
    streams.push_back(backend.make_stream(device));
    LaneThreads lane(std::move(streams));
    try {
      lane.run([](int) { check_dropout_mask(); });
    } catch (const std::exception& error) {
      throw std::runtime_error(
          fmt::format("Device {} cannot run Stagecraft's kernels. If it is a GPU, add its compute capability to the "
                      "build's CMAKE_CUDA_ARCHITECTURES. The cause: {}",
                      device, message_of(error)));
    }
  }
}

}  // namespace stagecraft
