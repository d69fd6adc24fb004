#pragma once

#include <array>
#include <limits>
#include <string>
#include <vector>

#include "core/model/dag.h"

namespace stagecraft {

inline constexpr double kUnlimited = std::numeric_limits<double>::infinity();

/// Seconds and bytes for one micro-batch, with a whole device to itself.
struct NodeCost {
  double forward = 0;
  double input_grad = 0;
  double weight_grad = 0;
  double saved_bytes = 0;    ///< kept from the forward pass for the backward pass
  double scratch_bytes = 0;  ///< the most that its backward pass needs beyond what was saved
  // Whatever the micro-batches: for its weights in the form that its kernels take.
  double packed_bytes = 0;
  double packing = 0;  ///< seconds in each step
  // Only an estimate has these.
  double launching = 0;  ///< the host's seconds for the forward pass; the backward pass takes twice that
  double filled = 0;     ///< of `total`: the seconds, each weighted by the share of the GPU that is in use

  double total() const { return forward + input_grad + weight_grad; }
};

/// What the tuner chose for one product of a layer. The terms are those of kernels/convolution.h.
struct KernelChoice {
  int node = 0;
  std::string product;    ///< "forward", "input-gradient" or "weight-gradient"
  std::string algorithm;  ///< one of `kernels::kAlgorithmNames`
  /// Rows, columns and channels: of the whole result, of a block tile, and of a thread or register tile.
  std::array<int, 3> whole{}, block{}, thread{};
  int virtual_threads = 1;
  int samples = 0;  ///< that were timed
  double seconds = 0;
  double library_seconds = 0;
};

struct Costs {
  int samples = 0;  ///< in the micro-batch; 0 if the source does not say, and the costs then stand for every size
  std::vector<NodeCost> nodes;
  std::vector<double> tensor_bytes;
  int stage_streams = 1;  ///< lanes that divided the device, and all worked; the next is per lane
  int layer_streams = 1;
  std::vector<KernelChoice> kernels;
};

/// What an estimate's constants rest on.
enum class Basis {
  assumed,    ///< those of a similar GPU
  fitted,     ///< published measurements of that GPU in that precision
  corrected,  ///< the user's own measurement
};

struct Machine {
  std::string backend;   ///< "cpu", "cuda", or empty for costs that were not measured by Stagecraft
  std::string device;    ///< the processor's name
  int cores = 0;         ///< CPU only: over all processes
  int device_cores = 0;  ///< CPU only: of the device that was measured
  /// The share of a whole device's time per micro-batch that more cores or a wider GPU would not shorten.
  double serial_share = 0;
  double bandwidth = kUnlimited;    ///< bytes per second over a link
  double latency = 0;               ///< seconds per message
  double copy_rate = kUnlimited;    ///< bytes per second within a device
  double update_rate = kUnlimited;  ///< parameter bytes per second through the optimizer
  double fork_seconds = 0;          ///< to hand work to another stream and join it again
  double step_overhead = 0;         ///< seconds of a step outside its instructions
  /// CPU only: how long a device takes while the others rest, as a share of what it takes while all work.
  double solo_share = 1;

  /// Neighbouring devices that are in one node, and use the link above; 0 if all are.
  int node_devices = 0;
  double network_bandwidth = kUnlimited;  ///< from one node to the others, shared by its devices
  double network_latency = 0;

  // What a machine file adds: defaults for the plan options of these names.
  int devices = 0;
  double memory = kUnlimited;
  std::vector<double> speeds;
  bool estimated = false;  ///< the nodes' times come from a data sheet, not from a measurement
  double peak_flops = 0;   ///< per second, in the precision of the products; 0 if it is not known
  std::string precision;   ///< that the costs hold for; empty if it is not known

  // Only an estimate has the rest.
  Basis basis = Basis::assumed;
  bool channels_last = false;
  int network_cards = 1;       ///< of a node; a message goes through one
  double hop_latency = 0;      ///< for each step of a ring within a node, whose start then takes `latency`
  double ramp_seconds = 0;     ///< a collective this long reaches half of the bandwidth
  double message_seconds = 0;  ///< that a pass stands still to send and receive
};

struct Profile {
  std::string model;  ///< a zoo name or a path
  Dag dag;
  Machine machine;
  std::vector<Costs> costs;         ///< by ascending micro-batch size; at least one
  int fixed_samples = 0;            ///< the only micro-batch size that the model runs at; 0 for any
  double load_seconds = 0;          ///< to load one sample of the data; 0 if there was none
  double sample_bytes = 0;          ///< of its inputs and targets
  std::vector<Costs> stream_costs;  ///< measured with more than one stream, by ascending micro-batch size
  std::int64_t train_samples = 0;   ///< of the data; 0 if there was none
};

/// Measured where the size was, else on the line between its neighbours, or in proportion to the nearest.
Costs costs_at(const Profile& profile, int samples);

/// A chain of equal nodes, one for each stage.
Profile uniform_profile(int stages, const NodeCost& cost, double latency);

double summed_bytes(const Costs& costs, const std::vector<int>& tensors);

}  // namespace stagecraft
