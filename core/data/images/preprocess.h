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
/// (value / 255 - mean) / deviation
void normalise(const Image& image, std::span<float> out, const std::optional<Normalisation>& normalisation = {});

/// All that happens to an image between its file and the model.
class Preparation {
 public:
  /// Images that do not agree on a size, or are larger, are brought to this unless the request says otherwise.
  static constexpr int kUsualSide = 224;

  /// `natural` is the size that the images have, and `flips` whether they are known to keep their class in a mirror.
  /// Throws InputError, naming `source`, for a request that cannot be met.
  Preparation(ImageSize natural, const DataRequest& request, const std::string& source, bool flips);

  ImageSettings settings() const;
  /// By what factor an image of this size may be shrunk beforehand without loss.
  int spare_detail(ImageSize original, std::optional<std::uint64_t> seed) const;
  /// Fills `out` in H,W,C order. With a seed, it augments. `original` is the image's size before any shrinking.
  void apply(Image image, ImageSize original, std::optional<std::uint64_t> seed, std::span<float> out) const;

 private:
  bool is_large(ImageSize original) const;

  ImageSize size_;
  Normalisation normalisation_{};
  bool flips_;
  bool leaves_margin_;
};

}  // namespace stagecraft
