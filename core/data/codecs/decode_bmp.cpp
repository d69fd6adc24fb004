#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "core/base/indices.h"
#include "core/data/codecs/decoders.h"

namespace stagecraft {
namespace {

/// libjpeg-turbo's reader lacks palettes of under 8 bits, run lengths, bit fields and the newer headers.
/// | BM | size | 0 | start of the pixels | header, which begins with its size | masks | palette | rows |
class BmpDecoder {
 public:
  BmpDecoder(const std::filesystem::path& path, std::string_view file)
      : path_(path), file_(file), start_(number(10, 4)), header_(number(kHeaderAt, 4)) {
    const bool os2 = header_ == 12;
    const std::int64_t width = os2 ? std::int64_t{number(18, 2)} : static_cast<std::int32_t>(number(18, 4));
    const std::int64_t height = os2 ? std::int64_t{number(20, 2)} : static_cast<std::int32_t>(number(22, 4));
    size_ = within_limit(
        path_, {3, static_cast<int>(std::min<std::int64_t>(std::abs(height), INT_MAX)), static_cast<int>(width)});
    bottom_up_ = height > 0;
    bits_ = number(os2 ? 24 : 28, 2);
    const std::uint32_t method = os2 ? kPlain : number(30, 4);
    runs_ = (method == kRuns8 && bits_ == 8) || (method == kRuns4 && bits_ == 4);
    const bool fields = method == kBitFields && bits_ > 8;
    if (!contains(std::array{1U, 2U, 4U, 8U, 16U, 24U, 32U}, bits_) || (method != kPlain && !runs_ && !fields))
      reject_image(path_, "it has an unknown depth or compression");
    if (bits_ == 16) masks_ = {0x7c00, 0x3e0, 0x1f};
    if (fields) masks_ = {number(54, 4), number(58, 4), number(62, 4)};
    if (contains(masks_, 0U)) reject_image(path_, "it lacks a colour");
  }

  ImageSize size() const { return size_; }

  Image decode() const {
    const std::vector<std::uint32_t> pixels = runs_ ? read_runs() : read_rows(), palette = read_palette();
    Image image(size_);
    for (std::size_t i = 0; i < pixels.size(); ++i) {
      const std::size_t width = size_.width, row = bottom_up_ ? size_.height - 1 - i / width : i / width;
      const std::uint32_t colour = bits_ > 8 ? pixels[i] : palette[pixels[i]];
      for (std::size_t c = 0; c < 3; ++c) {
        const int shift = std::countr_zero(masks_[c]);
        image.values[(row * width + i % width) * 3 + c] =
            std::uint64_t{(colour & masks_[c]) >> shift} * 255 / (masks_[c] >> shift);
      }
    }
    return image;
  }

 private:
  static constexpr std::size_t kHeaderAt = 14;
  static constexpr std::uint32_t kPlain = 0, kRuns8 = 1, kRuns4 = 2, kBitFields = 3;

  std::uint32_t number(std::size_t at, std::size_t bytes) const {
    if (at + bytes > file_.size()) reject_image(path_, "it is truncated");
    std::uint32_t value = 0;
    std::memcpy(&value, &file_[at], bytes);
    return value;
  }

  /// Of the pixels that begin at that byte. A byte's first pixel is in its highest bits.
  std::uint32_t pixel(std::size_t start, std::size_t index) const {
    const std::size_t bit = index * bits_;
    if (bits_ >= 8) return number(start + bit / 8, bits_ / 8);
    return number(start + bit / 8, 1) >> (8 - bits_ - bit % 8) & ((1U << bits_) - 1);
  }

  std::vector<std::uint32_t> read_palette() const {
    if (bits_ > 8) return {};
    std::vector<std::uint32_t> palette(std::size_t{1} << bits_);
    const std::size_t first = kHeaderAt + header_, entry = header_ == 12 ? 3 : 4;
    for (std::size_t i = 0; i < palette.size() && first + (i + 1) * entry <= start_; ++i)
      palette[i] = number(first + i * entry, 3);
    return palette;
  }

  std::vector<std::uint32_t> read_rows() const {
    const std::size_t width = size_.width, row_bytes = (width * bits_ + 31) / 32 * 4;
    pixel(start_ + (size_.height - 1) * row_bytes, width - 1);  // a truncated file is refused before taking memory
    std::vector<std::uint32_t> pixels(size_.pixels());
    for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = pixel(start_ + i / width * row_bytes, i % width);
    return pixels;
  }

  /// Pairs of a count and a byte to repeat. After a count of 0 comes 0 for the row's end, 1 for the picture's, 2 for a
  /// jump, or the number of plain pixels that follow.
  std::vector<std::uint32_t> read_runs() const {
    const std::size_t width = size_.width, height = size_.height;
    std::vector<std::uint32_t> pixels(size_.pixels());
    std::size_t x = 0, y = 0;
    const auto put = [&](std::uint32_t index) {
      if (x < width) pixels[y * width + x++] = index;
    };
    for (std::size_t at = start_; y < height && (y + 1 < height || x < width); at += 2) {
      const std::size_t count = number(at, 1), code = number(at + 1, 1);
      if (count > 0) {
        for (std::size_t i = 0; i < count; ++i) put(pixel(at + 1, i % (8 / bits_)));
      } else if (code < 2) {
        x = 0;
        y = code == 0 ? y + 1 : height;
      } else if (code == 2) {
        at += 2;
        x += number(at, 1);
        y += number(at + 1, 1);
      } else {
        for (std::size_t i = 0; i < code; ++i) put(pixel(at + 2, i));
        at += (code * bits_ + 15) / 16 * 2;
      }
    }
    return pixels;
  }

  const std::filesystem::path& path_;
  std::string_view file_;
  std::size_t start_;
  std::size_t header_;  ///< its size
  ImageSize size_;
  bool bottom_up_ = true;
  std::uint32_t bits_ = 0;  ///< of a pixel
  bool runs_ = false;
  std::array<std::uint32_t, 3> masks_{0xff0000, 0xff00, 0xff};  ///< of red, green and blue
};

}  // namespace

OpenedImage open_bmp(const std::filesystem::path& path, std::string_view file) {
  const BmpDecoder decoder(path, file);
  return {decoder.size(), [decoder] { return decoder.decode(); }};
}

}  // namespace stagecraft
