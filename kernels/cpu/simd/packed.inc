// Level two of a dense product. All strides are constants, so a step is nothing but its loads and multiply-adds.

constexpr int kPanelVectors = kRegisters / 8, kPanelWidth = kPanelVectors * kLanes;
constexpr bool kHasPairInstruction = kLanes == 16;

/// Adds the products of both halves of each word. Highway has this instruction only in an instruction set of its own,
/// for which all the other loops would be compiled once more.
HWY_INLINE Vector add_pairs(Vector a, Vector b, Vector sum) {
#if HWY_TARGET == HWY_AVX3
  asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  return sum;
#else
  constexpr hn::RebindToUnsigned<hn::ScalableTag<float>> kBits;
  const auto low = [=](Vector word) { return hn::BitCast(kFloats, hn::ShiftLeft<16>(hn::BitCast(kBits, word))); };
  const auto high = [=](Vector word) { return hn::And(word, hn::BitCast(kFloats, hn::Set(kBits, 0xFFFF0000))); };
  return hn::MulAdd(low(a), low(b), hn::MulAdd(high(a), high(b), sum));
#endif
}

template <bool kPairs, int kRows, int kVectors>
void multiply_packed_tile(const RegisterTile& tile) {
  Vector sums[kRows][kVectors];
  STAGECRAFT_UNROLL for (int row = 0; row < kRows; ++row) {
    STAGECRAFT_UNROLL for (int v = 0; v < kVectors; ++v) sums[row][v] = hn::Zero(kFloats);
    STAGECRAFT_UNROLL for (Index i = 0; i < Index{kVectors} * kLanes; i += 16) __builtin_prefetch(tile.c[row] + i, 1);
  }
  const float* b = tile.b.data;
#pragma GCC unroll 4
  for (const float *a = tile.a, *end = a + tile.depth; a != end; ++a, b += kPanelWidth) {
    Vector right[kVectors];
    STAGECRAFT_UNROLL for (Index v = 0; v < kVectors; ++v) right[v] = Whole::load(b + v * kLanes);
    STAGECRAFT_UNROLL for (Index row = 0; row < kRows; ++row) {
      const Vector left = splat(a[row * kPackedStride]);
      STAGECRAFT_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[row][v] = kPairs ? add_pairs(left, right[v], sums[row][v]) : hn::MulAdd(left, right[v], sums[row][v]);
      }
    }
  }
  store_sums(sums, tile);
}

template <bool kPairs, int... kIndex>
constexpr std::array<TileRoutine, sizeof...(kIndex)> packed_tile_routines(std::integer_sequence<int, kIndex...> /*all*/) {
  return {multiply_packed_tile<kPairs, kIndex / kPanelVectors + 1, kIndex % kPanelVectors + 1>...};
}

/// Fetches runs into the second-level cache, in `steps` even shares.
class RunFetcher {
 public:
  RunFetcher(const Runs& runs, Index steps) : left_(runs), share_(runs.count * (runs.bytes / kLine + 1) / steps + 1) {}

  HWY_INLINE void step() {
    for (Index i = 0; i < share_ && left_.count > 0; ++i) {
      __builtin_prefetch(left_.first.data + offset_, 0, 2);
      offset_ += kLine;
      if (offset_ < left_.bytes) continue;
      offset_ = 0;
      left_.first.data += left_.first.stride;
      --left_.count;
    }
  }

 private:
  static constexpr Index kLine = 64;
  Runs left_;
  Index share_, offset_ = 0;
};

/// A strip of a stays in the first-level cache while the panels of b come from the second.
template <bool kPairs>
void multiply_packed(const PackedProduct& given) {
  static constexpr auto kRoutines =
      packed_tile_routines<kPairs>(std::make_integer_sequence<int, kPackedTileRows * kPanelVectors>());
  const PackedProduct it = given;
  const int strips = (it.rows + kPackedTileRows - 1) / kPackedTileRows, panels = (it.columns + kPanelWidth - 1) / kPanelWidth;
  RunFetcher next_block(it.upcoming, Index{strips} * panels);
  RegisterTile tile{.depth = it.depth, .add = it.add};
  for (int strip = 0, row = 0; strip < strips; ++strip) {
    const int rows = it.rows / strips + (strip < it.rows % strips ? 1 : 0);
    tile.a = it.a + Index{row} * kPackedStride;
    Fetcher next_strip({Stretch{tile.a + Index{rows} * kPackedStride, Index{rows} * kPackedStride}}, panels);
    for (int column = 0; column < it.columns; column += kPanelWidth) {
      const int columns = std::min(kPanelWidth, it.columns - column), vectors = (columns + kLanes - 1) / kLanes;
      tile.b.data = it.b + Index{column} * kPackedDepth;
      tile.c = {it.c[row] + column, it.c.stride};
      tile.last_lanes = columns - (vectors - 1) * kLanes;
      tile.bias = it.bias != nullptr ? it.bias + column : nullptr;
      next_block.step();
      next_strip.step();
      kRoutines[(rows - 1) * kPanelVectors + vectors - 1](tile);
    }
    row += rows;
  }
}
