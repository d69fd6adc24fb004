#include "core/data/images/resample.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include "core/data/images/resize.h"

namespace stagecraft {
namespace {

double kernel_at(double distance, bool cubic) {
  const double x = std::abs(distance);
  if (!cubic) return std::max(0.0, 1 - x);
  return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
}

/// The source pixels that make one pixel of the result.
struct Taps {
  std::size_t first = 0;
  std::vector<float> weights;
};

/// For the central `kept` pixels of an axis that is scaled from `source` pixels to `scaled`.
std::vector<Taps> taps_for(int source, std::int64_t scaled, int kept, const ImageFit& fit) {
  const double step = source / static_cast<double>(scaled), width = std::max(step, 1.0),
               reach = fit.cubic ? 2 * width : width;
  const double margin = static_cast<double>(scaled - kept) / 2,
               start = fit.rounds_to_even ? std::nearbyint(margin) : std::floor(margin);
  std::vector<Taps> all(kept);
  for (int i = 0; i < kept; ++i) {
    const double centre = (start + i + 0.5) * step;
    const auto first = std::max(0L, std::lround(centre - reach)),
               end = std::min<long>(source, std::lround(centre + reach));
    all[i].first = first;
    for (long at = first; at < end; ++at)
      all[i].weights.push_back(
          static_cast<float>(kernel_at((static_cast<double>(at) + 0.5 - centre) / width, fit.cubic)));
    const float sum = std::accumulate(all[i].weights.begin(), all[i].weights.end(), 0.0F);
    for (float& weight : all[i].weights) weight /= sum;
  }
  return all;
}

std::uint8_t weighted(const Taps& taps, const std::uint8_t* line, std::size_t stride) {
  float sum = 0.5F;
  for (std::size_t i = 0; i < taps.weights.size(); ++i)
    sum += taps.weights[i] * static_cast<float>(line[(taps.first + i) * stride]);
  return static_cast<std::uint8_t>(std::clamp(sum, 0.0F, 255.0F));
}

}  // namespace

Image fit_as_processor(const Image& image, const ImageFit& fit, ImageSize size) {
  const auto [channels, height, width] = image.size;
  const auto scaled = [&, shorter = std::min(height, width)](int axis, int side) {
    return fit.keeps_aspect ? fit.size[axis] * side / shorter : fit.size[axis];
  };
  const auto rows = taps_for(height, scaled(0, height), size.height, fit),
             columns = taps_for(width, scaled(1, width), size.width, fit);
  const std::size_t pixel = channels, line = pixel * size.width;
  Image across({channels, height, size.width}), result({channels, size.height, size.width});
  for (std::size_t y = rows.front().first; y < rows.back().first + rows.back().weights.size(); ++y) {
    for (std::size_t i = 0; i < line; ++i)
      across.values[y * line + i] = weighted(columns[i / pixel], &image.values[y * width * pixel + i % pixel], pixel);
  }
  for (std::size_t y = 0; y < rows.size(); ++y) {
    for (std::size_t i = 0; i < line; ++i) result.values[y * line + i] = weighted(rows[y], &across.values[i], line);
  }
  return fit_image(std::move(result), size);  // for its channels
}

}  // namespace stagecraft
