#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/plan/plan.h"

namespace stagecraft {

/// A device by its maker's peak figures.
struct DataSheet {
  std::string name;
  double fp32_flops = 0;  ///< per second, without TF32
  double bf16_flops = 0;  ///< dense
  double memory_bandwidth = 0;
  double efficiency = 0.6;           ///< the share of those peaks that kernels are assumed to reach
  double launch_seconds = 8e-6;      ///< assumed for each pass of each node
  std::optional<double> fp16_flops;  ///< if it is not that of bf16
};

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
};

/// The profile as it would be on that hardware. With a data sheet, all times are replaced by a roofline estimate, for
/// which the profile needs no costs. Throws InputError if it then lacks the operation counts, as PipeDream's do.
Profile on_machine(Profile profile, const Hardware& hardware, Precision precision = Precision::fp32);

}  // namespace stagecraft
