#pragma once

#include <cstdint>
#include <random>

namespace stagecraft {

/// Only its raw numbers are used: the standard fixes those, but not its distributions.
using Random = std::mt19937;

inline int draw_below(int count, Random& random) { return static_cast<int>(std::uint64_t{random()} * count >> 32); }

/// Above 0, and at most 1.
inline double draw_fraction(Random& random) { return (static_cast<double>(random()) + 1) * 0x1p-32; }

}  // namespace stagecraft
