#include "core/data/sources/cifar.h"

#include <algorithm>
#include <array>
#include <sstream>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/data/images/image_tensors.h"
#include "core/data/store/unpack.h"
#include "core/io/pickle.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kSide = 32;
constexpr std::int64_t kImageBytes = 3 * kSide * kSide;  // a plane each of red, green and blue

struct Form {
  int classes;
  bool binary;
  std::vector<std::string> train;
  std::string test;
  std::string names;
};

const std::array<Form, 4>& forms() {
  static const std::array<Form, 4> kForms{{
      {10,
       true,
       {"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin", "data_batch_4.bin", "data_batch_5.bin"},
       "test_batch.bin",
       "batches.meta.txt"},
      {10,
       false,
       {"data_batch_1", "data_batch_2", "data_batch_3", "data_batch_4", "data_batch_5"},
       "test_batch",
       "batches.meta"},
      {100, true, {"train.bin"}, "test.bin", "fine_label_names.txt"},
      {100, false, {"train"}, "test", "meta"},
  }};
  return kForms;
}

const Form* form_in(const fs::path& folder) {
  for (const Form& form : forms()) {
    if (std::ranges::none_of(form.train, [&](const std::string& name) { return is_file(folder / name); })) continue;
    // Much else is called train or train.bin.
    if (form.classes == 10 || is_file(folder / form.names)) return &form;
    const ByteSource file = ByteSource::of_file(folder / form.train[0]);
    if (form.binary ? file.size() % (kImageBytes + 2) == 0 : file.head(1) == "\x80") return &form;
  }
  return nullptr;
}

/// The images of one file.
struct Part {
  ByteSource pixels;
  std::int64_t stride;  ///< bytes from one image to the next
  std::vector<std::int64_t> labels;
};

/// | label | pixels |, or in CIFAR-100 | coarse label | fine label | pixels |
Part read_binary(const ByteSource& file, int classes) {
  const std::int64_t label_bytes = classes == 10 ? 1 : 2, stride = label_bytes + kImageBytes;
  if (file.size() == 0 || file.size() % stride != 0) {
    reject("{}: is truncated, or not CIFAR-{}: its {} bytes are not records of {}. Download it again.", file.name(),
           classes, file.size(), stride);
  }
  Part part{file.from(label_bytes), stride};
  for (std::int64_t at = label_bytes - 1; at < file.size(); at += stride) {
    part.labels.push_back(static_cast<unsigned char>(file.text(at, 1)[0]));
  }
  return part;
}

Part read_pickled(const fs::path& path, int classes) {
  const Pickle pickle(ByteSource::of_file(path));
  const StoredArray data = pickle.array("data");
  std::vector<std::int64_t> labels = pickle.integers(classes == 10 ? "labels" : "fine_labels");
  if (data.dtype() != DType::uint8 || data.shape() != Shape{std::ssize(labels), kImageBytes}) {
    reject("{}: is not CIFAR: for {} labels it has {} {}, not {} bytes each. Download it again.", path.string(),
           labels.size(), name_of(data.dtype()), format_shape(data.shape()), kImageBytes);
  }
  return {in_row_major(data, path).as(DType::uint8), kImageBytes, std::move(labels)};
}

void add_split(StoredTensors& all, const std::string& prefix, const Form& form, const std::vector<std::string>& files) {
  std::vector<Part> parts;
  std::string targets;
  for (const std::string& name : files) {
    const fs::path path = fs::path(all.source) / name;
    parts.push_back(form.binary ? read_binary(ByteSource::of_file(path), form.classes)
                                : read_pickled(path, form.classes));
    for (const std::int64_t label : parts.back().labels) {
      if (label < 0 || label >= form.classes) {
        reject("{}: is damaged: it has the label {}, but {} classes. Download it again.", path.string(), label,
               form.classes);
      }
      targets.append(reinterpret_cast<const char*>(&label), sizeof label);
    }
  }
  const auto count = static_cast<std::int64_t>(targets.size() / sizeof(std::int64_t));
  const ByteSource images(all.source, count * kImageBytes, [parts](std::int64_t offset, std::span<std::byte> out) {
    for (std::int64_t done = 0; done < std::ssize(out); done += kImageBytes) {
      std::int64_t index = (offset + done) / kImageBytes;
      auto part = parts.begin();
      for (; index >= std::ssize(part->labels); ++part) index -= std::ssize(part->labels);
      part->pixels.read(index * part->stride, out.subspan(done, kImageBytes));
    }
  });
  all.tensors.emplace(prefix + "inputs", StoredTensor{{DType::uint8, {count, 3, kSide, kSide}}, images});
  all.tensors.emplace(prefix + "targets",
                      StoredTensor{{DType::int64, {count}}, ByteSource::of_text(all.source, targets)});
}

std::vector<std::string> class_names(const fs::path& path, const Form& form) {
  if (!is_file(path)) return {};
  if (!form.binary)
    return Pickle(ByteSource::of_file(path)).names(form.classes == 10 ? "label_names" : "fine_label_names");
  std::istringstream text{std::string(without_byte_order_mark(read_file(path)))};
  std::vector<std::string> names;
  for (std::string name; count_of(names) <= form.classes && text >> name;) names.push_back(name);
  return names;
}

}  // namespace

int cifar_classes_in(const fs::path& folder) {
  const Form* form = form_in(folder);
  return form != nullptr ? form->classes : 0;
}

bool is_cifar_file(const fs::path& file) {
  const std::string name = file.filename().string();
  const auto has_it = [&](const Form& form) { return contains(form.train, name) || form.test == name; };
  return std::ranges::any_of(forms(), has_it) && form_in(file.parent_path()) != nullptr;
}

std::shared_ptr<const Dataset> open_cifar(const fs::path& folder, const DataRequest& request) {
  const Form& form = *form_in(folder);
  StoredTensors all{folder.string()};
  add_split(all, "", form, form.train);
  if (is_file(folder / form.test)) add_split(all, "test_", form, {form.test});
  return open_image_tensors(std::move(all), {form.classes, class_names(folder / form.names, form), /*flips=*/true},
                            request);
}

}  // namespace stagecraft
