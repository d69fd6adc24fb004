#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "kernels/elements.h"

namespace stagecraft::kernels::cpu {

using Index = std::int64_t;

/// Rows that lie `stride` apart.
template <typename Element>
struct Rows {
  Element* data = nullptr;
  Index stride = 0;

  Element* operator[](Index row) const { return data + row * stride; }
};

struct Stretch {
  const float* data = nullptr;
  Index floats = 0;
};

/// What the next block tile reads and writes. A routine fetches it bit by bit as it computes, so that the memory and
/// the multipliers work at the same time. It is never read, and so may lie beyond a tensor's end.
using Upcoming = std::array<Stretch, 2>;

/// c = a b. The register tile is `tile_rows` by `tile_columns`, and b is read in panels of that width.
struct MatrixProduct {
  int rows = 0, columns = 0, depth = 0;
  Rows<const float> a;
  bool a_transposed = false;  ///< whether a's rows run over the depth
  Rows<const float> b;        ///< its first panel; can be read up to a whole vector
  Index b_panel = 0;          ///< from one panel to the next
  Rows<float> c;
  bool add = false;             ///< to what c holds
  const float* bias = nullptr;  ///< per column; not with `add`
  int tile_rows = 0, tile_columns = 0;
  Upcoming upcoming;
};

/// The words of a packed block's depth, and from one row of its left operand to the next.
inline constexpr int kPackedDepth = 256, kPackedStride = kPackedDepth + 16;
inline constexpr int kPackedTileRows = 6;

/// Runs of bytes that a routine fetches bit by bit as it computes.
struct Runs {
  Rows<const char> first;
  Index count = 0, bytes = 0;
};

/// c = a b, from operands that were packed for it. Their elements are words: floats, or pairs of bfloat16 that are
/// neighbours in the depth.
struct PackedProduct {
  int rows = 0, columns = 0, depth = 0;
  const float* a = nullptr;
  const float* b = nullptr;  ///< in panels of `panel_width`, each of which has `kPackedDepth` rows
  Rows<float> c;
  bool add = false;
  const float* bias = nullptr;  ///< per column; not with `add`
  Runs upcoming;
};

/// The transforms of one Winograd tile, for all its channels. A tile's pixels are given in row-major order, and each
/// point of its transform lies in a plane of its own.
struct WinogradRoutines {
  using ToPlanes = void (*)(const float* const* pixels, Index channels, Rows<float> planes);
  ToPlanes input, output_gradient, filter;
  void (*output)(Rows<const float> planes, Index channels, const float* bias, float* const* pixels);
  void (*add_filter_gradient)(Rows<const float> planes, Index channels, float* const* taps);
};

/// Part of an image, with the channels of each pixel side by side.
template <typename Float>
struct Pixels {
  Float* data = nullptr;
  Index row = 0, column = 0;  ///< strides

  Float* at(Index y, Index x) const { return data + y * row + x * column; }
};

/// Where the channels of each pixel of a window begin.
using PixelTable = Rows<const float* const>;

/// One block tile of a depthwise convolution. `input` has the padding too, up to whole register tiles.
struct DepthwiseBlock {
  int filter = 0, stride = 0;
  int rows = 0, columns = 0, channels = 0;  ///< of the output
  int tile_columns = 0;
  PixelTable input;
  Upcoming upcoming;
};

/// Rows of BatchNorm's work. The arrays from `mean` on are per channel.
struct NormBlock {
  Index rows = 0;
  int channels = 0;
  const float* input = nullptr;
  float low = 0, high = 0;  ///< the output is clamped to these
  const float *mean = nullptr, *scale = nullptr, *shift = nullptr;
  bool bf16 = false;  ///< the normalised value is rounded to it before the sum and the clamp
};

/// The innermost loops, compiled for one instruction set.
struct Routines {
  const char* name;
  int lanes;      ///< floats in a vector
  int registers;  ///< for vectors

  void (*copy)(Rows<const float> from, Rows<float> to, Index rows, Index floats);
  void (*add)(Rows<const float> from, Rows<float> to, Index rows, Index floats);
  /// `rows` and `floats` are those of `from`.
  void (*transpose)(Rows<const float> from, Rows<float> to, Index rows, Index floats);
  /// From bfloat16, and to the nearest one.
  void (*widen)(const std::uint16_t* from, float* to, Index count);
  void (*narrow)(const float* from, std::uint16_t* to, Index count);
  /// To the nearest bfloat16, as a float32.
  void (*round)(const float* from, float* to, Index count);
  /// Makes a word of each element of `low` and that of `high`.
  void (*pair)(const std::uint16_t* low, const std::uint16_t* high, float* to, Index count);
  void (*multiply)(const MatrixProduct&);
  int panel_width;
  void (*multiply_floats)(const PackedProduct&);
  /// Null where it cannot run. Without `has_bf16` it is slower than floats, and serves to test its callers.
  void (*multiply_pairs)(const PackedProduct&);
  bool has_bf16;  ///< whether one instruction multiplies pairs
  WinogradRoutines winograd_2, winograd_4;

  /// Taps are rows of channels, each of which can be read, or written, up to a whole vector.
  void (*depthwise)(const DepthwiseBlock&, Rows<const float> taps, const float* bias, Pixels<float> output);
  void (*add_depthwise_gradient)(const DepthwiseBlock&, Pixels<const float> gradient, Rows<float> taps);

  /// Adds up input - mean, and its square.
  void (*add_moments)(const NormBlock&, float* sum, float* squares);
  /// output = clamp((input - mean) scale + shift + residual), where `residual` may be null.
  void (*normalise)(const NormBlock&, const float* residual, float* output);
  /// Writes what passes the clamp of `gradient`, and adds up that, and that times input - mean. Without `output`, it
  /// works the output out again. `passed` may be null, or be `gradient`.
  void (*pass_gradient)(const NormBlock&, const float* output, const float* gradient, float* passed, float* sum,
                        float* products);
  /// result = scale passed + slope (input - mean) + shift
  void (*input_gradient)(const NormBlock&, const float* slope, const float* passed, float* result);

  void (*update)(const Update&, Index begin, Index end);
};

/// For each instruction set that this processor has, the best first: AVX-512, AVX2, and any x86-64's.
const std::vector<Routines>& supported_routines();

/// Where a kernel runs: on the caller and `threads - 1` of its OpenMP workers.
struct Cores {
  int threads = 1;
  const Routines* routines = &supported_routines().front();
};

}  // namespace stagecraft::kernels::cpu
