#pragma once

#include "core/data/codecs/image.h"
#include "core/settings/image_settings.h"

namespace stagecraft {

/// Scales as PIL does, rounding after each axis, and keeps the centre of `size`: what a pretrained model's own image
/// processor gives.
Image fit_as_processor(const Image& image, const ImageFit& fit, ImageSize size);

}  // namespace stagecraft
