#include <webp/demux.h>

#include <algorithm>
#include <memory>

#include "core/data/codecs/decoders.h"

namespace stagecraft {

// The decoder of animations also takes stills, and places a first frame on its canvas.
OpenedImage open_webp(const std::filesystem::path& path, std::string_view file) {
  const WebPData data{reinterpret_cast<const std::uint8_t*>(file.data()), file.size()};
  WebPBitstreamFeatures features{};
  if (WebPGetFeatures(data.bytes, data.size, &features) != VP8_STATUS_OK) reject_image(path, "its header is damaged");
  const ImageSize size = within_limit(path, {3, features.height, features.width});
  const auto decode = [&path, data, size] {
    const std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder*)> decoder(WebPAnimDecoderNew(&data, nullptr),
                                                                               WebPAnimDecoderDelete);
    WebPAnimInfo canvas{};
    std::uint8_t* rgba = nullptr;
    int milliseconds = 0;
    if (!decoder || WebPAnimDecoderGetInfo(decoder.get(), &canvas) == 0 ||
        std::size_t{canvas.canvas_width} * canvas.canvas_height != size.pixels() ||
        WebPAnimDecoderGetNext(decoder.get(), &rgba, &milliseconds) == 0) {
      reject_image(path, "it is truncated or damaged");
    }
    Image image(size);
    for (std::size_t i = 0; i < size.pixels(); ++i) std::copy_n(&rgba[i * 4], 3, &image.values[i * 3]);
    return image;
  };
  return {size, decode};
}

}  // namespace stagecraft
