#include "core/train/job/random_data.h"

#include <cstring>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/indices.h"
#include "core/train/job/data_fit.h"

namespace stagecraft {
namespace {

constexpr std::int64_t kSamples = 1 << 16;

/// Integers from 0 to `range` - 1, and floats from -2 to 2.
void fill(std::span<std::byte> bytes, DType type, std::uint64_t seed, std::uint64_t range) {
  const auto size = static_cast<std::size_t>(size_of(type));
  for (std::size_t at = 0; at < bytes.size(); at += size) {
    const std::uint64_t draw = hash_numbers({seed, at}), integer = draw % range;
    const double real = static_cast<double>(draw >> 11) * 0x1p-51 - 2;
    const auto single = static_cast<float>(real);
    // On a little-endian machine, the first bytes of an integer are the same number in a narrower type.
    std::memcpy(&bytes[at],
                type == DType::float32   ? &single
                : type == DType::float64 ? &real
                                         : static_cast<const void*>(&integer),
                size);
  }
}

/// How many values of an integer input are known to be valid.
std::int64_t range_of(const Model& model, const Port& input) {
  const auto& classifier = model.loss.classifier;
  if (input.name == "labels" && classifier && classifier->criterion.loss == Loss::cross_entropy)
    return model.graph.values[classifier->predictions].type.shape[classifier->criterion.class_axis];
  std::optional<std::int64_t> rows;
  for (const Operation& it : model.graph.operations) {
    if (it.target != "aten::embedding" || it.value_of("indices") != input.value) continue;
    const std::int64_t own = model.graph.values[it.value_of("weight")].type.shape.front();
    rows = std::min(own, rows.value_or(own));
  }
  return rows.value_or(2);
}

class RandomData : public Dataset {
 public:
  explicit RandomData(const Model& model) {
    const Criterion& criterion = model.loss.criterion;
    spec_.inputs = data_request_of(model.graph, criterion.loss).inputs;
    spec_.train_samples = kSamples;
    for (const Field& input : spec_.inputs) {
      const DType type = input.type.dtype;
      if (!is_differentiable(type) || type == DType::float32 || type == DType::float64) continue;
      refuse("no-random-samples", "The input '{}' is {}, for which Stagecraft makes up no samples. Give @data.",
             input.name, name_of(type));
    }
    for (const Port& input : model.graph.inputs) ranges_.push_back(range_of(model, input));
    Shape shape = model.graph.values[model.nodes.output].type.shape;
    if (criterion.loss == Loss::model || shape.empty()) return;
    if (criterion.loss == Loss::binary_cross_entropy) spec_.classes = 2;
    if (criterion.loss == Loss::cross_entropy) {
      spec_.classes = shape[criterion.class_axis];
      shape.erase(shape.begin() + criterion.class_axis);
    }
    shape.erase(shape.begin());
    spec_.targets = {"targets", {spec_.classes > 0 ? DType::int64 : DType::float32, shape}};
  }

  const DataSpec& spec() const override { return spec_; }

  Batch read(Split, std::span<const std::int64_t> indices, std::optional<std::uint64_t>,
             SampleForm /*form*/) const override {
    const auto draw = [&](const Field& field, std::uint64_t range) {
      HostTensor tensor = allocate_batch(field, count_of(indices));
      const std::size_t parts = field.shared ? 1 : indices.size(), size = tensor.bytes.size() / parts;
      for (std::size_t i = 0; i < parts; ++i) {
        fill(std::span(tensor.bytes).subspan(i * size, size), field.type.dtype,
             hash_text(field.name, field.shared ? 0 : indices[i]), range);
      }
      return tensor;
    };
    Batch batch{count_of(indices)};
    for (const Field& input : spec_.inputs) batch.inputs.push_back(draw(input, ranges_.at(batch.inputs.size())));
    if (spec_.targets) batch.targets = draw(*spec_.targets, std::max<std::int64_t>(spec_.classes, 1));
    return batch;
  }

 private:
  DataSpec spec_;
  std::vector<std::int64_t> ranges_;  ///< per input
};

}  // namespace

std::shared_ptr<const Dataset> random_data_for(const Model& model) { return std::make_shared<RandomData>(model); }

}  // namespace stagecraft
