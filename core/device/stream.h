#pragma once

#include <functional>
#include <memory>
#include <source_location>
#include <string>

#include "kernels/batch_norm.h"
#include "kernels/convolution.h"
#include "kernels/elements.h"
#include "kernels/fused.h"

namespace at {
class Tensor;
}
namespace c10 {
struct Device;
}

namespace stagecraft {

/// A point in a stream's work.
class Event {
 public:
  virtual ~Event() = default;
  /// Waits until the stream has come this far, and tells when that was, in `clock_seconds`.
  virtual double seconds() const = 0;
  /// Never waits.
  virtual bool reached() const { return true; }
};

using EventPtr = std::shared_ptr<const Event>;

/// Work that a stream has captured.
class Replay {
 public:
  virtual ~Replay() = default;
  /// Queues it on that stream, with the addresses and numbers that it was captured with.
  virtual void launch() = 0;
};

/// Who asks for a wait or a hand-over. Tests leave out each in turn, and must then find a race.
using Site = std::source_location;

/// Work in order on one device: a CUDA stream, or a thread on some of a device's cores. One thread enters a stream, and
/// from then on the operators that it calls run there.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual void enter() = 0;
  virtual c10::Device device() const = 0;

  virtual EventPtr record() = 0;
  /// An event that only orders work. It costs a GPU less, and must not be asked for its `seconds`.
  virtual EventPtr record_untimed() { return record(); }
  /// Later work of this stream starts only after the event, which must have been recorded.
  virtual void wait(const Event& event, Site site = Site::current()) = 0;
  /// The tensor for use on this stream: itself, kept from reuse meanwhile, or a copy if it is on another device.
  /// Wait for its maker first. Given the event by which it is `made`, a copy may run beside this stream's earlier work.
  virtual at::Tensor adopt(const at::Tensor& tensor, const Event* made = nullptr, Site site = Site::current()) = 0;

  /// Keeps what `work` queues on this stream, and on streams that it forks and joins, and runs none of it. The captures
  /// of a stream reuse each other's memory, so they must be launched in their order. Null where work is not queued.
  virtual std::unique_ptr<Replay> capture(const std::function<void()>& /*work*/) { return nullptr; }
  /// Names the thread's work for a profiler, until the range ends.
  virtual void begin_range(const std::string& /*name*/) {}
  virtual void end_range() {}

  virtual void run(const kernels::Update& update) = 0;
  virtual void run(const kernels::DropoutMask& dropout) = 0;
  virtual void run(const kernels::Fused& pass) = 0;
  /// Whether the next two take these tensors.
  virtual bool can_run(const kernels::NormForward& /*pass*/) const { return true; }
  virtual void run(const kernels::NormForward& pass) = 0;
  virtual void run(const kernels::NormBackward& pass) = 0;
  /// The threads that its operators run on; 0 on a GPU.
  virtual int team_size() const { return 0; }
  /// Calls `work` on each of those with its number. An operator that it calls stays on that one thread.
  virtual void run_on_team(const std::function<void(int)>& /*work*/) {}
  /// Null if it has only the library's kernels.
  virtual const kernels::Convolver* convolver() const { return nullptr; }
};

/// Which part of its device a stream gets, where a device can be divided: one of `lanes`, and one of `parts` of that.
struct Share {
  int lane = 0;
  int lanes = 1;
  int part = 0;
  int parts = 1;
  bool urgent = false;  ///< other devices wait for its work, so that goes first
};

}  // namespace stagecraft
