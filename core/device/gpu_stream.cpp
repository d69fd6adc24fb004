#include "core/device/gpu_stream.h"

#include <ATen/ops/empty_like.h>
#include <c10/core/StreamGuard.h>

#include "kernels/cuda/batch_norm.h"

namespace stagecraft {

void GpuStream::enter() {
  const c10::impl::VirtualGuardImpl driver(own_.device_type());
  driver.setDevice(own_.device());
  driver.exchangeStream(own_);
}

c10::Stream GpuStream::current() const {
  return c10::impl::VirtualGuardImpl(own_.device_type()).getStream(own_.device());
}

at::Tensor GpuStream::adopt(const at::Tensor& tensor, const Event* made, Site site) {
  if (tensor.device() != device())
    return copy_here(tensor, made != nullptr || tensor.is_cpu() ? made : record_untimed().get());
  keep_for(current(), tensor, site);
  return tensor;
}

bool GpuStream::can_run(const kernels::NormForward& pass) const { return kernels::cuda::can_run(pass); }

// The host runs ahead, so on a stream of its own the copy overlaps the passes before the one that needs it.
at::Tensor GpuStream::copy_here(const at::Tensor& tensor, const Event* made) {
  if (!copies_) copies_ = make_side_stream();
  at::Tensor copy;
  {
    const c10::StreamGuard on_side(*copies_);
    copy = at::empty_like(tensor, tensor.options().device(device()));
    if (tensor.is_cpu()) {
      copy.copy_(tensor.pin_memory(), /*non_blocking=*/true);
    } else {
      TORCH_CHECK(tensor.is_non_overlapping_and_dense(), "a tensor with gaps cannot move between GPUs");
      hold_back(*copies_, *made, Site::current());
      keep_for(*copies_, tensor, Site::current());
      copy_from_peer(*copies_, tensor, copy);
    }
  }
  hold_back(current(), *record_on(*copies_, /*timed=*/false), Site::current());
  keep_for(current(), copy, Site::current());
  return copy;
}

}  // namespace stagecraft
