#include <tiffio.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <memory>
#include <string>

#include "core/data/codecs/decoders.h"

namespace stagecraft {
namespace {

class TiffDecoder {
 public:
  explicit TiffDecoder(const std::filesystem::path& path) : path_(path) {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                               TIFFOpenOptionsFree);
    if (!options) throw std::bad_alloc();
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), 8 * kMaxImagePixels);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_message, nullptr);
    // Not mapped, since a file that shrinks would then end the process.
    tiff_.reset(TIFFOpenExt(path.c_str(), "rm", options.get()));
    if (!tiff_) reject_image(path_, error_);

    std::array<char, 1024> cause{};  // the library's size
    if (TIFFRGBAImageOK(tiff_.get(), cause.data()) == 0) reject_image(path_, cause.data());
    if (field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_INT) reject_image(path_, "its samples have a sign");
    const int colours = field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
    const bool grey = colours == PHOTOMETRIC_MINISBLACK || colours == PHOTOMETRIC_MINISWHITE;
    if (field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) > (grey ? 2 : 4))
      reject_image(path_, "it has more bands than a grey or colour picture");
    const auto side = [&](ttag_t tag) {
      return static_cast<int>(std::min<std::uint32_t>(field<std::uint32_t>(tag), INT_MAX));
    };
    stored_ = within_limit(path_, {grey ? 1 : 3, side(TIFFTAG_IMAGELENGTH), side(TIFFTAG_IMAGEWIDTH)});
    orientation_ = field<std::uint16_t>(TIFFTAG_ORIENTATION);
  }

  ImageSize size() const { return turned() ? ImageSize{stored_.channels, stored_.width, stored_.height} : stored_; }

  Image decode() const {
    const std::vector<std::uint32_t> rgba = read_as_stored();
    const int corner = (orientation_ - 1) % 4;  // where the first pixel belongs, clockwise from the top left
    Image image(size());
    const auto [channels, height, width] = image.size;
    std::uint8_t* out = image.values.data();
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const std::size_t down = corner >= 2 ? height - 1 - y : y,
                          across = corner == 1 || corner == 2 ? width - 1 - x : x;
        const std::uint32_t pixel = rgba[turned() ? across * height + down : down * width + across];
        for (int c = 0; c < channels; ++c) *out++ = pixel >> (8 * c) & 0xff;
      }
    }
    return image;
  }

 private:
  static int keep_message(TIFF* /*tiff*/, void* message, const char* /*module*/, const char* format, va_list values) {
    if (message == nullptr) return 1;
    std::array<char, 200> text{};
    std::vsnprintf(text.data(), text.size(), format, values);
    *static_cast<std::string*>(message) = text.data();
    return 1;
  }

  template <typename Number>
  Number field(ttag_t tag) const {
    Number value = 0;
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }

  bool turned() const { return orientation_ > ORIENTATION_BOTLEFT; }

  /// Left to itself, the library would mirror but never turn, and would multiply the colours by their alpha.
  std::vector<std::uint32_t> read_as_stored() const {
    TIFFSetField(tiff_.get(), TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    std::uint16_t extras = 0, *kinds = nullptr, multiplied = EXTRASAMPLE_ASSOCALPHA;
    if (TIFFGetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds) == 1 && extras == 1)
      TIFFSetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, 1, &multiplied);
    std::vector<std::uint32_t> rgba(stored_.pixels());
    if (TIFFReadRGBAImageOriented(tiff_.get(), stored_.width, stored_.height, rgba.data(), ORIENTATION_TOPLEFT, 1) == 0)
      reject_image(path_, error_);
    return rgba;
  }

  const std::filesystem::path& path_;
  std::string error_ = "it is damaged";
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
  ImageSize stored_;
  int orientation_ = ORIENTATION_TOPLEFT;
};

}  // namespace

OpenedImage open_tiff(const std::filesystem::path& path) {
  const auto decoder = std::make_shared<TiffDecoder>(path);
  return {decoder->size(), [decoder] { return decoder->decode(); }};
}

}  // namespace stagecraft
