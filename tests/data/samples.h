#pragma once

#include <png.h>
#include <turbojpeg.h>

#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/data/dataset.h"

namespace stagecraft::testing {

using Bytes = std::vector<std::uint8_t>;
using Integers = std::vector<std::int64_t>;

template <typename T>
std::vector<T> values_of(const HostTensor& tensor) {
  std::vector<T> values(tensor.bytes.size() / sizeof(T));
  std::memcpy(values.data(), tensor.bytes.data(), tensor.bytes.size());
  return values;
}

inline Integers targets_of(const Batch& batch) { return values_of<std::int64_t>(*batch.targets); }

inline Bytes repeat(const Bytes& pixel, int count) {
  Bytes all;
  for (int i = 0; i < count; ++i) all.insert(all.end(), pixel.begin(), pixel.end());
  return all;
}

inline std::string encode_png(int width, int height, png_uint_32 format, const void* pixels) {
  png_image png{.version = PNG_IMAGE_VERSION};
  png.width = width;
  png.height = height;
  png.format = format;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string file(size, ' ');
  if (png_image_write_to_memory(&png, file.data(), &size, 0, pixels, 0, nullptr) == 0) {
    throw std::runtime_error(png.message);
  }
  return file.substr(0, size);
}

/// Grey or RGB, by the length of `pixel`.
inline std::string plain_png(int width, int height, const Bytes& pixel) {
  const png_uint_32 format = pixel.size() == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB;
  return encode_png(width, height, format, repeat(pixel, width * height).data());
}

/// Grey, RGB or CMYK, by the number of values.
inline std::string encode_jpeg(int width, int height, const Bytes& values, bool progressive = false,
                               TJSAMP colours = TJSAMP_444) {
  const std::size_t channels = values.size() / width / height;
  const TJPF format = channels == 1 ? TJPF_GRAY : channels == 3 ? TJPF_RGB : TJPF_CMYK;
  tjhandle handle = tj3Init(TJINIT_COMPRESS);
  tj3Set(handle, TJPARAM_QUALITY, 100);
  tj3Set(handle, TJPARAM_SUBSAMP, format == TJPF_GRAY ? TJSAMP_GRAY : colours);
  tj3Set(handle, TJPARAM_PROGRESSIVE, progressive ? 1 : 0);
  unsigned char* data = nullptr;
  std::size_t size = 0;
  if (tj3Compress8(handle, values.data(), width, 0, height, format, &data, &size) != 0) {
    throw std::runtime_error(tj3GetErrorStr(handle));
  }
  std::string file(reinterpret_cast<const char*>(data), size);
  tj3Free(data);
  tj3Destroy(handle);
  return file;
}

inline std::string plain_jpeg(int width, int height, const Bytes& pixel, bool progressive = false) {
  return encode_jpeg(width, height, repeat(pixel, width * height), progressive);
}

}  // namespace stagecraft::testing
