#include "app/gui/common/sample_images.h"

#include <algorithm>
#include <cmath>

namespace stagecraft::gui {

QList<QImage> images_of(const HostTensor& tensor, int samples) {
  const auto& shape = tensor.type.shape;
  if (tensor.type.dtype != DType::float32 || shape.size() != 4 || (shape[1] != 1 && shape[1] != 3)) return {};
  const std::vector<float> values = values_of<float>(tensor);
  const std::int64_t channels = shape[1];
  const std::int64_t pixels = shape[2] * shape[3];
  QList<QImage> images(samples,
                       QImage(static_cast<int>(shape[3]), static_cast<int>(shape[2]), QImage::Format_RGBX8888));
  for (QImage& image : images) image.fill(Qt::black);
  for (int color = 0; color < 3; ++color) {
    const std::int64_t channel = color % channels;
    std::vector<float> plane;
    for (std::int64_t at = 0; at < samples * pixels; ++at) {
      const float value = values[tensor.channels_last ? at * channels + channel
                                                      : (at / pixels * channels + channel) * pixels + at % pixels];
      plane.push_back(std::isfinite(value) ? value : 0);
    }
    if (plane.empty()) return {};
    const auto [low, high] = std::ranges::minmax(plane);
    for (std::int64_t at = 0; at < std::ssize(plane) && high > low; ++at) {
      images[at / pixels].bits()[at % pixels * 4 + color] =
          static_cast<uchar>(255 * ((plane[at] - low) / (high - low)));
    }
  }
  return images;
}

}  // namespace stagecraft::gui
