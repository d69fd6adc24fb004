#pragma once

#include <string_view>

namespace stagecraft {

enum class Action {
  forward,
  backward,  ///< the input and weight gradients in one pass
  input_grad,
  weight_grad,
  send,
  receive,
  reduce,  ///< sums a bucket of gradients over the devices that hold it; of a sharded one, each gets its own shard's
  gather,  ///< completes a bucket's weights from their shards
  collective,  ///< of tensor parallelism, within a pass
  norm,        ///< sums the squared gradient norm over all devices, for clipping
  step,        ///< the optimizer's update of a bucket
};

/// "forward", "input gradient"
std::string_view name_of(Action action);

constexpr bool is_pass(Action action) { return action <= Action::weight_grad; }
constexpr bool is_communication(Action action) { return action >= Action::send && action <= Action::norm; }
constexpr bool is_computation(Action action) { return !is_communication(action); }

enum class LaneRole {
  compute,   ///< runs the passes of its stages
  transfer,  ///< sends and receives
  sync,      ///< reduces gradients, and updates the weights that they belong to
  group,     ///< only in a simulation: shows the collectives within the passes of a compute lane
};

/// One stream of one device.
struct LaneId {
  int device = 0;
  LaneRole role = LaneRole::compute;
  int stream = 0;  ///< among the device's lanes of this role

  auto operator<=>(const LaneId&) const = default;
};

}  // namespace stagecraft
