#pragma once

#include "core/plan/plan.h"
#include "core/plan/profile.h"

namespace stagecraft {

/// The links that a collective of some devices goes over.
struct Ring {
  int members = 1;
  double bandwidth = kUnlimited;        ///< of the slowest
  double start = 0, round_latency = 0;  ///< seconds: once, and for each time that a piece goes round
  double ramp = 0;                      ///< as in Machine
  double copy_rate = kUnlimited;
  bool between_nodes = false;

  /// An all-gather or a reduce-scatter is one round, and an all-reduce two. `bytes` are those of the whole.
  double seconds(double bytes, int rounds = 1) const;
  /// Whether the link takes longer than the adding.
  bool waits_for_link() const { return bandwidth <= copy_rate; }
};

/// `members` devices that lie `stride` apart from `first` on. The devices between them have rings of their own, which
/// share the network.
Ring ring_of(const Machine& machine, const Plan& plan, int first, int members, int stride);
/// With `nodes` nodes, each of whose networks is shared by `rings`.
Ring ring_over(const Machine& machine, std::optional<double> bandwidth, int members, int nodes, double rings);

}  // namespace stagecraft
