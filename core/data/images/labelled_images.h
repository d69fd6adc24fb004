#pragma once

#include <string>

#include "core/data/codecs/image.h"
#include "core/data/dataset.h"

namespace stagecraft {

/// Channels, height and width, with 1 or 3 channels.
bool is_image_shape(const Shape& shape);
/// Of the images that a model is to get. Throws InputError, naming `source`, if they are too large.
ImageSize checked_image_size(const Shape& shape, const std::string& source);

/// Room for one sample's pixels, in H,W,C order.
struct PixelSink {
  void put(const Image& image) const;
  /// For data that has no bytes to give.
  std::span<float> floats() const { return {reinterpret_cast<float*>(room.data()), room.size() / sizeof(float)}; }

  std::span<std::byte> room;
  const PixelScale* scale = nullptr;  ///< null if the bytes are wanted as they are
};

/// What all image sources share: channels_last inputs of one size, and an int64 class for each.
class LabelledImages : public Dataset {
 public:
  const DataSpec& spec() const final { return spec_; }

 protected:
  /// The inputs and targets of `spec` are set here. The pixels are float32, or of the model's floating-point type.
  LabelledImages(const ImageSettings& images, const DataRequest& request, DataSpec spec);

  /// `seed` is this sample's own. If the data `may_skip`, an InputError leaves the sample out.
  virtual void load_pixels(Split split, std::int64_t index, std::optional<std::uint64_t> seed,
                           const PixelSink& sink) const = 0;
  virtual std::int64_t class_of(Split split, std::int64_t index) const = 0;
  virtual std::string name_of(Split /*split*/, std::int64_t /*index*/) const { return {}; }

 private:
  Batch read(Split split, std::span<const std::int64_t> indices, std::optional<std::uint64_t> augmentation_seed,
             SampleForm form) const final;

  PixelScale pixel_scale_;
  DataSpec spec_;
};

}  // namespace stagecraft
