#include "core/data/codecs/decode.h"

#include <png.h>
#include <turbojpeg.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <string_view>
#include <utility>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/base/units.h"
#include "core/data/codecs/decoders.h"
#include "core/io/byte_source.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxJpegScans = 500;  // each scan of a progressive file costs a pass over the image

class JpegDecoder {
 public:
  JpegDecoder(const fs::path& path, std::string_view file)
      : path_(path), file_(reinterpret_cast<const unsigned char*>(file.data())), file_size_(file.size()) {
    if (!handle_) throw std::bad_alloc();
    tj3Set(handle_.get(), TJPARAM_SCANLIMIT, kMaxJpegScans);
    check(tj3DecompressHeader(handle_.get(), file_, file_size_));
    if (get(TJPARAM_JPEGWIDTH) < 1) reject_image(path_, "it holds no picture");
  }

  ImageSize size() const {
    const int channels = get(TJPARAM_COLORSPACE) == TJCS_GRAY ? 1 : 3;
    return within_limit(path_, {channels, get(TJPARAM_JPEGHEIGHT), get(TJPARAM_JPEGWIDTH)});
  }

  Image decode(const ImageNeed& need) {
    // Leaving out high frequencies shrinks by 2, 4 or 8, and saves time.
    const int shrink =
        get(TJPARAM_LOSSLESS) != 0 ? 1 : static_cast<int>(std::bit_floor(std::min<unsigned>(need.spare_detail, 8)));
    check(tj3SetScalingFactor(handle_.get(), {1, shrink}));
    const ImageSize whole = size();
    Image image({whole.channels, divide_up(whole.height, shrink), divide_up(whole.width, shrink)});
    if (const int space = get(TJPARAM_COLORSPACE); space != TJCS_CMYK && space != TJCS_YCCK) {
      const tjregion part = need.region && may_crop() ? blocks_around(*need.region, shrink, image.size) : TJUNCROPPED;
      check(tj3SetCroppingRegion(handle_.get(), part));
      const int pitch = image.size.width * image.size.channels;
      decompress(&image.values[static_cast<std::size_t>(part.y) * pitch +
                               static_cast<std::size_t>(part.x) * image.size.channels],
                 pitch, image.size.channels == 1 ? TJPF_GRAY : TJPF_RGB);
      return image;
    }
    std::vector<std::uint8_t> inks(image.size.pixels() * 4);
    decompress(inks.data(), 0, TJPF_CMYK);
    // By Adobe's convention the inks are stored inverted: 255 is none.
    for (std::size_t i = 0; i < image.size.pixels(); ++i) {
      for (std::size_t c = 0; c < 3; ++c) image.values[i * 3 + c] = (inks[i * 4 + c] * inks[i * 4 + 3] + 127) / 255;
    }
    return image;
  }

 private:
  int get(TJPARAM parameter) const { return tj3Get(handle_.get(), parameter); }

  /// A file that lacks its end is read whole, so that it counts as damaged whatever part is asked for.
  bool may_crop() const {
    return get(TJPARAM_LOSSLESS) == 0 && get(TJPARAM_SUBSAMP) != TJSAMP_UNKNOWN && file_[file_size_ - 2] == 0xff &&
           file_[file_size_ - 1] == 0xd9;
  }

  /// With a margin, since colours are interpolated from their neighbours.
  tjregion blocks_around(Region region, int shrink, ImageSize size) const {
    constexpr int kMargin = 8;
    const int block = divide_up(tjMCUWidth[get(TJPARAM_SUBSAMP)], shrink);
    const int left = std::max(0, region.left / shrink - kMargin) / block * block;
    const int top = std::max(0, region.top / shrink - kMargin);
    return {left, top, std::min(size.width, (region.left + region.width) / shrink + kMargin) - left,
            std::min(size.height, (region.top + region.height) / shrink + kMargin) - top};
  }

  void decompress(std::uint8_t* out, int pitch, TJPF format) {
    check(tj3Decompress8(handle_.get(), file_, file_size_, out, pitch, format));
  }

  /// Real data sets are full of harmless warnings, such as stray bytes. A truncated file is only a warning too.
  void check(int status) const {
    if (status == 0) return;
    const bool fatal = tj3GetErrorCode(handle_.get()) == TJERR_FATAL;
    const std::string_view message = tj3GetErrorStr(handle_.get());
    if (fatal || message.starts_with("Premature end")) reject_image(path_, message);
  }

  const fs::path& path_;
  const unsigned char* file_;
  std::size_t file_size_;
  std::unique_ptr<void, void (*)(tjhandle)> handle_{tj3Init(TJINIT_DECOMPRESS), tj3Destroy};
};

/// libpng would convert the colours by these chunks; PIL, and so torchvision, does not.
/// A chunk is | length | name | content | checksum |.
std::string without_colour_spaces(std::string file) {
  constexpr std::array<std::string_view, 5> kNames{"gAMA", "cHRM", "sRGB", "iCCP", "cICP"};
  for (std::size_t at = 8; at + 8 <= file.size() && file.compare(at + 4, 4, "IDAT") != 0;) {
    const std::size_t size = png_get_uint_32(reinterpret_cast<png_const_bytep>(&file[at])) + std::size_t{12};
    // A name in lower case that is not known has its chunk skipped.
    if (contains(kNames, std::string_view(file).substr(at + 4, 4))) file.replace(at + 4, 4, "skIp");
    at += size;
  }
  return file;
}

class PngDecoder {
 public:
  PngDecoder(const fs::path& path, std::string_view file) : path_(path) {
    if (png_image_begin_read_from_memory(&png_, file.data(), file.size()) == 0) reject_image(path_, png_.message);
  }
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;
  ~PngDecoder() { png_image_free(&png_); }

  ImageSize size() const {
    const int channels = (png_.format & PNG_FORMAT_FLAG_COLOR) != 0 ? 3 : 1;
    return within_limit(path_, {channels, static_cast<int>(png_.height), static_cast<int>(png_.width)});
  }

  Image decode(const ImageNeed& /*need*/) {
    Image image(size());
    const std::size_t channels = image.size.channels;
    // Asked for no alpha, libpng would blend with a background; PIL, and so torchvision, keeps the stored colour.
    png_.format = channels == 1 ? PNG_FORMAT_GA : PNG_FORMAT_RGBA;
    png_.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
    std::vector<std::uint8_t> with_alpha(image.size.pixels() * (channels + 1));
    if (png_image_finish_read(&png_, nullptr, with_alpha.data(), 0, nullptr) == 0) reject_image(path_, png_.message);
    for (std::size_t i = 0; i < image.size.pixels(); ++i) {
      for (std::size_t c = 0; c < channels; ++c) image.values[i * channels + c] = with_alpha[i * (channels + 1) + c];
    }
    return image;
  }

 private:
  const fs::path& path_;
  png_image png_{.version = PNG_IMAGE_VERSION};
};

/// PGM and PPM, which libjpeg-turbo reads only by name, and only whole.
class BitmapDecoder {
 public:
  BitmapDecoder(const fs::path& path, bool grey) : size_{grey ? 1 : 3} {
    const std::unique_ptr<void, void (*)(tjhandle)> handle(tj3Init(TJINIT_COMPRESS), tj3Destroy);
    if (!handle) throw std::bad_alloc();
    tj3Set(handle.get(), TJPARAM_MAXPIXELS, kMaxImagePixels);
    int format = grey ? TJPF_GRAY : TJPF_RGB;
    pixels_.reset(tj3LoadImage8(handle.get(), path.c_str(), &size_.width, 1, &size_.height, &format));
    if (!pixels_) reject_image(path, tj3GetErrorStr(handle.get()));
  }

  ImageSize size() const { return size_; }

  Image decode(const ImageNeed& /*need*/) const {
    Image image(size_);
    std::copy_n(pixels_.get(), image.values.size(), image.values.begin());
    return image;
  }

 private:
  ImageSize size_;
  std::unique_ptr<unsigned char, void (*)(void*)> pixels_{nullptr, tj3Free};
};

/// Gives the decoders of decoders.h the form of the others.
struct OtherDecoder {
  ImageSize size() const { return image.size; }
  Image decode(const ImageNeed& /*need*/) const { return image.decode(); }

  OpenedImage image;
};

enum class ImageFormat { unknown, jpeg, png, webp, tiff, gif };

ImageFormat format_of(std::string_view file) {
  using namespace std::string_view_literals;
  constexpr std::array kTiffStarts{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv};
  if (file.starts_with("\xff\xd8")) return ImageFormat::jpeg;
  if (file.starts_with("\x89P")) return ImageFormat::png;
  if (file.starts_with("RIFF") && file.size() >= 12 && file.substr(8, 4) == "WEBP") return ImageFormat::webp;
  if (file.starts_with("GIF87a") || file.starts_with("GIF89a")) return ImageFormat::gif;
  return contains(kTiffStarts, file.substr(0, 4)) ? ImageFormat::tiff : ImageFormat::unknown;
}

template <typename Use>
auto with_decoder(const fs::path& path, bool to_srgb, Use use) {
  const ByteSource source = ByteSource::of_file(path);
  if (std::cmp_greater(source.size(), kMaxTextFileBytes)) {
    reject("{}: is over the limit of {} for an image. Shrink or remove it.", path.string(),
           format_bytes(kMaxTextFileBytes));
  }
  std::string file = source.text(0, source.size());
  switch (format_of(file)) {
    case ImageFormat::jpeg: return use(JpegDecoder(path, file));
    case ImageFormat::png: return use(PngDecoder(path, to_srgb ? file : without_colour_spaces(std::move(file))));
    case ImageFormat::webp: return use(OtherDecoder{open_webp(path, file)});
    case ImageFormat::tiff: return use(OtherDecoder{open_tiff(path)});
    case ImageFormat::gif: return use(OtherDecoder{open_gif(path, file)});
    case ImageFormat::unknown: break;
  }
  const std::string magic = file.substr(0, 2);
  if (magic == "BM") return use(OtherDecoder{open_bmp(path, file)});
  if (magic == "P2" || magic == "P5") return use(BitmapDecoder(path, /*grey=*/true));
  if (magic == "P3" || magic == "P6") return use(BitmapDecoder(path, /*grey=*/false));
  if (file.empty()) reject_image(path, "it is empty");
  reject("{}: is neither a JPEG nor a PNG, WebP, TIFF, GIF, BMP, PGM or PPM image. Convert or remove it.",
         path.string());
}

}  // namespace

void reject_image(const fs::path& path, std::string_view cause) {
  reject("{}: cannot be decoded: {}. Replace or remove it.", path.string(), cause);
}

ImageSize within_limit(const fs::path& path, ImageSize size) {
  if (size.height < 1 || size.width < 1) reject_image(path, "it holds no picture");
  if (size.pixels() > kMaxImagePixels) {
    reject("{}: has {}x{} pixels, over the limit of {} million. Shrink or remove it.", path.string(), size.width,
           size.height, kMaxImagePixels / 1'000'000);
  }
  return size;
}

Image read_image(const fs::path& path, const std::function<ImageNeed(ImageSize)>& need, bool to_srgb) {
  return with_decoder(path, to_srgb,
                      [&](auto&& decoder) { return decoder.decode(need ? need(decoder.size()) : ImageNeed()); });
}

ImageSize read_image_size(const fs::path& path) {
  return with_decoder(path, /*to_srgb=*/false, [](auto&& decoder) { return decoder.size(); });
}

bool starts_as_image(const fs::path& path) try {
  return format_of(ByteSource::of_file(path).head(12)) != ImageFormat::unknown;
} catch (const InputError&) {
  return false;
}

}  // namespace stagecraft
