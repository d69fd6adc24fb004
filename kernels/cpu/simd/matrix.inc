// Level two of the matrix products: a register tile of sums, which each step updates with one column of a and one
// row of b.

constexpr int kMostRows = kRegisters / 4 + (kRegisters == 16 ? 2 : 0);
constexpr int kMostVectors = kRegisters == 16 ? 3 : 4;
/// A panel of this depth stays in the first-level cache, and longer sums would gather more rounding.
constexpr int kMostDepth = 256;

struct RegisterTile {
  const float* a;
  Index a_row, a_step;
  Rows<const float> b;
  Rows<float> c;
  int depth;
  int last_lanes;  ///< that count, of each row's last vector
  bool add;
  const float* bias;
  Rows<const float> ahead;  ///< what to fetch meanwhile, a row at each step
};

template <int kRows, int kVectors>
HWY_INLINE void store_sums(const Vector (&sums)[kRows][kVectors], const RegisterTile& tile) {
  const Rows<float> c = tile.c;
  const Rows<const float> start{tile.add ? c.data : tile.bias, tile.add ? c.stride : 0};
  const auto finish = [&](auto last) STAGECRAFT_INLINE_LAMBDA {
    STAGECRAFT_UNROLL for (int row = 0; row < kRows; ++row) {
      STAGECRAFT_UNROLL for (Index v = 0; v < kVectors; ++v) {
        const auto put = [&](auto io) STAGECRAFT_INLINE_LAMBDA {
          const Vector sum = sums[row][v];
          io.store(start.data != nullptr ? sum + io.load(start[row] + v * kLanes) : sum, c[row] + v * kLanes);
        };
        v + 1 < kVectors ? put(Whole()) : put(last);
      }
    }
  };
  tile.last_lanes == kLanes ? finish(Whole()) : finish(Part{static_cast<std::size_t>(tile.last_lanes)});
}

template <int kRows, int kVectors>
void multiply_tile(const RegisterTile& tile) {
  Vector sums[kRows][kVectors];
  const float* a[kRows];
  STAGECRAFT_UNROLL for (int row = 0; row < kRows; ++row) {
    a[row] = tile.a + row * tile.a_row;
    STAGECRAFT_UNROLL for (int v = 0; v < kVectors; ++v) sums[row][v] = hn::Zero(kFloats);
    STAGECRAFT_UNROLL for (Index i = 0; i < Index{kVectors} * kLanes; i += 16) __builtin_prefetch(tile.c[row] + i, 1);
  }
  const float *b = tile.b.data, *ahead = tile.ahead.data;
  const Index a_step = tile.a_step, b_step = tile.b.stride, ahead_step = tile.ahead.stride, end = tile.depth * a_step;
  for (Index k = 0; k != end; k += a_step, b += b_step, ahead += ahead_step) {
    __builtin_prefetch(ahead, 0, 2);
    Vector right[kVectors];
    STAGECRAFT_UNROLL for (Index v = 0; v < kVectors; ++v) right[v] = Whole::load(b + v * kLanes);
    STAGECRAFT_UNROLL for (int row = 0; row < kRows; ++row) {
      const Vector left = splat(a[row][k]);
      STAGECRAFT_UNROLL for (int v = 0; v < kVectors; ++v) sums[row][v] = hn::MulAdd(left, right[v], sums[row][v]);
    }
  }
  store_sums(sums, tile);
}

using TileRoutine = void (*)(const RegisterTile&);

template <int kRows, int kVectors>
constexpr TileRoutine routine_if_it_fits() {
  if constexpr ((kRows + 1) * kVectors < kRegisters) return multiply_tile<kRows, kVectors>;
  return nullptr;
}

template <int... kIndex>
constexpr std::array<TileRoutine, sizeof...(kIndex)> tile_routines(std::integer_sequence<int, kIndex...> /*all*/) {
  return {routine_if_it_fits<kIndex / kMostVectors + 1, kIndex % kMostVectors + 1>()...};
}

void multiply(const MatrixProduct& given) {
  static constexpr auto kRoutines = tile_routines(std::make_integer_sequence<int, kMostRows * kMostVectors>());
  const MatrixProduct it = given;
  const int row_tiles = (it.rows + it.tile_rows - 1) / it.tile_rows;
  const int panels = (it.columns + it.tile_columns - 1) / it.tile_columns;
  // Rows are shared out evenly, since a tile of one or two rows has too few sums to keep the multipliers busy.
  const int fewest_rows = it.rows / row_tiles, longer_tiles = it.rows % row_tiles;
  RegisterTile tile{.a_row = it.a_transposed ? 1 : it.a.stride, .a_step = it.a_transposed ? it.a.stride : 1};
  Fetcher fetcher(it.upcoming, Index{row_tiles} * panels * ((it.depth + kMostDepth - 1) / kMostDepth));
  for (int k = 0; k < it.depth; k += kMostDepth) {
    tile.depth = std::min(kMostDepth, it.depth - k);
    tile.add = it.add || k > 0;
    const auto run = [&](int row_tile, int panel) STAGECRAFT_INLINE_LAMBDA {
      const int row = row_tile * fewest_rows + std::min(row_tile, longer_tiles), column = panel * it.tile_columns;
      const int columns = std::min(it.tile_columns, it.columns - column), vectors = (columns + kLanes - 1) / kLanes;
      tile.a = it.a.data + row * tile.a_row + k * tile.a_step;
      tile.b = {it.b[k] + panel * it.b_panel, it.b.stride};
      tile.c = {it.c[row] + column, it.c.stride};
      tile.last_lanes = columns - (vectors - 1) * kLanes;
      tile.bias = it.bias != nullptr ? it.bias + column : nullptr;
      fetcher.step();
      kRoutines[(fewest_rows - (row_tile < longer_tiles ? 0 : 1)) * kMostVectors + vectors - 1](tile);
    };
    if (it.a_transposed) {
      // A strip of a stays in the first-level cache, and c is written along its rows.
      tile.ahead = {it.b.data, 0};
      for (int row_tile = 0; row_tile < row_tiles; ++row_tile) {
        for (int panel = 0; panel < panels; ++panel) run(row_tile, panel);
      }
      continue;
    }
    // A panel stays there, and each tile that uses it fetches a share of the next, which may be in main memory.
    const Index share = std::min<Index>(16, (it.tile_columns + row_tiles - 1) / row_tiles);
    for (int panel = 0; panel < panels; ++panel) {
      const float* next = panel + 1 < panels ? it.b[k] + (panel + 1) * it.b_panel : it.b[k + tile.depth];
      for (int row_tile = 0; row_tile < row_tiles; ++row_tile) {
        tile.ahead = {next + row_tile * share * tile.depth, share};
        run(row_tile, panel);
      }
    }
  }
}
