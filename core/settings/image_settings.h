#pragma once

#include <vector>

#include <optional>
#include "core/io/tensor_type.h"

namespace stagecraft {

/// How a pretrained model's image processor scales an image before it takes the centre.
struct ImageFit {
  Shape size;                 ///< height and width
  bool keeps_aspect = false;  ///< the shorter side gets that size
  bool cubic = false;
  bool rounds_to_even = false;  ///< the crop's corner, as torchvision does; Transformers rounds down

  bool operator==(const ImageFit&) const = default;
};

/// How images are prepared for a model, with nothing left open.
struct ImageSettings {
  Shape shape;                    ///< channels, height and width
  bool margin = false;            ///< a large image that is not augmented keeps only its central seven eighths
  std::vector<double> mean;       ///< per channel, of pixels from 0 to 1; empty for images that are not normalised
  std::vector<double> deviation;  ///< likewise
  bool flip = false;              ///< augmentation mirrors half of them

  std::optional<ImageFit> fit;

  bool operator==(const ImageSettings&) const = default;
};

}  // namespace stagecraft
