#pragma once

#include <array>
#include <functional>
#include <string_view>

#include "kernels/convolution.h"

namespace stagecraft::kernels {

inline constexpr std::array<std::string_view, 3> kProductNames{"forward", "input-gradient", "weight-gradient"};
inline constexpr std::array<std::string_view, 8> kAlgorithmNames{"library",   "matrix", "winograd-2", "winograd-4",
                                                                 "depthwise", "tiled",  "dense",      "dense-bf16"};

struct Choice {
  Tiling tiling;
  double seconds = 0;
  double library_seconds = 0;
};

/// The shape that is timed in place of this one. Its samples are a power of two, and on the CPU no more than tell the
/// tilings apart, so that most micro-batch sizes share one choice. On a GPU the best tiling is one that fills it.
Convolution timed_shape(Convolution shape, bool on_gpu = false);

/// Those that the cost model leaves to be measured, after the library's kernel.
std::vector<Tiling> shortlist(std::vector<Candidate> candidates);

/// Runs a kernel once, and returns the seconds that it took.
using Trial = std::function<double()>;

/// The fastest of `tilings`, whose first is the library's. `prepare` does for each what a step does only once.
Choice choose_fastest(const std::vector<Tiling>& tilings, const std::function<Trial(const Tiling&)>& prepare);

/// The whole that its block tiles divide. Matrix products line up pixels, or Winograd's tiles, as rows. For a weight
/// gradient those are its columns, which are summed over, between the output channels and the inputs of each.
Tile extent_of(const Kernel& kernel);

}  // namespace stagecraft::kernels
