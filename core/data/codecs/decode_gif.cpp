#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <utility>

#include "core/data/codecs/decoders.h"

namespace stagecraft {
namespace {

class GifDecoder {
 public:
  /// Reads up to the first frame's pixels.
  GifDecoder(const std::filesystem::path& path, std::string_view file) : path_(path), rest_(file) {
    int error = 0;
    gif_.reset(DGifOpen(&rest_, take, &error));
    if (!gif_) fail(error);
    for (GifRecordType record = next_record(); record != IMAGE_DESC_RECORD_TYPE; record = next_record()) {
      if (record != EXTENSION_RECORD_TYPE) reject_image(path_, "it holds no picture");
      read_extension();
    }
    check(DGifGetImageDesc(gif_.get()));
  }

  ImageSize size() const {
    const GifImageDesc& frame = gif_->Image;
    return within_limit(path_, {3, std::max(gif_->SHeight, frame.Top + frame.Height),
                                std::max(gif_->SWidth, frame.Left + frame.Width)});
  }

  Image decode() const {
    Image image(size());
    const std::vector<GifPixelType> indices = read_indices(image.size);
    const ColorMapObject* map = gif_->Image.ColorMap != nullptr ? gif_->Image.ColorMap : gif_->SColorMap;
    for (std::size_t i = 0; i < indices.size(); ++i) {
      const GifPixelType index = indices[i];
      const GifColorType colour = map == nullptr            ? GifColorType{index, index, index}
                                  : index < map->ColorCount ? map->Colors[index]
                                                            : GifColorType{};
      std::ranges::copy(std::array{colour.Red, colour.Green, colour.Blue}, &image.values[i * 3]);
    }
    return image;
  }

 private:
  static int take(GifFileType* gif, GifByteType* out, int count) {
    auto& rest = *static_cast<std::string_view*>(gif->UserData);
    const std::size_t taken = rest.copy(reinterpret_cast<char*>(out), count);
    rest.remove_prefix(taken);
    return static_cast<int>(taken);
  }

  [[noreturn]] void fail(int error) const {
    const char* cause = GifErrorString(error);
    reject_image(path_, cause != nullptr ? cause : "it is damaged");
  }

  void check(int status) const {
    if (status != GIF_OK) fail(gif_->Error);
  }

  GifRecordType next_record() const {
    GifRecordType record = UNDEFINED_RECORD_TYPE;
    check(DGifGetRecordType(gif_.get(), &record));
    return record;
  }

  void read_extension() {
    int code = 0;
    GifByteType* block = nullptr;  // its first byte is its length
    check(DGifGetExtension(gif_.get(), &code, &block));
    GraphicsControlBlock control{};
    if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr &&
        DGifExtensionToGCB(block[0], block + 1, &control) == GIF_OK)
      background_ = std::max(control.TransparentColor, 0);
    while (block != nullptr) check(DGifGetExtensionNext(gif_.get(), &block));
  }

  std::vector<GifPixelType> read_indices(ImageSize canvas) const {
    // The first row of each pass, and the step to its next.
    constexpr std::array<std::pair<int, int>, 5> kPasses{{{0, 1}, {0, 8}, {4, 8}, {2, 4}, {1, 2}}};
    const GifImageDesc& frame = gif_->Image;
    if (frame.Width < 1) reject_image(path_, "it holds no picture");
    std::vector<GifPixelType> indices(canvas.pixels(), background_);
    for (const auto& [first, step] : std::span(kPasses).subspan(frame.Interlace ? 1 : 0, frame.Interlace ? 4 : 1)) {
      for (std::int64_t row = first; row < frame.Height; row += step)
        check(DGifGetLine(gif_.get(), &indices[(frame.Top + row) * canvas.width + frame.Left], frame.Width));
    }
    return indices;
  }

  const std::filesystem::path& path_;
  std::string_view rest_;
  GifPixelType background_ = 0;  ///< around the frame: as in PIL, the transparent colour if there is one
  std::unique_ptr<GifFileType, void (*)(GifFileType*)> gif_{nullptr,
                                                            [](GifFileType* it) { DGifCloseFile(it, nullptr); }};
};

}  // namespace

OpenedImage open_gif(const std::filesystem::path& path, std::string_view file) {
  const auto decoder = std::make_shared<GifDecoder>(path, file);
  return {decoder->size(), [decoder] { return decoder->decode(); }};
}

}  // namespace stagecraft
