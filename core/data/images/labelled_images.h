#pragma once

#include <string>

#include "core/data/codecs/image.h"
#include "core/data/dataset.h"

namespace stagecraft {

/// Channels, height and width, with 1 or 3 channels.
bool is_image_shape(const Shape& shape);
/// Of the images that a model is to get. Throws InputError, naming `source`, if they are too large.
ImageSize checked_image_size(const Shape& shape, const std::string& source);

/// What all image sources share: channels_last inputs of one size, and an int64 class for each.
class LabelledImages : public Dataset {
 public:
  const DataSpec& spec() const final { return spec_; }
  Batch load(Split split, std::span<const std::int64_t> indices,
             std::optional<std::uint64_t> augmentation_seed) const final;

 protected:
  /// The inputs and targets of `spec` are set here. The pixels are float32, or of the model's floating-point type.
  LabelledImages(const ImageSettings& images, const DataRequest& request, DataSpec spec);

  /// Fills `pixels` in H,W,C order and returns the class. `seed` is this sample's own. If the data `may_skip`, an
  /// InputError leaves the sample out.
  virtual std::int64_t load_sample(Split split, std::int64_t index, std::optional<std::uint64_t> seed,
                                   std::span<float> pixels) const = 0;

 private:
  DataSpec spec_;
};

}  // namespace stagecraft
