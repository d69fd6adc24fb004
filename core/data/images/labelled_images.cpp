#include "core/data/images/labelled_images.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/indices.h"
#include "core/data/images/preprocess.h"
#include "core/io/stored_array.h"

namespace stagecraft {
namespace {

void convert_to(DType dtype, HostTensor& tensor) {
  if (tensor.type.dtype == dtype) return;
  const std::string floats(reinterpret_cast<const char*>(tensor.bytes.data()), tensor.bytes.size());
  const StoredArray array(ByteSource::of_text("images", floats), tensor.type);
  tensor.type.dtype = dtype;
  tensor.bytes.resize(tensor.type.bytes());
  array.as(dtype).read(0, tensor.bytes);
}

}  // namespace

void PixelSink::put(const Image& image) const {
  if (scale != nullptr) return normalise(image, *scale, floats());
  std::ranges::copy(std::as_bytes(std::span(image.values)), room.begin());
}

bool is_image_shape(const Shape& shape) {
  return shape.size() == 3 && (shape[0] == 1 || shape[0] == 3) && std::ranges::min(shape) >= 1;
}

ImageSize checked_image_size(const Shape& shape, const std::string& source) {
  constexpr std::int64_t kMaxSide = 8192;
  if (std::ranges::max(shape) > kMaxSide) {
    refuse("scale-too-large",
           "{}: cannot be scaled to {}, over the limit of {} a side. Use smaller images for the model.", source,
           format_shape(shape), kMaxSide);
  }
  return {static_cast<int>(shape[0]), static_cast<int>(shape[1]), static_cast<int>(shape[2])};
}

LabelledImages::LabelledImages(const ImageSettings& images, const DataRequest& request, DataSpec spec)
    : spec_(std::move(spec)) {
  const DType wanted = request.inputs.empty() ? DType::float32 : request.inputs[0].type.dtype;
  const bool fractions = is_differentiable(wanted) && wanted <= DType::float64;
  spec_.images = images;
  spec_.inputs = {Field{"inputs", {fractions ? wanted : DType::float32, images.shape}}};
  spec_.targets = Field{"targets", {DType::int64, {}}};
  pixel_scale_.type = spec_.inputs[0].type.dtype;
  for (std::size_t c = 0; c < images.mean.size(); ++c) {
    const auto deviation = static_cast<float>(images.deviation[c]);
    pixel_scale_.factors.push_back(1 / (255 * deviation));
    pixel_scale_.offsets.push_back(-static_cast<float>(images.mean[c]) / deviation);
  }
}

Batch LabelledImages::read(Split split, std::span<const std::int64_t> indices,
                           std::optional<std::uint64_t> augmentation_seed, SampleForm form) const {
  const bool as_bytes = form == SampleForm::bytes && spec_.kind == DataKind::images;
  const TensorType type{as_bytes ? DType::uint8 : DType::float32, spec_.images->shape};
  Batch batch{.samples = count_of(indices)};
  if (as_bytes) batch.pixel_scale = pixel_scale_;
  batch.targets = allocate_batch(*spec_.targets, batch.samples);
  auto* target = reinterpret_cast<std::int64_t*>(batch.targets->bytes.data());
  if (form == SampleForm::unread) {
    for (const std::int64_t index : indices) {
      *target++ = class_of(split, index);
      batch.names.push_back(name_of(split, index));
    }
    return batch;
  }
  batch.inputs.push_back(allocate_batch({.type = type}, batch.samples));
  batch.inputs[0].channels_last = true;
  std::span<std::byte> room = batch.inputs[0].bytes;
  for (const std::int64_t index : indices) {
    if (index < 0 || index >= spec_.samples(split)) throw std::out_of_range(fmt::format("no sample {}", index));
    std::optional<std::uint64_t> seed;
    if (augmentation_seed) seed = hash_numbers({*augmentation_seed, static_cast<std::uint64_t>(index)});
    try {
      load_pixels(split, index, seed, {room.first(type.bytes()), as_bytes ? nullptr : &pixel_scale_});
      *target++ = class_of(split, index);
      batch.names.push_back(name_of(split, index));
      room = room.subspan(type.bytes());
    } catch (const InputError& error) {
      if (!spec_.may_skip) throw;
      batch.skipped.push_back({index, error.what()});
    }
  }
  batch.samples -= count_of(batch.skipped);
  for (HostTensor* tensor : {&batch.inputs[0], &*batch.targets}) {
    tensor->type.shape[0] = batch.samples;
    tensor->bytes.resize(tensor->type.bytes());
  }
  if (!as_bytes) convert_to(spec_.inputs[0].type.dtype, batch.inputs[0]);
  return batch;
}

}  // namespace stagecraft
