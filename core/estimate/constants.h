#pragma once

#include <array>

namespace stagecraft {

/// Those with measurements of their own. GeForce cards share theirs, since they have slower tensor cores and no tight
/// power limit.
enum class Architecture { volta, turing, ampere, ada, hopper, geforce };
inline constexpr int kArchitectures = 6;

/// The shares of a data sheet's peaks that large kernels reach.
struct PeakShares {
  double fp32 = 0, tensor = 0, attention = 0, memory = 0;
  double collective_start = 0;  ///< seconds
};

/// In a pair, the first is for float32 units and the second for tensor cores.
struct ProductConstants {
  std::array<double, 2> half_side{};   ///< a tile with this side runs at half speed
  std::array<double, 2> ramp_depth{};  ///< a tile's start and end take as long as so much depth
  double wave_share = 0;               ///< how far a last wave that is not full takes as long as a full one
  double overlap = 0;                  ///< the exponent of the norm that joins the times of arithmetic and of memory
  double unaligned = 0;                ///< the slowdown of tensor cores for a size that is no multiple of 8
  double operand_copies = 0;           ///< passes over a batched product's operands, which are seldom contiguous
  double attention_ramp = 0;           ///< a query's start and end take as long as so many keys
};

/// Slowdowns, or passes over the bytes that a node reads and writes. In a pair, the second is for channels-last.
struct LayerConstants {
  double winograd = 0;                                                ///< for 3x3 filters in float32
  double convolution = 0, strided_gradient = 0, weight_gradient = 0;  ///< of all, and the last two on top of that
  double transposes = 0;  ///< around a convolution on tensor cores that is not channels-last
  /// cuDNN merges groups of 4 to 64 channels into one product if that is a power of two, and takes others one by one.
  std::array<double, 2> merged_groups{}, single_groups{};
  std::array<double, 2> depthwise_passes{}, depthwise_arithmetic{}, batch_norm{}, pooling{};
  double softmax = 0, layer_norm = 0, layer_norm_gradient = 0, copy = 0, broadcast = 0;
};

struct LinkConstants {
  double share = 0;          ///< of a link's bandwidth
  double hop = 0, ramp = 0;  ///< seconds, as in Machine
  double network_share = 0;
};

struct MegatronConstants {
  double scores = 0;                ///< like the next, for attention that is not fused
  double products = 0, others = 0;  ///< slowdowns against single kernels
  double launch = 0, message = 0;   ///< seconds for each node, and as in Machine
  double update_passes = 0;         ///< over the float32 weights
};

/// Mean errors of whole steps that the fit has not seen.
struct FitErrors {
  double one_gpu = 0, launch_bound = 0, cluster = 0;
};

struct Constants {
  std::array<PeakShares, kArchitectures> peaks;
  double kernel_start = 0;  ///< seconds on the GPU
  double layer_launch = 0;  ///< the host's seconds for a call of cuDNN
  ProductConstants products;
  LayerConstants layers;
  LinkConstants links;
  MegatronConstants megatron;
  FitErrors errors;
};

const Constants& fitted_constants();

}  // namespace stagecraft
