#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>

#include <shared_mutex>
#include <vector>

#include "core/device/backend.h"

namespace stagecraft {

/// The content of a message: tensors without gaps in their memory, numbers, and None for a gradient that is zero.
using Parcel = std::vector<c10::IValue>;

/// Sums within teams, and messages between processes. Within a process a message needs no transport: the receiving
/// stream adopts its tensors. Calls may block, keep their order and have no tags, as NCCL's do.
class Transport {
 public:
  explicit Transport(const Backend& backend) : backend_(backend) {}
  virtual ~Transport() = default;

  /// The tensors arrive with the strides that they were sent with.
  void send(const Parcel& parcel, int from, int to, Stream& stream);
  Parcel receive(int from, int to, Stream& stream);

  // These work in place, on flat tensors. In the last two, each device's own part is one of as many equal ones as the
  // team has devices, in their order.
  /// Every device of the team ends with the same sum.
  virtual void all_reduce(int team, int device, const at::Tensor& values, Stream& stream) = 0;
  /// Each ends with the sum in its own part, and with anything in the others.
  virtual void reduce_scatter(int team, int device, const at::Tensor& values, Stream& stream) = 0;
  /// Each gives its own part, and ends with all.
  virtual void all_gather(int team, int device, const at::Tensor& values, Stream& stream) = 0;
  /// Whether a process's threads must make their calls one at a time, in the Program's turns.
  virtual bool needs_turns() const = 0;
  /// To be held while a lane computes, as allocating memory or loading a kernel may hold back a process's launches.
  virtual std::shared_lock<std::shared_mutex> permit_computing() { return {}; }
  /// From any thread: throws if a call has failed after it returned.
  virtual void check() const {}
  /// Makes calls that wait within this process throw.
  virtual void abort() = 0;

 protected:
  virtual void send_memory(const at::Tensor& tensor, int from, int to, Stream& stream) = 0;
  virtual void receive_memory(const at::Tensor& tensor, int from, int to, Stream& stream) = 0;
  int channel_of(int from, int to) const { return kControlChannel + 1 + from * backend_.devices() + to; }

  const Backend& backend_;
};

/// Thrown into a lane that waited when another one failed.
struct Aborted : std::runtime_error {
  Aborted() : std::runtime_error("the run was aborted") {}
};

}  // namespace stagecraft
