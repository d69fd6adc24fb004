#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace stagecraft {

struct ImageSize {
  int channels = 0;  ///< 1 for grey, 3 for RGB
  int height = 0;
  int width = 0;

  std::size_t pixels() const { return static_cast<std::size_t>(height) * width; }
  std::size_t elements() const { return pixels() * channels; }
  bool operator==(const ImageSize&) const = default;
};

struct Region {
  int top = 0;
  int left = 0;
  int height = 0;
  int width = 0;
};

/// What a decoder may leave out, if that is quicker.
struct ImageNeed {
  int spare_detail = 1;          ///< the result may be smaller by up to this factor
  std::optional<Region> region;  ///< of the full size; pixels outside it may stay black
};

inline constexpr std::size_t kMaxImagePixels = 100'000'000;

struct Image {
  explicit Image(ImageSize size) : size(size), values(size.elements()) {}

  ImageSize size;
  std::vector<std::uint8_t> values;  ///< in H,W,C order
};

}  // namespace stagecraft
