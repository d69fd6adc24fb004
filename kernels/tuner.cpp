#include "kernels/tuner.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace stagecraft::kernels {
namespace {

constexpr std::int64_t kEnoughPixels = 1 << 14;
constexpr double kEnoughProducts = 3e8;
/// Over fewer, reading the weights would count for more than it does in training.
constexpr std::int64_t kFewestPixels = 64, kFewestImagePixels = 384;

constexpr int kMostMeasured = 5, kMostPerAlgorithm = 4;
/// How far the cost model may be wrong.
constexpr double kCostMargin = 1.4;

constexpr int kFewestRounds = 1, kMostRounds = 7;
constexpr double kEnoughSeconds = 0.02;
/// After each round, what is slower than the best by this factor drops out.
constexpr std::array<double, kMostRounds> kBehind{1.6, 1.2, 1.1, 1.1, 1.1, 1.1, 1.1};

}  // namespace

Convolution timed_shape(Convolution shape, bool on_gpu) {
  shape.samples = static_cast<int>(std::bit_floor(static_cast<unsigned>(shape.samples)));
  const auto products = [&] { return static_cast<double>(shape.output_pixels() * shape.patch()) * shape.out_channels; };
  const std::int64_t fewest = shape.is_pointwise() ? kFewestPixels : kFewestImagePixels;
  while (
      !on_gpu && shape.samples > 1 &&
      (shape.output_pixels() > kEnoughPixels || (products() > kEnoughProducts && shape.output_pixels() >= 2 * fewest)))
    shape.samples /= 2;
  return shape;
}

std::vector<Tiling> shortlist(std::vector<Candidate> candidates) {
  // Blocks that all hold the whole timed shape cost the same. The last is the largest, and the best for more samples.
  std::ranges::reverse(candidates);
  std::ranges::stable_sort(candidates, {}, &Candidate::cost);
  std::vector<Tiling> list{Tiling{}};
  const Candidate* last = nullptr;
  for (const Candidate& it : candidates) {
    if (it.cost > kCostMargin * candidates.front().cost || std::ssize(list) > kMostMeasured) break;
    const bool repeats = last != nullptr && last->cost == it.cost && last->tiling.thread == it.tiling.thread &&
                         last->tiling.virtual_threads == it.tiling.virtual_threads;
    if (repeats || std::ranges::count(list, it.tiling.algorithm, &Tiling::algorithm) == kMostPerAlgorithm) continue;
    list.push_back(it.tiling);
    last = &it;
  }
  return list;
}

// Candidates take turns, since a machine's speed drifts, and each counts with its best time, since a disturbance only
// ever adds to it. So a first run, which builds kernels and touches new memory, does no harm either.
Choice choose_fastest(const std::vector<Tiling>& tilings, const std::function<Trial(const Tiling&)>& prepare) {
  std::vector<Trial> trials;
  std::vector<double> seconds;
  for (const Tiling& tiling : tilings) {
    trials.push_back(prepare(tiling));
    seconds.push_back(trials.back()());
  }
  double spent = 0;
  for (int round = 0; round < kMostRounds && (round < kFewestRounds || spent < kEnoughSeconds); ++round) {
    for (std::size_t i = 0; i < trials.size(); ++i) {
      if (!trials[i]) continue;
      const double taken = trials[i]();
      seconds[i] = std::min(seconds[i], taken);
      spent += taken;
    }
    const double best = std::ranges::min(seconds);
    for (std::size_t i = 0; i < trials.size(); ++i) {
      if (seconds[i] > kBehind[round] * best) trials[i] = nullptr;
    }
    if (std::ranges::count(trials, true, &Trial::operator bool) == 1) break;
  }
  const auto best = std::ranges::min_element(seconds);
  return {tilings[best - seconds.begin()], *best, seconds.front()};
}

Tile extent_of(const Kernel& kernel) {
  const Convolution& shape = kernel.shape;
  const Algorithm algorithm = kernel.tiling.algorithm;
  const bool inputs = kernel.product == Product::input_gradient;
  const Tile image = inputs ? Tile{shape.rows.size, shape.columns.size, shape.in_channels}
                            : Tile{shape.rows.output(), shape.columns.output(), shape.out_channels};
  const auto lined_up = [&](std::int64_t count, int per_output) {
    const int rows = static_cast<int>(std::min<std::int64_t>(count, std::numeric_limits<int>::max()));
    const int outputs = shape.out_channels / shape.groups;
    if (kernel.product == Product::weight_gradient) return Tile{outputs, rows, per_output};
    return Tile{rows, 1, inputs ? per_output : outputs};
  };
  if (algorithm == Algorithm::tiled) {
    if (kernel.product == Product::weight_gradient) return {shape.out_channels, 1, static_cast<int>(shape.patch())};
    return lined_up(inputs ? shape.input_pixels() : shape.output_pixels(), shape.in_channels);
  }
  // On a GPU, where a thread's tile has several rows, all pieces of that height lie in one line.
  if (const int side = kernel.tiling.thread.rows; algorithm == Algorithm::depthwise && side > 1)
    return {side, shape.samples * ((image.rows + side - 1) / side) * image.columns, image.channels};
  if (algorithm == Algorithm::matrix || is_dense(algorithm))
    return lined_up(shape.output_pixels(), static_cast<int>(shape.patch()));
  if (algorithm != Algorithm::winograd_2 && algorithm != Algorithm::winograd_4) return image;
  const auto tiles = [side = algorithm == Algorithm::winograd_2 ? 2 : 4](int size) { return (size + side - 1) / side; };
  return lined_up(std::int64_t{shape.samples} * tiles(image.rows) * tiles(image.columns), shape.in_channels);
}

}  // namespace stagecraft::kernels
