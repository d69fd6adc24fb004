#include "core/estimate/rings.h"

#include <algorithm>
#include <cmath>

namespace stagecraft {

double Ring::seconds(double bytes, int rounds) const {
  if (members == 1) return 0;
  const double passing = rounds * (members - 1) * bytes / members, moving = passing / bandwidth;
  return start + rounds * round_latency + std::max(moving + std::sqrt(moving * ramp), passing / copy_rate);
}

Ring ring_over(const Machine& machine, std::optional<double> bandwidth, int members, int nodes, double rings) {
  Ring ring{.members = members,
            .bandwidth = bandwidth.value_or(machine.bandwidth),
            .ramp = machine.ramp_seconds,
            .copy_rate = machine.copy_rate,
            .between_nodes = nodes > 1};
  if (nodes > 1) ring.bandwidth = std::min(ring.bandwidth, bandwidth.value_or(machine.network_bandwidth) / rings);
  if (machine.hop_latency == 0) {
    ring.round_latency = (members - 1) * (nodes > 1 ? machine.network_latency : machine.latency);
    return ring;
  }
  // Where a ring's latency would tell, NCCL joins the nodes by a tree.
  ring.start = machine.latency;
  ring.round_latency = (std::ceil(static_cast<double>(members) / nodes) - 1) * machine.hop_latency +
                       std::ceil(std::log2(nodes)) * machine.network_latency;
  return ring;
}

Ring ring_of(const Machine& machine, const Plan& plan, int first, int members, int stride) {
  const int width = machine.node_devices;
  const int nodes = width == 0 ? 1 : std::min(members, (first + (members - 1) * stride) / width - first / width + 1);
  return ring_over(machine, plan.bandwidth, members, nodes, nodes > 1 ? std::min(stride, width) : 1);
}

}  // namespace stagecraft
