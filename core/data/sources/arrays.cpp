#include "core/data/sources/arrays.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/data/images/labelled_images.h"
#include "core/data/sources/folder_contents.h"
#include "core/data/sources/sequences.h"
#include "core/data/store/unpack.h"
#include "core/io/safetensors.h"
#include "core/io/zip_archive.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

/// The model's input that an array of this name feeds, if there is one.
const Field* input_for(std::string_view name, const DataRequest& request) {
  if (name.starts_with("test_")) name.remove_prefix(5);
  auto input = std::ranges::find(request.inputs, name, &Field::name);
  if (input == request.inputs.end() && name == "inputs")
    input = std::ranges::find(request.inputs, false, &Field::shared);
  return input != request.inputs.end() ? &*input : nullptr;
}

bool is_real(DType type) { return type <= DType::float64; }

/// Files have float16, float64 and uint8 where a model takes float32, and several integer types for its int64.
DType type_for(const StoredArray& array, const Field* input, bool integers) {
  const bool fractions = is_differentiable(array.dtype());
  const DType wanted = input != nullptr ? input->type.dtype : integers && !fractions ? DType::int64 : DType::float32;
  const bool converts = is_differentiable(wanted) || (!fractions && (wanted == DType::int32 || wanted == DType::int64));
  return converts && is_real(wanted) && is_real(array.dtype()) ? wanted : array.dtype();
}

/// Reads HxW and HxWxC samples as CxHxW, unless the model takes them as they are.
void arrange_as_images(StoredTensor& tensor, const Field* input, ArrayHabits habits) {
  constexpr std::int64_t kMostChannels = 4;
  Shape& shape = tensor.type.shape;
  if (shape.size() != 3 && shape.size() != 4) return;
  const Shape sample(shape.begin() + 1, shape.end());
  if (input != nullptr && (input->shared || input->type.shape.size() != 3 || input->type.shape == sample)) return;
  const bool few_channels = input == nullptr || input->type.shape[0] <= kMostChannels;
  if (sample.size() == 2) {
    if (few_channels) shape.insert(shape.begin() + 1, 1);
    return;
  }
  if (input == nullptr) {
    tensor.channels_last =
        sample[0] > kMostChannels ? sample[2] <= kMostChannels : sample[2] == 3 && habits == ArrayHabits::numpy;
  } else {
    const Shape& wanted = input->type.shape;
    // The model's height and width may be open, and bytes are resized and converted between grey and colour.
    const bool looks_so = sample[0] == wanted[0]
                              ? sample[2] == 3 && habits == ArrayHabits::numpy
                              : sample[2] == 3 || (sample[2] <= kMostChannels && sample[0] > kMostChannels);
    tensor.channels_last = wanted == Shape{sample[2], sample[0], sample[1]} || (few_channels && looks_so);
  }
  if (tensor.channels_last) shape = {shape[0], shape[3], shape[1], shape[2]};
}

/// Integers become int64, and a column of them a list.
StoredTensor plain_targets(const StoredArray& array) {
  const DType type = type_for(array, nullptr, /*integers=*/true);
  StoredTensor tensor{{type, array.shape()}, array.as(type)};
  Shape& shape = tensor.type.shape;
  if (type == DType::int64 && shape.size() == 2 && shape[1] == 1) shape.pop_back();
  return tensor;
}

StoredTensor tensor_of(const std::string& name, const StoredArray& array, const DataRequest& request,
                       ArrayHabits habits) {
  const Field* input = input_for(name, request);
  if (input == nullptr && name.ends_with("targets")) {
    if (habits == ArrayHabits::numpy) return plain_targets(array);
    return {{array.dtype(), array.shape()}, array.as(array.dtype())};
  }
  const DType type = type_for(array, input, request.wants_tokens);
  StoredTensor tensor{{type, array.shape()}, array.as(type)};
  if (is_differentiable(type) || type == DType::uint8) arrange_as_images(tensor, input, habits);
  return tensor;
}

bool are_labelled_images(const Arrays& arrays, const StoredTensors& all, const DataRequest& request) {
  if (!arrays.contains("inputs") || !arrays.contains("targets") || request.inputs.size() > 1) return false;
  const TensorType &inputs = all.tensors.at("inputs").type, targets = plain_targets(arrays.at("targets")).type;
  const auto is_bytes = [](const auto& it) {
    return !it.first.ends_with("inputs") || it.second.dtype() == DType::uint8;
  };
  return std::ranges::all_of(arrays, is_bytes) && is_differentiable(inputs.dtype) && inputs.shape.size() == 4 &&
         is_image_shape({inputs.shape.begin() + 1, inputs.shape.end()}) && targets.dtype == DType::int64 &&
         targets.shape.size() == 1;
}

/// For each name that is read, the array that has it: Keras's x_train is `inputs`, MedMNIST's train_labels `targets`.
std::map<std::string, std::string> roles_of(const std::vector<std::string>& names, const DataRequest& request) {
  using Roles = std::map<std::string, std::string>;
  const std::array<std::string, 4> test_splits{"test", "val", "valid", "validation"};
  Roles roles;
  std::array<Roles, 4> tests;
  const auto assign = [&](Roles& to, const std::string& role, const std::vector<std::string>& nouns,
                          const std::string& split) {
    for (const std::string& noun : nouns) {
      for (const std::string& name : names) {
        const std::string plain = lower_case(name), wanted = lower_case(noun);
        if (split.empty()
                ? plain == wanted
                : plain == fmt::format("{}_{}", split, wanted) || plain == fmt::format("{}_{}", wanted, split)) {
          to.emplace(role, name);
        }
      }
    }
  };
  const auto assign_both = [&](const std::string& role, const std::vector<std::string>& nouns) {
    for (const char* split : {"train", ""}) assign(roles, role, nouns, split);
    for (std::size_t i = 0; i < tests.size(); ++i) assign(tests[i], "test_" + role, nouns, test_splits[i]);
  };
  const bool one_batched = std::ranges::count(request.inputs, false, &Field::shared) <= 1;
  std::vector<std::string> inputs{"inputs", "x", "images", "data", "features", "arr_0"};
  for (const Field& input : request.inputs) {
    if (one_batched && !input.shared) {
      inputs.insert(inputs.begin(), input.name);
    } else {
      if (contains(names, input.name) && !contains(names, "train_" + input.name)) roles.emplace(input.name, input.name);
      assign_both(input.name, {input.name});
    }
  }
  if (one_batched) assign_both("inputs", inputs);
  assign_both("targets", {"targets", "y", "labels", "target", "arr_1"});
  // All from one split, or inputs would be scored against other samples' targets.
  roles.merge(*std::ranges::max_element(tests, {}, [](const Roles& it) { return it.size(); }));
  return roles;
}

/// Zeros for the targets of images, and for a model's input that takes labels.
void add_missing_labels(Arrays& arrays, const DataRequest& request) {
  if (arrays.empty() || arrays.begin()->second.shape().empty()) return;
  const auto add = [&, samples = arrays.begin()->second.shape().front()](const std::string& name, TensorType type) {
    type.shape.insert(type.shape.begin(), samples);
    const auto zeros = [](std::int64_t, std::span<std::byte> out) { std::ranges::fill(out, std::byte()); };
    arrays.emplace(name, StoredArray({name, type.bytes(), zeros}, type));
  };
  std::erase_if(arrays, [](const auto& it) { return it.first.starts_with("test_") || it.first == "targets"; });
  if (request.images) add("targets", {DType::int64});
  for (const Field& input : request.inputs) {
    if (role_of_input(input.name) == InputRole::labels) add(input.name, input.type);
  }
}

/// `read` gives the array of one of the names in `all`.
template <typename Read>
std::shared_ptr<const Dataset> open_by_roles(StoredTensors all, const DataRequest& request, ArrayHabits habits,
                                             const Read& read) {
  Arrays arrays;
  for (const auto& [role, name] : roles_of(all.names, request)) {
    arrays.emplace(role, read(name));
    if (role == "targets" && name != role) all.targets_name = name;
  }
  if (request.unlabelled) add_missing_labels(arrays, request);
  return open_arrays(std::move(all), arrays, {.flips = request.as_version_2}, request, habits);
}

}  // namespace

std::shared_ptr<const Dataset> open_arrays(StoredTensors all, const Arrays& arrays, const ImageFacts& facts,
                                           const DataRequest& request, ArrayHabits habits) {
  for (const auto& [name, array] : arrays) all.tensors.emplace(name, tensor_of(name, array, request, habits));
  if (!are_labelled_images(arrays, all, request)) return open_tensors(std::move(all), request);
  for (auto& [name, tensor] : all.tensors) {
    if (name.ends_with("targets")) tensor = plain_targets(arrays.at(name));
    if (!name.ends_with("inputs")) continue;
    tensor.type.dtype = DType::uint8;
    tensor.bytes = arrays.at(name).as(DType::uint8);
  }
  return open_image_tensors(std::move(all), facts, request);
}

std::shared_ptr<const Dataset> open_tensor_file(const fs::path& path, const DataRequest& request) {
  const SafetensorsFile file(path);
  StoredTensors all{path.string()};
  for (const NamedType& tensor : file.tensors()) all.names.push_back(tensor.name);
  return open_by_roles(std::move(all), request, ArrayHabits::pytorch, [&](const std::string& name) {
    const auto read = [file, name](std::int64_t at, std::span<std::byte> out) { file.read(name, at, out); };
    const TensorType& type = *file.find(name);
    return StoredArray({path.string(), type.bytes(), read}, type);
  });
}

std::shared_ptr<const Dataset> open_numpy(const fs::path& path, const DataRequest& request) {
  std::optional<ZipArchive> zip;
  if (!fs::is_directory(path)) zip.emplace(path);
  const fs::path folder = zip && zip->compressed() ? unpacked(path) : path;
  const bool in_place = zip && !zip->compressed();

  StoredTensors all{path.string()};
  for (const std::string& file : zip ? zip->entries() : contents_of(folder).others) {
    if (file.ends_with(".npy")) all.names.push_back(file.substr(0, file.size() - 4));
  }
  return open_by_roles(std::move(all), request, ArrayHabits::numpy, [&](const std::string& name) {
    const fs::path file = in_place ? path : folder / fs::path(name + ".npy").filename();
    const StoredArray array = parse_npy(in_place ? zip->in_place(name + ".npy") : ByteSource::of_file(file));
    return in_row_major(array, zip ? path : file);
  });
}

}  // namespace stagecraft
