#pragma once

#include "core/data/codecs/image.h"

namespace stagecraft {

// Each scales bilinearly, with antialiasing as in PIL, and converts the channels to those of `size`.

/// Scales the image to cover `size` without distortion, and keeps its centre.
Image fit_image(Image image, ImageSize size);
/// The same, but it keeps the central seven eighths: for 224, torchvision's Resize(256) and CenterCrop(224).
Image fit_image_within_margin(const Image& image, ImageSize size);
/// Stretches the region to `size`.
Image resize_region(const Image& image, Region region, ImageSize size);

}  // namespace stagecraft
