#pragma once

#include <filesystem>
#include <functional>

#include "core/data/codecs/image.h"

namespace stagecraft {

/// Decodes a JPEG, PNG, WebP, TIFF, GIF, BMP, PGM or PPM file, whatever its name, to 8-bit grey or RGB; alpha is
/// dropped. `need` is told the size. A PNG's values are those that it stores, unless they are converted `to_srgb` by
/// the gamma that it states. Throws InputError if the file is unreadable, damaged or oversized.
Image read_image(const std::filesystem::path& path, const std::function<ImageNeed(ImageSize)>& need = {},
                 bool to_srgb = false);
/// The size that read_image would give, if it can without decoding the pixels.
ImageSize read_image_size(const std::filesystem::path& path);
/// Whether the file begins as a JPEG, PNG, WebP, TIFF or GIF does. Text may begin as the other formats do.
bool starts_as_image(const std::filesystem::path& path);

}  // namespace stagecraft
