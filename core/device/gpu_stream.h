#pragma once

#include <c10/core/Stream.h>

#include <optional>

#include "core/device/stream.h"

namespace stagecraft {

/// The rules of a stream that queues its work, over the few calls that need a driver.
///
/// Work goes to the calling thread's current stream. That is this one, except in a backward pass, which autograd moves
/// to the stream of its forward pass.
class GpuStream : public Stream {
 public:
  explicit GpuStream(c10::Stream own) : own_(own) {}

  void enter() override;
  c10::Device device() const override { return own_.device(); }
  EventPtr record() override { return record_on(current(), /*timed=*/true); }
  EventPtr record_untimed() override { return record_on(current(), /*timed=*/false); }
  void wait(const Event& event, Site site) override { hold_back(current(), event, site); }
  at::Tensor adopt(const at::Tensor& tensor, const Event* made, Site site) override;
  bool can_run(const kernels::NormForward& pass) const override;

  /// The current stream, as NCCL takes it.
  virtual void* handle() const = 0;

 protected:
  c10::Stream current() const;

  /// Another one on the same device, which lasts as long as this one.
  virtual c10::Stream make_side_stream() = 0;
  virtual EventPtr record_on(c10::Stream stream, bool timed) = 0;
  virtual void hold_back(c10::Stream stream, const Event& event, Site site) = 0;
  /// The allocator knows only the stream that made a tensor, and would reuse its memory as soon as that one is done.
  virtual void keep_for(c10::Stream stream, const at::Tensor& tensor, Site site) = 0;
  /// Between tensors of one layout without gaps.
  virtual void copy_from_peer(c10::Stream stream, const at::Tensor& from, const at::Tensor& to) = 0;

 private:
  at::Tensor copy_here(const at::Tensor& tensor, const Event* made);

  c10::Stream own_;
  std::optional<c10::Stream> copies_;
};

}  // namespace stagecraft
