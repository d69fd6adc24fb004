#include "core/data/images/image_tensors.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/error.h"
#include "core/data/images/labelled_images.h"
#include "core/data/images/preprocess.h"

namespace stagecraft {
namespace {

class ImageTensors final : public LabelledImages {
 public:
  ImageTensors(std::shared_ptr<const Dataset> tensors, ImageSize stored, const Preparation& preparation,
               const DataRequest& request, DataSpec spec)
      : LabelledImages(preparation.settings(), request, std::move(spec)),
        tensors_(std::move(tensors)),
        stored_(stored),
        preparation_(preparation) {}

 private:
  void load_pixels(Split split, std::int64_t index, std::optional<std::uint64_t> seed,
                   const PixelSink& sink) const override {
    const Batch sample = tensors_->load(split, {&index, 1}, {});
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(sample.inputs[0].bytes.data());
    Image image(stored_);
    if (sample.inputs[0].channels_last) {
      std::copy_n(bytes, image.values.size(), image.values.begin());
    } else {
      const std::size_t channels = stored_.channels, plane = stored_.pixels();
      std::uint8_t* values = image.values.data();
      for (std::size_t c = 0; c < channels; ++c) {
        for (std::size_t i = 0; i < plane; ++i) values[i * channels + c] = bytes[c * plane + i];
      }
    }
    sink.put(preparation_.apply(std::move(image), stored_, seed));
  }

  std::int64_t class_of(Split split, std::int64_t index) const override {
    const Batch sample = tensors_->load(split, {&index, 1}, {}, SampleForm::unread);
    std::int64_t target = 0;
    std::memcpy(&target, sample.targets->bytes.data(), sizeof target);
    return target;
  }

  std::shared_ptr<const Dataset> tensors_;
  ImageSize stored_;
  Preparation preparation_;
};

}  // namespace

std::shared_ptr<const Dataset> open_image_tensors(StoredTensors tensors, ImageFacts facts, const DataRequest& request) {
  const std::string source = tensors.source;
  const auto stored = open_tensors(std::move(tensors), {.ignore_index = request.ignore_index});
  DataSpec spec = stored->spec();
  const Shape shape = spec.inputs[0].type.shape;
  if (std::cmp_greater(shape[1] * shape[2], kMaxImagePixels)) {
    refuse("images-too-large", "{}: has images of {}x{} pixels, over the limit of {} million. Shrink them.", source,
           shape[2], shape[1], kMaxImagePixels / 1'000'000);
  }
  const ImageSize size{static_cast<int>(shape[0]), static_cast<int>(shape[1]), static_cast<int>(shape[2])};
  spec.classes = std::max(spec.classes, facts.classes);
  if (!spec.class_counts.empty()) spec.class_counts.resize(spec.classes);
  spec.kind = DataKind::images;
  if (std::ssize(facts.class_names) == spec.classes) spec.class_names = std::move(facts.class_names);
  return std::make_shared<ImageTensors>(stored, size, Preparation(size, request, source, facts.flips), request,
                                        std::move(spec));
}

}  // namespace stagecraft
