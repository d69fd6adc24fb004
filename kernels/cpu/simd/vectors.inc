// Vectors of floats, and loops over rows of them.

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
using Vector = hn::Vec<hn::ScalableTag<float>>;
constexpr int kLanes = hn::MaxLanes(kFloats);
constexpr int kRegisters = kLanes >= 16 ? 32 : 16;

// A register tile is an array that only ever has constant indices.
#define STAGECRAFT_UNROLL _Pragma("GCC unroll 64")
#define STAGECRAFT_INLINE_LAMBDA __attribute__((always_inline))

HWY_INLINE Vector splat(float value) { return hn::Set(kFloats, value); }
/// factor a + b
HWY_INLINE Vector scaled_sum(float factor, Vector a, Vector b) { return hn::MulAdd(splat(factor), a, b); }

struct Whole {
  HWY_INLINE static Vector load(const float* from) { return hn::LoadU(kFloats, from); }
  HWY_INLINE static void store(Vector value, float* to) { hn::StoreU(value, kFloats, to); }
};

/// The first lanes of a vector. The others load as 0, and their memory is not touched.
struct Part {
  std::size_t lanes;

  HWY_INLINE Vector load(const float* from) const { return hn::LoadN(kFloats, from, lanes); }
  HWY_INLINE void store(Vector value, float* to) const { hn::StoreN(value, kFloats, to, lanes); }
};

/// Calls `work(offset, Whole or Part)` for the vectors that cover `floats`.
template <typename Work>
HWY_INLINE void for_vectors(Index floats, const Work& work) {
  Index offset = 0;
  for (; offset + kLanes <= floats; offset += kLanes) work(offset, Whole());
  if (offset < floats) work(offset, Part{static_cast<std::size_t>(floats - offset)});
}

constexpr Index kLineFloats = 16;

/// Fetches what is upcoming into the second-level cache, in `steps` even shares.
class Fetcher {
 public:
  Fetcher(const Upcoming& upcoming, Index steps) : left_(upcoming) {
    for (Stretch& it : left_) it.floats = (it.floats + steps * kLineFloats - 1) / (steps * kLineFloats) * kLineFloats;
    ends_ = {upcoming[0].data + upcoming[0].floats, upcoming[1].data + upcoming[1].floats};
  }

  HWY_INLINE void step() {
    for (std::size_t i = 0; i < left_.size(); ++i) {
      const float*& next = left_[i].data;
      for (const float* end = std::min(ends_[i], next + left_[i].floats); next < end; next += kLineFloats)
        __builtin_prefetch(next, 0, 2);
    }
  }

 private:
  Upcoming left_;  ///< where each goes on, and its share
  std::array<const float*, 2> ends_{};
};

void copy_rows(Rows<const float> from, Rows<float> to, Index rows, Index floats) {
  for (Index row = 0; row < rows; ++row) {
    const float* source = from[row];
    float* target = to[row];
    Index i = 0;
    for (; i + kLanes <= floats; i += kLanes) Whole::store(Whole::load(source + i), target + i);
    if (i < floats) std::memcpy(target + i, source + i, sizeof(float) * (floats - i));
  }
}

void add_rows(Rows<const float> from, Rows<float> to, Index rows, Index floats) {
  for (Index row = 0; row < rows; ++row) {
    const float* source = from[row];
    float* target = to[row];
    for_vectors(floats, [&](Index i, auto io) STAGECRAFT_INLINE_LAMBDA {
      io.store(io.load(target + i) + io.load(source + i), target + i);
    });
  }
}

/// Four floats from each of every fourth row.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> fours(Tag tag, Rows<const float> from) {
  if constexpr (hn::MaxLanes(tag) == 4) {
    return hn::LoadU(tag, from.data);
  } else {
    constexpr hn::Half<Tag> kHalf;
    return hn::Combine(tag, fours(kHalf, {from[hn::MaxLanes(kHalf)], from.stride}), fours(kHalf, from));
  }
}

/// Four columns of as many rows as a vector has lanes.
HWY_INLINE void transpose_four(Rows<const float> from, Rows<float> to) {
  const auto read = [&](Index row) STAGECRAFT_INLINE_LAMBDA { return fours(kFloats, {from[row], from.stride}); };
  const Vector a = read(0), b = read(1), c = read(2), d = read(3);
  const Vector low_ac = hn::InterleaveLower(kFloats, a, c), high_ac = hn::InterleaveUpper(kFloats, a, c);
  const Vector low_bd = hn::InterleaveLower(kFloats, b, d), high_bd = hn::InterleaveUpper(kFloats, b, d);
  Whole::store(hn::InterleaveLower(kFloats, low_ac, low_bd), to[0]);
  Whole::store(hn::InterleaveUpper(kFloats, low_ac, low_bd), to[1]);
  Whole::store(hn::InterleaveLower(kFloats, high_ac, high_bd), to[2]);
  Whole::store(hn::InterleaveUpper(kFloats, high_ac, high_bd), to[3]);
}

/// In squares of a cache line, so that each line that is read or written is used up at once.
void transpose_rows(Rows<const float> from, Rows<float> to, Index rows, Index floats) {
  const Index whole_rows = rows / kLanes * kLanes, whole_floats = floats / kLineFloats * kLineFloats;
  for (Index top = 0; top < whole_rows; top += kLineFloats) {
    for (Index left = 0; left < whole_floats; left += kLineFloats) {
      for (Index row = top; row < std::min(whole_rows, top + kLineFloats); row += kLanes) {
        STAGECRAFT_UNROLL for (Index i = 0; i < kLanes; ++i) __builtin_prefetch(from[row + i + kLineFloats] + left, 0, 2);
        STAGECRAFT_UNROLL for (Index i = 0; i < kLineFloats; i += 4) {
          transpose_four({from[row] + left + i, from.stride}, {to[left + i] + row, to.stride});
        }
      }
    }
  }
  for (Index row = 0; row < rows; ++row) {
    for (Index i = row < whole_rows ? whole_floats : 0; i < floats; ++i) to[i][row] = from[row][i];
  }
}
