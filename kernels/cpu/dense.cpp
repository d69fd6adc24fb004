// A linear layer or a 1x1 convolution as a plain matrix product. Its operands are packed a block at a time into the
// cache, and converted on the way. So it keeps no copy of the weights, in either precision and either orientation.
//
//     for some rows and a stretch of the depth:    pack the left operand
//         for some columns:                        pack the right one, and multiply while the next is fetched

#include <cstring>

#include "kernels/cpu/method.h"
#include "kernels/cpu/panels.h"

namespace stagecraft::kernels::cpu {
namespace {

using Half = std::uint16_t;

/// Of a part of the result that stays in the shared cache from one stretch of the depth to the next.
constexpr Index kMostColumns = 1536;

/// An operand whose lines are the result's rows, or its columns. One of its two axes lies side by side in memory.
struct Operand {
  const void* data = nullptr;
  Index stride = 0;
  bool along_depth = true;  ///< whether that axis is the depth
  bool bf16 = false;

  const char* at(Index run, Index element) const {
    return static_cast<const char*>(data) + (run * stride + element) * bytes();
  }
  Index bytes() const { return bf16 ? 2 : 4; }
  Runs runs(Range lines, Range depth) const {
    const auto [outer, inner] = along_depth ? std::pair(lines, depth) : std::pair(depth, lines);
    return {{at(outer.begin, inner.begin), stride * bytes()}, outer.size(), inner.size() * bytes()};
  }
};

enum class Arithmetic { float32, rounded, pairs };

class Packer {
 public:
  Packer(const Routines& routines, Arithmetic arithmetic) : routines_(routines), arithmetic_(arithmetic) {}

  Index per_word() const { return arithmetic_ == Arithmetic::pairs ? 2 : 1; }

  void pack_left(const Operand& a, Range rows, Range depth, float* packed) const {
    if (a.along_depth) {
      for (Index row = 0; row < rows.size(); ++row)
        write_along(a, rows.begin + row, depth, packed + row * kPackedStride);
      return;
    }
    for_groups(a, rows, depth, [&](Index word, Index count, Rows<const float> words) {
      routines_.transpose(words, {packed + word, kPackedStride}, count, rows.size());
    });
  }

  void pack_right(const Operand& b, Range columns, Range depth, float* packed) const {
    const Index width = routines_.panel_width;
    if (!b.along_depth) {
      return for_groups(b, columns, depth, [&](Index word, Index count, Rows<const float> words) {
        for (Index first = 0; first < columns.size(); first += width) {
          routines_.copy({words.data + first, words.stride}, {packed + first * kPackedDepth + word * width, width},
                         count, std::min(width, columns.size() - first));
        }
      });
    }
    for (Index first = 0; first < columns.size(); first += kGroup) {
      const Index count = std::min(kGroup, columns.size() - first);
      Rows<const float> words{reinterpret_cast<const float*>(b.at(columns.begin + first, depth.begin)), b.stride};
      if (arithmetic_ != Arithmetic::float32) {
        float* converted = scratch(Buffer::discard, kGroup * kPackedStride);
        for (Index i = 0; i < count; ++i)
          write_along(b, columns.begin + first + i, depth, converted + i * kPackedStride);
        words = {converted, kPackedStride};
      }
      for (Index i = 0; i < count; i += width) {
        const Index column = first + i;
        routines_.transpose({words[i], words.stride},
                            {packed + column / width * width * kPackedDepth + column % width, width},
                            std::min(width, count - i), pieces_of(depth.size(), per_word()));
      }
    }
  }

 private:
  /// The runs that are converted at a time: a cache line of what they become.
  static constexpr Index kGroup = 16;

  void write_floats(const Operand& from, Index run, Range part, float* to) const {
    const char* start = from.at(run, part.begin);
    if (from.bf16) return routines_.widen(reinterpret_cast<const Half*>(start), to, part.size());
    if (arithmetic_ == Arithmetic::rounded)
      return routines_.round(reinterpret_cast<const float*>(start), to, part.size());
    routines_.copy({reinterpret_cast<const float*>(start)}, {to}, 1, part.size());
  }

  /// In place if it is bfloat16 already, and else in `room`.
  const Half* halves(const Operand& from, Index run, Range part, Half* room) const {
    if (from.bf16) return reinterpret_cast<const Half*>(from.at(run, part.begin));
    routines_.narrow(reinterpret_cast<const float*>(from.at(run, part.begin)), room, part.size());
    return room;
  }

  /// The words of one line whose depth lies side by side.
  void write_along(const Operand& from, Index line, Range depth, float* to) const {
    if (arithmetic_ != Arithmetic::pairs) return write_floats(from, line, depth, to);
    auto* const room = reinterpret_cast<Half*>(to);
    if (const Half* given = halves(from, line, depth, room); given != room) std::memcpy(room, given, 2 * depth.size());
    std::memset(room + depth.size(), 0, depth.size() % 2 * 2);
  }

  /// For lines that lie side by side: calls `take(first word, words, their rows)` along the depth.
  template <typename Take>
  void for_groups(const Operand& from, Range lines, Range depth, const Take& take) const {
    const Index words = pieces_of(depth.size(), per_word()), stride = spread(lines.size());
    const Rows<float> room{scratch(Buffer::discard, (kGroup + 1) * stride), stride};
    auto* const spare = reinterpret_cast<Half*>(room[kGroup]);
    for (Index word = 0; word < words; word += kGroup) {
      const Index count = std::min(kGroup, words - word);
      if (arithmetic_ == Arithmetic::float32) {
        take(word, count,
             Rows<const float>{reinterpret_cast<const float*>(from.at(depth.begin + word, lines.begin)), from.stride});
        continue;
      }
      for (Index i = 0; i < count; ++i) {
        const Index k = depth.begin + (word + i) * per_word();
        if (arithmetic_ == Arithmetic::rounded) {
          write_floats(from, k, lines, room[i]);
          continue;
        }
        if (k + 1 == depth.end) std::memset(spare + stride, 0, 2 * lines.size());
        routines_.pair(halves(from, k, lines, spare),
                       k + 1 < depth.end ? halves(from, k + 1, lines, spare + stride) : spare + stride, room[i],
                       lines.size());
      }
      take(word, count, Rows<const float>{room.data, stride});
    }
  }

  const Routines& routines_;
  Arithmetic arithmetic_;
};

struct DenseProduct {
  Index rows = 0, columns = 0, depth = 0;
  Operand a, b;
  void* c = nullptr;  ///< row-major
  bool c_bf16 = false, add = false;
  const float* bias = nullptr;
  Arithmetic arithmetic = Arithmetic::float32;
  Index block_rows = 0, block_columns = 0;
};

void multiply_part(const Routines& routines, const DenseProduct& it, Range rows, Range columns) {
  const Packer packer(routines, it.arithmetic);
  const Index most_depth = kPackedDepth * packer.per_word(), corner = rows.begin * it.columns + columns.begin;
  float* left = scratch(Buffer::left, rows.size() * kPackedStride);
  float* right = scratch(Buffer::right, round_up(it.block_columns, routines.panel_width) * kPackedDepth);
  const Rows<float> sums =
      it.c_bf16 ? Rows<float>{scratch(Buffer::result, rows.size() * spread(columns.size())), spread(columns.size())}
                : Rows<float>{static_cast<float*>(it.c) + corner, it.columns};
  for_pieces({0, it.depth}, most_depth, 32, [&](Range depth) {
    packer.pack_left(it.a, rows, depth, left);
    for_pieces(columns, it.block_columns, routines.panel_width, [&](Range block) {
      packer.pack_right(it.b, block, depth, right);
      const bool is_first = depth.begin == 0 && !it.add;
      const Runs upcoming = block.end < columns.end
                                ? it.b.runs(after(block), depth)
                                : it.b.runs({columns.begin, columns.begin + block.size()}, after(depth));
      (it.arithmetic == Arithmetic::pairs ? routines.multiply_pairs : routines.multiply_floats)(
          {static_cast<int>(rows.size()),
           static_cast<int>(block.size()),
           static_cast<int>(pieces_of(depth.size(), packer.per_word())),
           left,
           right,
           {sums.data + (block.begin - columns.begin), sums.stride},
           !is_first,
           is_first && it.bias != nullptr ? it.bias + block.begin : nullptr,
           upcoming});
    });
  });
  for (Index row = 0; it.c_bf16 && row < rows.size(); ++row)
    routines.narrow(sums[row], static_cast<Half*>(it.c) + corner + row * it.columns, columns.size());
}

DenseProduct product_of(const Kernel& kernel, const Operands& operands) {
  const Convolution& shape = kernel.shape;
  const Index pixels = shape.output_pixels(), ins = shape.in_channels, outs = shape.out_channels;
  const bool forward = kernel.product == Product::forward, sums = kernel.product == Product::weight_gradient;
  const Operand input{operands.input, ins, !sums, shape.widened},
      gradient{operands.gradient, outs, !sums, shape.widened};
  const Operand weights{operands.weights, shape.transposed ? outs : ins, forward != shape.transposed};
  DenseProduct it = forward            ? DenseProduct{pixels, outs, ins, input, weights}
                    : !sums            ? DenseProduct{pixels, ins, outs, gradient, weights}
                    : shape.transposed ? DenseProduct{ins, outs, pixels, input, gradient}
                                       : DenseProduct{outs, ins, pixels, gradient, input};
  it.c = operands.result;
  it.c_bf16 = shape.widened && !sums;
  it.add = sums;
  it.bias = forward ? operands.bias : nullptr;
  it.arithmetic = kernel.tiling.algorithm == Algorithm::dense_bf16 ? Arithmetic::pairs
                  : shape.widened                                  ? Arithmetic::rounded
                                                                   : Arithmetic::float32;
  it.block_rows = kernel.tiling.block.rows;
  it.block_columns = kernel.tiling.block.channels;
  return it;
}

void run_dense(const Cores& cores, const Kernel& kernel, const Operands& operands) {
  const DenseProduct it = product_of(kernel, operands);
  const Index width = cores.routines->panel_width;
  // Each thread packs all of the operand that is not divided, so that should be the smaller.
  share_out(cores, it.rows, std::min(it.block_rows, it.columns), it.columns, width,
            [&](Range own_rows, Range own_columns) {
              for_pieces(own_rows, it.block_rows, kPackedTileRows, [&](Range rows) {
                for_pieces(own_columns, kMostColumns, width,
                           [&](Range columns) { multiply_part(*cores.routines, it, rows, columns); });
              });
            });
}

void add_dense_candidates(const Cores& cores, const Convolution& shape, Product product, std::vector<Candidate>& list) {
  if (!shape.is_pointwise() || shape.groups > 1) return;
  constexpr Tile kBlock{576, 1, 128};
  const Routines& routines = *cores.routines;
  const Tile tile{kPackedTileRows, 1, routines.panel_width};
  const DenseProduct it = product_of({shape, product}, {});
  const auto rows = static_cast<double>(it.rows), depth = static_cast<double>(it.depth);
  const double cycles = multiply_cycles(cores, tile, rows, static_cast<int>(it.columns), depth);
  const double packed = (rows + static_cast<double>(it.columns * pieces_of(it.rows, kBlock.rows))) * depth;
  const double moves = move_cycles(packed, packed);
  list.push_back({{Algorithm::dense, kBlock, tile}, cycles + moves});
  if (shape.widened && routines.multiply_pairs != nullptr)
    list.push_back(
        {{Algorithm::dense_bf16, kBlock, tile}, (routines.has_bf16 ? 0.75 * (cycles + moves) : 2 * (cycles + moves))});
}

}  // namespace

const Method kDenseMethod{add_dense_candidates, run_dense, [](const Kernel&) { return Index{0}; }, nullptr, nullptr};

}  // namespace stagecraft::kernels::cpu
