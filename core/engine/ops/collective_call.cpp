#include "core/engine/ops/collective_call.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>
#include "core/device/transport.h"
#include "core/engine/ops/autograd_node.h"
#include "core/engine/ops/divisions.h"
#include "core/engine/runtime/layer_streams.h"
#include "core/model/split/tensor_parallel.h"

namespace stagecraft {
namespace {

using CollectiveKind = Collective::Kind;

/// The ranks' parts, one after another and each padded to the largest, as the transport takes them.
class PartsBuffer {
 public:
  PartsBuffer(const at::Tensor& like, const Division& division)
      : division_(division),
        before_(c10::multiply_integers(like.sizes().slice(0, division.axis)) * division.outer),
        after_(c10::multiply_integers(like.sizes().slice(division.axis + 1))),
        memory_(at::empty({division.degree, before_, division.run_of(division.degree - 1), after_}, like.options())) {}

  at::Tensor flat() const { return memory_.view(-1); }
  at::Tensor part(int rank) const { return memory_[rank].narrow(1, 0, division_.run_of(rank)); }
  /// The tensor under the axes that the parts have.
  at::Tensor shaped(const at::Tensor& tensor) const {
    return tensor.reshape({before_, tensor.size(division_.axis) / division_.outer, after_});
  }

 private:
  Division division_;
  std::int64_t before_, after_;
  at::Tensor memory_;
};

at::Tensor exchanged(CollectiveKind kind, const at::Tensor& given, const Division& division, const GroupLink& group) {
  if (kind == CollectiveKind::all_reduce) {
    at::Tensor sum = given.clone(at::MemoryFormat::Contiguous);
    group.transport->all_reduce(group.team, group.device, sum.view(-1), this_stream());
    return sum;
  }
  const bool gathers = kind == CollectiveKind::all_gather;
  Shape sizes = given.sizes().vec();
  const std::int64_t size = std::exchange(sizes[division.axis], gathers ? division.size : division.own_size());
  TORCH_CHECK(size == (gathers ? division.own_size() : division.size), "an axis that is split has an unforeseen size");
  const PartsBuffer buffer(given, division);
  const at::Tensor source = buffer.shaped(given);
  if (gathers) {
    buffer.part(division.rank).copy_(source);
    group.transport->all_gather(group.team, group.device, buffer.flat(), this_stream());
    std::vector<at::Tensor> parts;
    for (int rank = 0; rank < division.degree; ++rank) parts.push_back(buffer.part(rank));
    return at::cat(parts, 1).view(sizes);
  }
  for (int rank = 0; rank < division.degree; ++rank)
    buffer.part(rank).copy_(source.narrow(1, division.start_of(rank), division.run_of(rank)));
  group.transport->reduce_scatter(group.team, group.device, buffer.flat(), this_stream());
  return buffer.part(division.rank).clone(at::MemoryFormat::Contiguous).view(sizes);
}

struct CollectiveBackward : torch::autograd::Node {
  CollectiveBackward(const at::Tensor& input, CollectiveKind forward, const Division& division, const GroupLink& group)
      : Node(torch::autograd::collect_next_edges(input)),
        kind(forward == CollectiveKind::all_reduce   ? forward
             : forward == CollectiveKind::all_gather ? CollectiveKind::reduce_scatter
                                                     : CollectiveKind::all_gather),
        division(division),
        group(group) {}

  torch::autograd::variable_list apply(torch::autograd::variable_list&& gradients) override {
    return {gradients[0].defined() ? exchanged(kind, gradients[0], division, group) : at::Tensor()};
  }

  CollectiveKind kind;
  Division division;
  GroupLink group;
};

}  // namespace

Call make_collective_call(const Operation& operation) {
  return [&operation, kind = *collective_kind(operation)](Frame& frame, const PassContext& pass) {
    const at::Tensor input = frame[operation.value_of("self")].toTensor();
    const Division division = with_length(*operation.division, frame);
    const at::Tensor result = exchanged(kind, input.detach(), division, pass.group).variable_data();
    if (c10::GradMode::is_enabled() && input.requires_grad())
      torch::autograd::set_history(result, make_autograd_node<CollectiveBackward>(input, kind, division, pass.group));
    frame[operation.results[0]] = result;
  };
}

}  // namespace stagecraft
