#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

namespace stagecraft::kernels {

/// How a filter moves along the rows or the columns of an image.
struct Axis {
  int size = 1;  ///< of the input
  int filter = 1;
  int stride = 1;
  int padding = 0;  ///< on either side
  int dilation = 1;

  constexpr int output() const { return (size + 2 * padding - dilation * (filter - 1) - 1) / stride + 1; }
  constexpr bool is_pointwise() const { return filter == 1 && stride == 1 && padding == 0; }
  auto operator<=>(const Axis&) const = default;
};

/// In float32, with channels last: images are [sample][row][column][channel], and weights are
/// [output channel][row][column][input channel of its group]. A linear layer is one over images of one pixel.
struct Convolution {
  int samples = 1;
  Axis rows, columns;
  int in_channels = 1;
  int out_channels = 1;
  int groups = 1;
  /// Its tensors are bf16. A kernel that is not `is_dense` gets float32 copies, and the tuner counts those.
  bool widened = false;
  bool transposed = false;  ///< a linear layer whose weights are [input channel][output channel]

  constexpr bool is_depthwise() const { return groups > 1 && groups == in_channels && groups == out_channels; }
  constexpr bool is_pointwise() const { return rows.is_pointwise() && columns.is_pointwise(); }
  constexpr std::int64_t input_pixels() const { return std::int64_t{samples} * rows.size * columns.size; }
  constexpr std::int64_t output_pixels() const { return std::int64_t{samples} * rows.output() * columns.output(); }
  /// The weights of one output channel.
  constexpr std::int64_t patch() const { return std::int64_t{rows.filter} * columns.filter * (in_channels / groups); }
  auto operator<=>(const Convolution&) const = default;
};

enum class Product { forward, input_gradient, weight_gradient };

enum class Algorithm {
  library,     ///< LibTorch's: oneDNN, MKL, cuDNN or cuBLAS
  matrix,      ///< a matrix product over the input's patches
  winograd_2,  ///< F(2x2, 3x3); the next is F(4x4, 3x3)
  winograd_4,
  depthwise,
  tiled,       ///< direct 3x3
  dense,       ///< a plain matrix product, which packs its operands a block at a time
  dense_bf16,  ///< the same with the processor's bf16 products
};

/// These take a widened layer's tensors as bf16, and round its float32 weights as they read them.
constexpr bool is_dense(Algorithm algorithm) {
  return algorithm == Algorithm::dense || algorithm == Algorithm::dense_bf16;
}

/// A part of a result, in pixels and channels. An algorithm that lines all pixels up has them as its rows.
struct Tile {
  int rows = 1;
  int columns = 1;
  int channels = 1;

  auto operator<=>(const Tile&) const = default;
};

/// Level one cuts the result into block tiles, whose operands fit shared memory or cache. Level two cuts a block tile
/// into thread tiles, whose sums stay in registers.
struct Tiling {
  Algorithm algorithm = Algorithm::library;
  Tile block, thread;
  /// CUDA: a thread's tile is split into this many pieces, spread evenly over the block tile.
  int virtual_threads = 1;

  auto operator<=>(const Tiling&) const = default;
};

/// One product of one layer, and how to compute it.
struct Kernel {
  Convolution shape;
  Product product = Product::forward;
  Tiling tiling;
};

struct Operands {
  const float* input = nullptr;     ///< not for the input gradient
  const float* gradient = nullptr;  ///< of the output; not for the forward product
  const float* weights = nullptr;   ///< packed, if the kernel packs; not for the weight gradient
  const float* bias = nullptr;      ///< only for the forward product; may be null
  /// The output or the input's gradient, which is overwritten; or the weight gradient's sum, which is added to.
  float* result = nullptr;
};

struct Candidate {
  Tiling tiling;
  double cost = 0;  ///< an estimate, in any unit that is the same for all candidates of a shape
};

/// The convolution kernels of one stream. Pointers are on its device, and work is queued in its order.
class Convolver {
 public:
  virtual ~Convolver() = default;

  /// Whatever decides which tiling is fastest, as a key for the tuner's cache.
  virtual std::string hardware() const = 0;
  /// The tilings that can compute it, without the library's. Each works for any number of samples.
  virtual std::vector<Candidate> candidates(const Convolution& shape, Product product) const = 0;
  virtual void run(const Kernel& kernel, const Operands& operands) const = 0;

  /// A kernel may take the weights, or sum their gradient, in a form of its own, which follows from their shape, the
  /// product, the algorithm and the thread tile's channels. This gives the size of that form, or 0 for the layer's own.
  virtual std::int64_t packed_floats(const Kernel& /*kernel*/) const { return 0; }
  virtual void pack(const Kernel& /*kernel*/, const float* /*weights*/, float* /*packed*/) const {}
  /// Adds a packed sum to the weight gradient, and clears it.
  virtual void unpack(const Kernel& /*kernel*/, float* /*packed*/, float* /*weight_gradient*/) const {}
};

}  // namespace stagecraft::kernels
