#include "core/estimate/hardware.h"

#include <algorithm>
#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/settings/choices.h"

namespace stagecraft {
namespace {

constexpr int kLargestEstimatedSize = 1024;  // beyond it, costs grow in proportion
// The update reads and writes weights, gradients and momentum.
constexpr double kUpdatePasses = 6;
constexpr double kForkSeconds = 8e-6;

void estimate(Profile& profile, const Hardware& hardware, const Conditions& conditions, const Constants& constants) {
  const DataSheet& device = *hardware.device;
  if (std::ranges::none_of(profile.dag.nodes, [](const DagNode& it) { return it.flops > 0; })) {
    refuse("profile-without-flops",
           "@machine {}: estimates times from operation counts, which this profile lacks. Give the model itself, or a "
           "machine file without \"device\", which keeps the profile's times.",
           hardware.name);
  }
  std::vector<int> sizes;
  if (profile.fixed_samples > 0) sizes = {profile.fixed_samples};
  for (int samples = 1; profile.fixed_samples == 0 && samples <= kLargestEstimatedSize; samples *= 2)
    sizes.push_back(samples);
  profile.costs = estimated_costs(profile.dag, device, conditions, constants, sizes);
  profile.stream_costs.clear();
  // The loader's speed was that of another host.
  profile.load_seconds = 0;
  const double rate = KernelTimes(device, constants).bandwidth();
  const Arithmetic arithmetic = arithmetic_of(profile.dag, conditions.precision);
  const bool has_tf32_layers = conditions.precision == Precision::fp32 && arithmetic == Arithmetic::fp32 &&
                               std::ranges::any_of(profile.dag.nodes, [](const DagNode& node) {
                                 return node.product.kind == ProductShape::Kind::convolution;
                               });
  const bool is_megatron = conditions.framework == Framework::megatron;
  const bool is_fitted = arithmetic <= Arithmetic::tf32 ? device.fitted_fp32 : device.fitted_narrow;
  profile.machine = {.backend = "cuda",
                     .device = device.name,
                     .copy_rate = rate / 2,
                     .update_rate = rate / (is_megatron ? constants.megatron.update_passes : kUpdatePasses),
                     .fork_seconds = device.launch_seconds.value_or(kForkSeconds),
                     .estimated = true,
                     .peak_flops = peak_flops(device, has_tf32_layers ? Arithmetic::tf32 : arithmetic),
                     .precision = std::string(word_of(conditions.precision)),
                     .basis = is_fitted ? Basis::fitted : Basis::assumed,
                     .channels_last = conditions.is_channels_last(),
                     .hop_latency = constants.links.hop,
                     .ramp_seconds = constants.links.ramp,
                     .message_seconds = is_megatron ? constants.megatron.message : 0};
}

}  // namespace

Profile on_machine(Profile profile, const Hardware& hardware, const Conditions& conditions,
                   const Constants& constants) {
  if (hardware.device) estimate(profile, hardware, conditions, constants);
  Machine& machine = profile.machine;
  // Each device is now a processor of its own.
  if (machine.cores > 0) machine.serial_share = 0;
  machine.cores = machine.device_cores = 0;
  machine.solo_share = 1;
  machine.devices = hardware.devices;
  machine.node_devices = hardware.node_devices;
  machine.memory = hardware.memory;
  machine.speeds = hardware.speeds;
  const Link link = hardware.link.value_or(Link{machine.bandwidth, machine.latency});
  machine.bandwidth = link.bandwidth;
  machine.latency = link.latency;
  machine.network_bandwidth = hardware.network.value_or(link).bandwidth;
  machine.network_latency = hardware.network.value_or(link).latency;
  machine.network_cards = hardware.network_cards;
  if (hardware.device) {
    machine.bandwidth *= constants.links.share;
    machine.network_bandwidth *= constants.links.network_share;
  }
  return profile;
}

}  // namespace stagecraft
