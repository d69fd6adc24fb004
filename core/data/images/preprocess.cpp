#include "core/data/images/preprocess.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/base/error.h"
#include "core/data/images/labelled_images.h"
#include "core/data/images/resample.h"
#include "core/data/random.h"

namespace stagecraft {
namespace {

constexpr int kSmallSide = 64;  // as in the zoo

void mirror(Image& image) {
  const std::ptrdiff_t channels = image.size.channels, line = image.size.width * channels;
  for (std::ptrdiff_t row = 0; row < image.size.height; ++row) {
    std::uint8_t* left = &image.values[row * line];
    for (std::uint8_t* right = left + line - channels; left < right; left += channels, right -= channels) {
      std::swap_ranges(left, left + channels, right);
    }
  }
}

ImageSize size_for(ImageSize natural, const DataRequest& request, const std::string& source) {
  const bool keep = std::max(natural.height, natural.width) <= Preparation::kUsualSide;
  Shape shape{std::max(request.mean.size(), request.deviation.size()) == 3 ? 3 : natural.channels,
              keep ? natural.height : Preparation::kUsualSide, keep ? natural.width : Preparation::kUsualSide};
  if (request.images) shape = request.images->shape;
  if (!request.inputs.empty() && is_image_shape(request.inputs[0].type.shape)) shape = request.inputs[0].type.shape;
  if (request.image_size) shape[1] = shape[2] = *request.image_size;
  return checked_image_size(shape, source);
}

void adopt(const std::vector<double>& given, const char* option, int channels, std::array<float, 3>& values) {
  if (given.empty()) return;
  if (given.size() != 1 && std::ssize(given) != channels) {
    refuse("mean-count",
           "{} has {} values, but the model takes images of {} channel(s). Give one value, or one for each channel.",
           mention_of(option), given.size(), channels);
  }
  for (std::size_t c = 0; c < values.size(); ++c) values[c] = static_cast<float>(given[c % given.size()]);
}

}  // namespace

Image crop_and_flip(const Image& image, std::uint64_t seed, bool flips) {
  const auto [channels, height, width] = image.size;
  SplitMix random(seed);
  const auto draw_shift = [&](int side) { return random.below(side / 8 * 2 + 1) - side / 8; };
  const std::int64_t down = draw_shift(height);
  const std::int64_t right = draw_shift(width);
  const bool flip = flips && random.below(2) == 1;

  Image out(image.size);
  const std::int64_t line = std::int64_t{width} * channels;
  const std::int64_t shift = right * channels;
  for (std::int64_t row = std::max<std::int64_t>(0, -down); row < height - std::max<std::int64_t>(0, down); ++row) {
    std::uint8_t* to = &out.values[row * line];
    const std::uint8_t* from = &image.values[(row + down) * line];
    std::copy_n(from + std::max<std::int64_t>(0, shift), line - std::abs(shift),
                to + std::max<std::int64_t>(0, -shift));
  }
  if (flip) mirror(out);
  return out;
}

Crop random_crop(ImageSize size, std::uint64_t seed) {
  constexpr int kTries = 10;
  constexpr float kWidest = 4.0F / 3;
  SplitMix random(seed);
  const bool flip = random.below(2) == 1;
  for (int i = 0; i < kTries; ++i) {
    const double area = static_cast<double>(size.pixels()) * random.between(0.08F, 1);
    const double aspect = std::pow(double{kWidest}, random.between(-1, 1));
    const auto width = static_cast<int>(std::lround(std::sqrt(area * aspect)));
    const auto height = static_cast<int>(std::lround(std::sqrt(area / aspect)));
    if (width < 1 || width > size.width || height < 1 || height > size.height) continue;
    const auto top = static_cast<int>(random.below(size.height - height + 1));
    return {{top, static_cast<int>(random.below(size.width - width + 1)), height, width}, flip};
  }
  const int height = std::min(size.height, (4 * size.width + 1) / 3);
  const int width = std::min(size.width, (4 * size.height + 1) / 3);
  return {{(size.height - height) / 2, (size.width - width) / 2, height, width}, flip};
}

Normalisation usual_normalisation(int channels) {
  return channels == 1 ? Normalisation{{0.449F}, {0.226F}}
                       : Normalisation{{0.485F, 0.456F, 0.406F}, {0.229F, 0.224F, 0.225F}};
}

void normalise(const Image& image, const PixelScale& pixel_scale, std::span<float> out) {
  // The channels' pattern, repeated to a length that the compiler can vectorise.
  constexpr std::size_t kPattern = 48;
  std::array<float, kPattern> scale{}, offset{};
  for (std::size_t i = 0; i < kPattern; ++i) {
    const std::size_t c = i % image.size.channels;
    scale[i] = pixel_scale.factors[c];
    offset[i] = pixel_scale.offsets[c];
  }
  const std::uint8_t* values = image.values.data();
  for (std::size_t done = 0; done < out.size(); done += kPattern) {
    for (std::size_t i = 0; i < std::min(kPattern, out.size() - done); ++i) {
      out[done + i] = static_cast<float>(values[done + i]) * scale[i] + offset[i];
    }
  }
}

Preparation::Preparation(ImageSize natural, const DataRequest& request, const std::string& source, bool flips)
    : size_(size_for(natural, request, source)),
      normalisation_(usual_normalisation(size_.channels)),
      flips_(request.flip.value_or(request.images ? request.images->flip : flips)),
      leaves_margin_(request.image_size || (request.images && request.images->margin)) {
  if (request.images && request.images->shape[0] == size_.channels) {
    adopt(request.images->mean, "mean", size_.channels, normalisation_.mean);
    adopt(request.images->deviation, "std", size_.channels, normalisation_.deviation);
  }
  if (request.images && request.images->shape == Shape{size_.channels, size_.height, size_.width})
    fit_ = request.images->fit;
  adopt(request.mean, "mean", size_.channels, normalisation_.mean);
  adopt(request.deviation, "std", size_.channels, normalisation_.deviation);
}

ImageSettings Preparation::settings() const {
  const auto of_channels = [&](const std::array<float, 3>& values) {
    std::vector<double> numbers;
    // By way of its shortest decimals, so that 0.485 stays that.
    for (const float value : std::span(values).first(size_.channels)) {
      const std::string text = fmt::format("{}", value);
      std::from_chars(text.data(), text.data() + text.size(), numbers.emplace_back());
    }
    return numbers;
  };
  return {{size_.channels, size_.height, size_.width}, leaves_margin_, of_channels(normalisation_.mean),
          of_channels(normalisation_.deviation),       flips_,         fit_};
}

// A twelfth of a small image shows too little, however far it is then enlarged.
bool Preparation::is_large(ImageSize original) const {
  return std::max(size_.height, size_.width) > kSmallSide && std::max(original.height, original.width) > kSmallSide;
}

ImageNeed Preparation::need_of(ImageSize original, std::optional<std::uint64_t> seed) const {
  if (!seed || !is_large(original)) return {};
  const Region region = random_crop(original, *seed).region;
  return {std::max(1, std::min(region.height / size_.height, region.width / size_.width)), region};
}

Image Preparation::apply(Image image, ImageSize original, std::optional<std::uint64_t> seed) const {
  if (!is_large(original) || (fit_ && !seed)) {
    image = fit_ ? fit_as_processor(image, *fit_, size_) : fit_image(std::move(image), size_);
    if (seed) image = crop_and_flip(image, *seed, flips_);
  } else if (seed) {
    const auto [region, flip] = random_crop(original, *seed);
    const auto down = [&](std::int64_t y) { return static_cast<int>(y * image.size.height / original.height); };
    const auto across = [&](std::int64_t x) { return static_cast<int>(x * image.size.width / original.width); };
    image =
        resize_region(image, {down(region.top), across(region.left), down(region.height), across(region.width)}, size_);
    if (flip && flips_) mirror(image);
  } else {
    image = leaves_margin_ ? fit_image_within_margin(image, size_) : fit_image(std::move(image), size_);
  }
  return image;
}

}  // namespace stagecraft
