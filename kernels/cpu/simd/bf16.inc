// Between float32 and bfloat16, which is its upper half.

/// Calls `convert` for each index. `halves` is the side that may be in main memory.
template <typename Convert>
HWY_INLINE void for_halves(const std::uint16_t* halves, Index count, const Convert& convert) {
  constexpr Index kLine = 32, kAhead = 2048;
  Index first = 0;
  for (; first + kLine <= count; first += kLine) {
    __builtin_prefetch(halves + first + kAhead, 0, 2);
#pragma omp simd
    for (Index i = 0; i < kLine; ++i) convert(first + i);
  }
  for (; first < count; ++first) convert(first);
}

void widen(const std::uint16_t* from, float* to, Index count) {
  for_halves(from, count,
             [=](Index i) STAGECRAFT_INLINE_LAMBDA { to[i] = std::bit_cast<float>(std::uint32_t{from[i]} << 16); });
}

/// Ties go to the even number. A NaN is set apart, since rounding could make an infinity or a zero of it.
void narrow(const float* from, std::uint16_t* to, Index count) {
  for_halves(to, count, [=](Index i) STAGECRAFT_INLINE_LAMBDA {
    const auto bits = std::bit_cast<std::uint32_t>(from[i]);
    const std::uint32_t rounded = (bits & 0x7FFFFFFF) > 0x7F800000 ? 0x7FC00000 : bits + 0x7FFF + (bits >> 16 & 1);
    to[i] = static_cast<std::uint16_t>(rounded >> 16);
  });
}

/// As `narrow` and then `widen`.
HWY_INLINE Vector nearest_bf16(Vector value) {
  constexpr hn::RebindToUnsigned<hn::ScalableTag<float>> kBits;
  const auto bits = hn::BitCast(kBits, value), odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(kBits, 1));
  const auto rounded = hn::And(bits + hn::Set(kBits, 0x7FFF) + odd, hn::Set(kBits, 0xFFFF0000));
  return hn::IfThenElse(hn::IsNaN(value), value, hn::BitCast(kFloats, rounded));
}

void round_to_bf16(const float* from, float* to, Index count) {
  for_vectors(count, [=](Index i, auto io) STAGECRAFT_INLINE_LAMBDA { io.store(nearest_bf16(io.load(from + i)), to + i); });
}

void pair(const std::uint16_t* low, const std::uint16_t* high, float* to, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) to[i] = std::bit_cast<float>(low[i] | std::uint32_t{high[i]} << 16);
}
