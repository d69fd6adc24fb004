#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "core/data/codecs/image.h"

namespace stagecraft {

// What `read_image` chooses from. Failures are InputErrors that name the file.

[[noreturn]] void reject_image(const std::filesystem::path& path, std::string_view cause);
/// `size`, unless it is empty or too large.
ImageSize within_limit(const std::filesystem::path& path, ImageSize size);

/// An image whose header has been read. The path and the file's bytes must outlive it.
struct OpenedImage {
  ImageSize size;
  std::function<Image()> decode;
};

// Of several frames or pages, each gives the first.

OpenedImage open_bmp(const std::filesystem::path& path, std::string_view file);
OpenedImage open_gif(const std::filesystem::path& path, std::string_view file);
OpenedImage open_tiff(const std::filesystem::path& path);
OpenedImage open_webp(const std::filesystem::path& path, std::string_view file);

}  // namespace stagecraft
