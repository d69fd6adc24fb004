#include "core/estimate/hardware.h"

#include <array>
#include <map>
#include <string_view>

#include "core/base/error.h"
#include "core/base/indices.h"

namespace stagecraft {
namespace {

constexpr int kLargestEstimatedSize = 1024;  // beyond it, costs grow in proportion
// The update reads and writes weights, gradients and momentum.
constexpr double kUpdatePasses = 6;

/// Tensor cores run TF32 at half their rate for bfloat16.
double peak_flops(const DataSheet& device, Precision precision, const DagNode& node) {
  if (precision == Precision::fp16) return device.fp16_flops.value_or(device.bf16_flops);
  if (precision == Precision::tf32 || (precision == Precision::fp32 && node.op.starts_with("conv")))
    return std::max(device.fp32_flops, device.bf16_flops / 2);
  return precision == Precision::bf16 ? device.bf16_flops : device.fp32_flops;
}

/// The bytes of an element in most of the model's parameters; 4 if the profile does not say.
std::int64_t usual_width(const Dag& dag) {
  std::map<std::int64_t, std::int64_t> elements;
  for (const DagState& state : dag.state) {
    if (state.parameter && state.elements > 0) elements[state.bytes / state.elements] += state.elements;
  }
  return elements.empty() ? 4 : std::ranges::max_element(elements, {}, [](const auto& it) { return it.second; })->first;
}

/// What a node's state adds to its work.
struct StateUse {
  double read_bytes = 0;
  double gradient_bytes = 0;  ///< of gradients that are made whole before they are added to the flat buffer
  bool trains = false;
  bool converted = false;
};

std::vector<StateUse> state_uses(const Dag& dag) {
  constexpr auto kLookUps = std::to_array<std::string_view>(
      {"embedding", "embedding_bag", "_embedding_bag", "index", "index_select", "gather", "slice", "select"});
  std::vector<StateUse> uses(dag.nodes.size());
  for (const DagState& state : dag.state) {
    const auto bytes = static_cast<double>(state.bytes), kept = static_cast<double>(kept_bytes(state));
    for (const int node : state.readers) {
      StateUse& use = uses[node];
      if (!contains(kLookUps, dag.nodes[node].op)) use.read_bytes += bytes;
      if (!state.trained) continue;
      use.trains = true;
      use.converted |= kept != bytes;
      if (kept != bytes || !dag.nodes[node].splittable) use.gradient_bytes += kept + (kept != bytes ? bytes : 0);
    }
  }
  return uses;
}

/// Per node: whether it reads a tensor that has a gradient.
std::vector<bool> passes_gradients(const Dag& dag) {
  std::vector<bool> passes(dag.nodes.size());
  for (const DagTensor& tensor : dag.tensors) {
    for (const int reader : tensor.readers) passes[reader] = passes[reader] || tensor.gradient;
  }
  return passes;
}

/// A pass takes as long as the slower of its arithmetic and its memory traffic. Each of a layer's two gradients is as
/// much work as its forward pass; any other node's backward pass is twice its forward pass.
Costs roofline(const Dag& dag, const DataSheet& device, Precision precision, int samples) {
  // The shapes' bytes are in the model's own types, and autocast narrows only float32.
  const std::int64_t own_width = usual_width(dag);
  const double width = uses_autocast(precision) && own_width == 4 ? 0.5 : 1;
  const Precision narrowest = precision == Precision::fp16 ? precision : Precision::bf16;
  const Precision working = own_width == 2 ? narrowest : own_width == 8 ? Precision::strict_fp32 : precision;
  const std::vector<StateUse> uses = state_uses(dag);
  const std::vector<bool> passes = passes_gradients(dag);
  Costs costs{.samples = samples, .nodes = std::vector<NodeCost>(dag.nodes.size())};
  for (const DagTensor& tensor : dag.tensors) costs.tensor_bytes.push_back(width * tensor.bytes * samples);
  for (int index = 0; index < count_of(dag.nodes); ++index) {
    const DagNode& node = dag.nodes[index];
    const StateUse& use = uses[index];
    if (node.flops == 0 && node.moved_bytes == 0) continue;
    const double computing = node.flops * samples / peak_flops(device, working, node);
    const double moving = width * (node.moved_bytes * samples + use.read_bytes) / device.memory_bandwidth;
    const double pass = std::max(computing, moving) / device.efficiency;
    NodeCost& cost = costs.nodes[index] = {.forward = device.launch_seconds + pass,
                                           .saved_bytes = width * node.saved_bytes * samples};
    if (!node.backward) continue;
    if (!node.splittable) cost.input_grad = device.launch_seconds + 2 * pass;
    if (node.splittable && passes[index]) cost.input_grad = cost.forward;
    // Only a layer with float32 weights can defer its weight gradient.
    if (node.splittable && use.trains) (use.converted ? cost.input_grad : cost.weight_grad) += cost.forward;
    cost.scratch_bytes = width * node.moved_bytes * samples + use.gradient_bytes;
  }
  return costs;
}

void estimate(Profile& profile, const Hardware& hardware, Precision precision) {
  const DataSheet& device = *hardware.device;
  if (std::ranges::none_of(profile.dag.nodes, [](const DagNode& it) { return it.flops > 0; })) {
    refuse("profile-without-flops",
           "@machine {}: estimates times from operation counts, which this profile lacks. Give the model itself, or a "
           "machine file without \"device\", which keeps the profile's times.",
           hardware.name);
  }
  profile.costs.clear();
  profile.stream_costs.clear();
  if (profile.fixed_samples > 0)
    profile.costs.push_back(roofline(profile.dag, device, precision, profile.fixed_samples));
  for (int samples = 1; profile.fixed_samples == 0 && samples <= kLargestEstimatedSize; samples *= 2)
    profile.costs.push_back(roofline(profile.dag, device, precision, samples));
  // The loader's speed was that of another host.
  profile.load_seconds = 0;
  const double rate = device.memory_bandwidth * device.efficiency;
  profile.machine = {.backend = "cuda",
                     .device = device.name,
                     .copy_rate = rate / 2,
                     .update_rate = rate / kUpdatePasses,
                     .fork_seconds = device.launch_seconds,
                     .estimated = true};
}

}  // namespace

Profile on_machine(Profile profile, const Hardware& hardware, Precision precision) {
  if (hardware.device) estimate(profile, hardware, precision);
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
  return profile;
}

}  // namespace stagecraft
