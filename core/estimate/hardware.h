#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/estimate/node_costs.h"
#include "core/plan/plan.h"

namespace stagecraft {

struct Link {
  double bandwidth = kUnlimited;  ///< bytes per second, one way
  double latency = 0;
};

/// Hardware to plan for, which need not be at hand: a machine file or a preset.
struct Hardware {
  std::string name;
  std::optional<DataSheet> device;  ///< without it, the devices are like the one that was profiled
  int devices = 1;
  int node_devices = 0;  ///< 0 if all are in one node
  double memory = kUnlimited;
  std::vector<double> speeds;   ///< per device; empty if all are 1
  std::optional<Link> link;     ///< within a node; without it, as profiled
  std::optional<Link> network;  ///< between nodes; without it, like the link
  int network_cards = 1;        ///< of a node, which divide its bandwidth
};

/// The profile as it would be on that hardware. With a data sheet, all times are replaced by an estimate, for
/// which the profile needs no costs. Throws InputError if it then lacks the operation counts, as PipeDream's do.
Profile on_machine(Profile profile, const Hardware& hardware, const Conditions& conditions = {},
                   const Constants& constants = fitted_constants());

}  // namespace stagecraft
