#pragma once

#include <vector>

#include "core/io/tensor_type.h"

namespace stagecraft {

/// How images are prepared for a model, with nothing left open.
struct ImageSettings {
  Shape shape;                    ///< channels, height and width
  bool margin = false;            ///< a large image that is not augmented keeps only its central seven eighths
  std::vector<double> mean;       ///< per channel, of pixels from 0 to 1; empty for images that are not normalised
  std::vector<double> deviation;  ///< likewise
  bool flip = false;              ///< augmentation mirrors half of them

  bool operator==(const ImageSettings&) const = default;
};

}  // namespace stagecraft
