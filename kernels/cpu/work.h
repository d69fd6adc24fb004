#pragma once

// What level one of every kernel needs: threads, and memory for its block tiles.

#include <algorithm>
#include <functional>

#include "kernels/cpu/routines.h"

namespace stagecraft::kernels::cpu {

template <typename Integer>
constexpr Integer pieces_of(Integer count, Index piece) {
  return static_cast<Integer>((count + piece - 1) / piece);
}

template <typename Integer>
constexpr Integer round_up(Integer count, Index piece) {
  return static_cast<Integer>(pieces_of(count, piece) * piece);
}

/// An odd number of cache lines, so that rows of this stride spread over all the sets of a cache.
constexpr Index spread(Index floats) { return (pieces_of(floats, 16) | 1) * 16; }

struct Range {
  Index begin = 0, end = 0;

  Index size() const { return end - begin; }
};

/// Calls `work` on pieces of the range, in order. They are as even as multiples of `unit` can be, and at most `most`
/// rounded up to one.
template <typename Work>
void for_pieces(Range range, Index most, Index unit, const Work& work) {
  for (Index left = pieces_of(range.size(), round_up(most, unit)); left > 0; --left) {
    const Index end = std::min(range.end, range.begin + round_up(pieces_of(range.size(), left), unit));
    if (end > range.begin) work(Range{range.begin, end});
    range.begin = end;
  }
}

/// The next block of the same size.
inline Range after(Range block) { return {block.end, block.end + block.size()}; }

/// Some rows to fetch. None if they would crowd the present block out of a core's own cache.
inline Stretch stretch_of(Range rows, Rows<const float> tensor) {
  constexpr Index kMostFloats = 1 << 16;
  const Index floats = rows.size() * tensor.stride;
  return floats <= kMostFloats ? Stretch{tensor[rows.begin], floats} : Stretch{};
}

/// The share that is fetched during one part of a block's work.
inline Upcoming during(Range part, Range whole, Upcoming upcoming) {
  for (Stretch& it : upcoming) {
    const auto at = [&](Index place) { return it.floats * (place - whole.begin) / whole.size(); };
    it = {it.data + at(part.begin), at(part.end) - at(part.begin)};
  }
  return upcoming;
}

/// Calls `work` for each of `parts` at once. What one throws is thrown again.
void in_parallel(int parts, const std::function<void(int)>& work);

/// Within such work: lets libraries know that they have one thread. oneDNN would plan for the whole team, and then wait
/// for threads that never come.
void keep_to_one_thread();

/// Gives each thread an even share of `count` items, in multiples of `unit`.
void share_out(const Cores& cores, Index count, Index unit, const std::function<void(Range)>& work);

/// Gives each thread a rectangle of a result. Columns are divided only as far as rows would be fewer than
/// `fewest_rows`, and in multiples of `unit`.
void share_out(const Cores& cores, Index rows, Index fewest_rows, Index columns, Index unit,
               const std::function<void(Range rows, Range columns)>& work);

/// Shares out `count` items that all add to `sum`. Threads add to sums of their own, and those are added in order.
void share_out_sum(const Cores& cores, Index count, float* sum, Index floats,
                   const std::function<void(Range, float* sum)>& work);

enum class Buffer { left, right, result, zeros, discard, sums };

/// Memory of the calling thread, until it next asks for the same buffer. It starts on a cache line, and holds zeros
/// or what the thread last left there.
float* scratch(Buffer buffer, Index floats);

}  // namespace stagecraft::kernels::cpu
