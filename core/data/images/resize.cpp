#include "core/data/images/resize.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

namespace stagecraft {
namespace {

Image convert_channels(Image image, int channels) {
  if (image.size.channels == channels) return image;
  Image out({channels, image.size.height, image.size.width});
  for (std::size_t i = 0; i < out.size.pixels(); ++i) {
    if (channels == 3) {
      std::fill_n(&out.values[i * 3], 3, image.values[i]);
    } else {
      const std::uint8_t* rgb = &image.values[i * 3];
      out.values[i] = (299 * rgb[0] + 587 * rgb[1] + 114 * rgb[2] + 500) / 1000;  // ITU-R 601 luma
    }
  }
  return out;
}

/// How the result lies over the source along one axis, in source pixels.
struct Axis {
  double middle;
  double step;  ///< from one result pixel to the next
  int begin;    ///< of the pixels that may be read
  int end;
};

/// For each result pixel along one axis, the source pixels that make it up: a triangle filter, widened when shrinking
/// so that every source pixel counts.
class Filter {
 public:
  Filter(const Axis& axis, int result) {
    const double reach = std::max(axis.step, 1.0);
    for (int i = 0; i < result; ++i) {
      const double centre = axis.middle + (i + 0.5 - result / 2.0) * axis.step - 0.5;
      const int first = std::max(axis.begin, static_cast<int>(std::ceil(centre - reach)));
      const int last = std::min(axis.end - 1, static_cast<int>(std::floor(centre + reach)));
      firsts_.push_back(first);
      for (int j = first; j <= last; ++j) weights_.push_back(static_cast<float>(1 - std::abs(j - centre) / reach));
      const std::span added = std::span(weights_).subspan(starts_.back());
      const float sum = std::accumulate(added.begin(), added.end(), 0.0F);
      for (float& weight : added) weight /= sum;
      starts_.push_back(weights_.size());
    }
  }

  std::size_t first(int i) const { return firsts_[i]; }
  std::span<const float> weights(int i) const { return {weights_.data() + starts_[i], starts_[i + 1] - starts_[i]}; }

 private:
  std::vector<std::size_t> firsts_;
  std::vector<std::size_t> starts_{0};
  std::vector<float> weights_;
};

template <std::size_t kChannels>
Image resize(const Image& image, const Filter& rows, const Filter& columns, int height, int width) {
  const std::size_t left = columns.first(0), right = columns.first(width - 1) + columns.weights(width - 1).size();
  // Four floats at a time make one vector instruction, so a colour pixel is summed with a fourth that is not used.
  constexpr std::size_t kLanes = kChannels == 3 ? 4 : 1;
  const std::size_t length = (right - left) * kChannels;
  std::vector<float> buffer(length + 1);
  float* const line = buffer.data();

  Image result({kChannels, height, width});
  std::uint8_t* out = result.values.data();
  for (int y = 0; y < height; ++y) {
    std::fill_n(line, length, 0.0F);
    std::size_t row = rows.first(y);
    for (const float weight : rows.weights(y)) {
      const std::uint8_t* source = &image.values[(row++ * image.size.width + left) * kChannels];
      for (std::size_t i = 0; i < length; ++i) line[i] += weight * static_cast<float>(source[i]);
    }
    for (int x = 0; x < width; ++x) {
      std::array<float, kLanes> sums{};
      sums.fill(0.5F);  // rounds to nearest
      const float* source = line + (columns.first(x) - left) * kChannels;
      for (const float weight : columns.weights(x)) {
        for (std::size_t c = 0; c < kLanes; ++c) sums[c] += weight * source[c];
        source += kChannels;
      }
      for (std::size_t c = 0; c < kChannels; ++c) *out++ = static_cast<std::uint8_t>(sums[c]);
    }
  }
  return result;
}

Image resize(const Image& image, const Axis& down, const Axis& across, ImageSize size) {
  const Filter rows(down, size.height), columns(across, size.width);
  return convert_channels(image.size.channels == 1 ? resize<1>(image, rows, columns, size.height, size.width)
                                                   : resize<3>(image, rows, columns, size.height, size.width),
                          size.channels);
}

double covering_step(ImageSize from, double height, double width) {
  return std::min(from.height / height, from.width / width);
}

}  // namespace

Image fit_image(Image image, ImageSize size) {
  const ImageSize from = image.size;
  if (from.height == size.height && from.width == size.width) return convert_channels(std::move(image), size.channels);
  const double step = covering_step(from, size.height, size.width);
  return resize(image, {from.height / 2.0, step, 0, from.height}, {from.width / 2.0, step, 0, from.width}, size);
}

Image fit_image_within_margin(const Image& image, ImageSize size) {
  const double step = covering_step(image.size, std::round(size.height / 0.875), std::round(size.width / 0.875));
  // torchvision scales to whole pixels, rounding down, and cuts at whole pixels, rounding to even.
  const auto axis = [&](int source, int result) {
    const double scaled = std::floor(source / step + 1e-6), start = std::nearbyint((scaled - result) / 2);
    return Axis{(start + result / 2.0) * source / scaled, source / scaled, 0, source};
  };
  return resize(image, axis(image.size.height, size.height), axis(image.size.width, size.width), size);
}

Image resize_region(const Image& image, Region region, ImageSize size) {
  const auto axis = [](int begin, int length, int result) {
    return Axis{begin + length / 2.0, static_cast<double>(length) / result, begin, begin + length};
  };
  return resize(image, axis(region.top, region.height, size.height), axis(region.left, region.width, size.width), size);
}

}  // namespace stagecraft
