#pragma once

#include <QImage>
#include <cstring>
#include "core/data/dataset.h"

namespace stagecraft::gui {

template <typename T>
std::vector<T> values_of(const HostTensor& tensor) {
  std::vector<T> values(tensor.bytes.size() / sizeof(T));
  std::memcpy(values.data(), tensor.bytes.data(), values.size() * sizeof(T));
  return values;
}

/// Stretches each channel over the batch, which undoes whatever normalised it. Empty for what holds no images.
QList<QImage> images_of(const HostTensor& tensor, int samples);

}  // namespace stagecraft::gui
