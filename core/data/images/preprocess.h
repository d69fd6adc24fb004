#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "core/data/dataset.h"
#include "core/data/images/resize.h"

namespace stagecraft {

/// torchvision's RandomCrop, with a black border of an eighth of each side, then RandomHorizontalFlip if it `flips`.
Image crop_and_flip(const Image& image, std::uint64_t seed, bool flips = true);

/// A part of an image, to be mirrored or not.
struct Crop {
  Region region;
  bool flip = false;
};

/// As torchvision's RandomResizedCrop and RandomHorizontalFlip draw it: 8% to 100% of the area, between 3:4 and 4:3.
Crop random_crop(ImageSize size, std::uint64_t seed);

/// Of pixels from 0 to 1, for each channel.
struct Normalisation {
  std::array<float, 3> mean;
  std::array<float, 3> deviation;
};

/// ImageNet's, which pretrained weights expect.
Normalisation usual_normalisation(int channels);
void normalise(const Image& image, const PixelScale& pixel_scale, std::span<float> out);

/// All that happens to an image between its file and the model.
class Preparation {
 public:
  /// Images that do not agree on a size, or are larger, are brought to this unless the request says otherwise.
  static constexpr int kUsualSide = 224;

  /// `natural` is the size that the images have, and `flips` whether they are known to keep their class in a mirror.
  /// Throws InputError, naming `source`, for a request that cannot be met.
  Preparation(ImageSize natural, const DataRequest& request, const std::string& source, bool flips);

  ImageSettings settings() const;
  /// What `apply` will read of an image of this size.
  ImageNeed need_of(ImageSize original, std::optional<std::uint64_t> seed) const;
  /// All but normalisation. With a seed, it augments. `original` is the image's size before any shrinking.
  Image apply(Image image, ImageSize original, std::optional<std::uint64_t> seed) const;

 private:
  bool is_large(ImageSize original) const;

  ImageSize size_;
  Normalisation normalisation_{};
  bool flips_;
  bool leaves_margin_;
  std::optional<ImageFit> fit_;
};

}  // namespace stagecraft
