#include "core/data/sources/tensor_file.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/indices.h"
#include "core/base/units.h"
#include "core/data/fingerprint.h"
#include "core/io/stored_array.h"

namespace stagecraft {
namespace {

constexpr std::size_t kNamesInMessage = 12;
constexpr std::int64_t kMostCountedClasses = 1'000'000;
constexpr std::int64_t kMaxSampleBytes = std::int64_t{4} << 30;

std::string describe(const TensorType& type) {
  return fmt::format("{} {}", name_of(type.dtype), format_shape(type.shape));
}

class TensorFile final : public Dataset {
 public:
  TensorFile(StoredTensors file, const DataRequest& request) : path_(file.source), file_(std::move(file)) {
    find_inputs(request.inputs);
    const bool has_test = std::ranges::any_of(spec_.inputs, [&](const Field& f) { return has_test_part(f); });
    if (request.needs_targets || (has("targets") && (!has_test || has("test_targets")))) {
      spec_.targets = field_of("targets", /*shared=*/false);
    }

    std::vector<Field> fields = spec_.inputs;
    if (spec_.targets) fields.push_back(*spec_.targets);
    spec_.train_samples = count_samples(fields, Split::train);
    if (spec_.train_samples == 0) refuse("no-samples", "{}: has no training samples. Save it with one or more.", path_);
    if (spec_.targets) scan_targets("targets", request);
    if (has_test || (spec_.targets && has("test_targets"))) {
      spec_.test_samples = count_samples(fields, Split::test);
      if (spec_.targets) scan_targets("test_targets", request);
    }
    if (request.wants_tokens) scan_tokens();
    spec_.kind = DataKind::tensors;
    spec_.target_values.name = file_.targets_name;
    if (spec_.targets) count_classes();
    spec_.fingerprint = [tensors = tensors_in_use(fields)] {
      std::uint64_t hash = 0;
      for (const StoredTensor& it : tensors) hash = hash_numbers({hash, fingerprint_of(it.type, it.bytes)});
      return hash;
    };
  }

  const DataSpec& spec() const override { return spec_; }

  Batch read(Split split, std::span<const std::int64_t> indices, std::optional<std::uint64_t> /*augmentation_seed*/,
             SampleForm /*form*/) const override {
    Batch batch{.samples = count_of(indices)};
    for (const Field& field : spec_.inputs) batch.inputs.push_back(gather(field, split, indices));
    if (spec_.targets) batch.targets = gather(*spec_.targets, split, indices);
    return batch;
  }

 private:
  bool has(const std::string& name) const { return file_.tensors.contains(name); }
  const StoredTensor& tensor_of(const std::string& name) const { return file_.tensors.at(name); }
  bool has_test_part(const Field& field) const { return !field.shared && has("test_" + field.name); }

  /// A shared tensor serves both splits, unless the file has one for each.
  std::string tensor_name(const Field& field, Split split) const {
    const std::string test_name = "test_" + field.name;
    return split == Split::test && (!field.shared || has(test_name)) ? test_name : field.name;
  }

  [[noreturn]] void reject_missing(const std::string& wanted) const {
    std::vector<std::string> names;
    for (const std::string& name : file_.names) names.push_back(fmt::format("'{}'", name));
    if (names.size() > kNamesInMessage) {
      names[kNamesInMessage] = fmt::format("and {} more", names.size() - kNamesInMessage);
      names.resize(kNamesInMessage + 1);
    }
    if (names.empty()) names.emplace_back("nothing");
    refuse("missing-tensor", "{}: has no tensor {}; it holds {}. Add or rename one.", path_, wanted,
           fmt::join(names, ", "));
  }

  Field field_of(const std::string& name, bool shared) const {
    if (!has(name)) reject_missing(fmt::format("'{}'", name));
    Field field{name, tensor_of(name).type, shared};
    if (shared) return within_limit(field);
    Shape& shape = field.type.shape;
    if (shape.empty())
      refuse("scalar-tensor", "{}: '{}' is a scalar. Give it a first axis that counts the samples.", path_, name);
    shape.erase(shape.begin());
    if (field.type.elements() == 0) {
      refuse("empty-samples", "{}: the samples of '{}' are empty ({}). Check its shape.", path_, name,
             format_shape(shape));
    }
    return within_limit(field);
  }

  Field within_limit(const Field& field) const {
    if (field.type.bytes() > kMaxSampleBytes) {
      refuse("sample-too-large",
             "{}: a sample of '{}' is {}, over the limit of {}. Check that its first axis counts the samples.", path_,
             field.name, describe(field.type), format_bytes(kMaxSampleBytes));
    }
    return field;
  }

  void find_inputs(const std::vector<Field>& wanted) {
    if (wanted.empty()) spec_.inputs.push_back(field_of("inputs", /*shared=*/false));
    const bool one_batched = std::ranges::count(wanted, false, &Field::shared) == 1;
    for (const Field& input : wanted) {
      const bool by_default_name = one_batched && !input.shared && input.name != "inputs" && !has(input.name);
      if (by_default_name && !has("inputs")) reject_missing(fmt::format("'inputs' or '{}'", input.name));
      spec_.inputs.push_back(field_of(by_default_name ? "inputs" : input.name, input.shared));
    }
  }

  /// The count that all the split's tensors must agree on.
  std::int64_t count_samples(const std::vector<Field>& fields, Split split) const {
    std::string first;
    std::int64_t samples = 0;
    for (const Field& field : fields) {
      const std::string name = tensor_name(field, split);
      if (const TensorType type = field_of(name, field.shared).type; type != field.type) {
        refuse("test-type-differs", "{}: '{}' holds {} where '{}' holds {}. Save both with one type and shape.", path_,
               name, describe(type), field.name, describe(field.type));
      }
      if (field.shared) continue;
      const std::int64_t count = tensor_of(name).type.shape[0];
      if (first.empty()) {
        first = name;
        samples = count;
      } else if (count != samples) {
        refuse("sample-counts-differ", "{}: '{}' has {} samples but '{}' has {}. Make their first axes equal.", path_,
               first, samples, name, count);
      }
    }
    return samples;
  }

  void scan_targets(const std::string& name, const DataRequest& request) {
    spec_.target_values.scan(tensor_of(name).type, tensor_of(name).bytes, request.ignore_index);
    spec_.classes = spec_.target_values.classes();
  }

  void count_classes() {
    constexpr std::int64_t kPerRead = 1 << 16;
    const TensorType& type = spec_.targets->type;
    if (is_differentiable(type.dtype) || type.elements() != 1 || spec_.classes > kMostCountedClasses) return;
    spec_.class_counts.resize(spec_.classes);
    const std::int64_t width = type.bytes();
    for (std::int64_t done = 0; done < spec_.train_samples; done += kPerRead) {
      const std::int64_t count = std::min(kPerRead, spec_.train_samples - done);
      const StoredArray part(tensor_of("targets").bytes.slice(done * width, count * width), {type.dtype, {count}});
      for (const std::int64_t target : part.integers()) {
        if (target >= 0 && target < spec_.classes) ++spec_.class_counts[target];
      }
    }
  }

  std::vector<StoredTensor> tensors_in_use(const std::vector<Field>& fields) const {
    std::vector<StoredTensor> tensors;
    for (const Split split : {Split::train, Split::test}) {
      if (spec_.samples(split) == 0) continue;
      for (const Field& field : fields) tensors.push_back(tensor_of(tensor_name(field, split)));
    }
    return tensors;
  }

  void scan_tokens() {
    TargetValues tokens;
    for (const Split split : {Split::train, Split::test}) {
      if (spec_.samples(split) == 0) continue;
      const StoredTensor& tensor = tensor_of(tensor_name(spec_.inputs[0], split));
      tokens.scan(tensor.type, tensor.bytes, std::nullopt);
    }
    spec_.vocabulary = tokens.classes();
  }

  HostTensor gather(const Field& field, Split split, std::span<const std::int64_t> indices) const {
    HostTensor tensor = allocate_batch(field, count_of(indices));
    const StoredTensor& stored = tensor_of(tensor_name(field, split));
    tensor.channels_last = stored.channels_last;
    if (field.shared) {
      stored.bytes.read(0, tensor.bytes);
      return tensor;
    }
    const std::int64_t size = field.type.bytes();
    for (std::size_t i = 0; i < indices.size(); ++i) {
      stored.bytes.read(indices[i] * size, std::span(tensor.bytes).subspan(i * size, size));
    }
    return tensor;
  }

  std::string path_;
  StoredTensors file_;
  DataSpec spec_;
};

}  // namespace

std::shared_ptr<const Dataset> open_tensors(StoredTensors tensors, const DataRequest& request) {
  return std::make_shared<TensorFile>(std::move(tensors), request);
}

}  // namespace stagecraft
