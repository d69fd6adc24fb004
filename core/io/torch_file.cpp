#include "core/io/torch_file.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <memory>
#include <set>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/io/pickle_values.h"
#include "core/io/stored_array.h"
#include "core/io/zip_archive.h"

namespace stagecraft {
namespace {

using PickleKind = PickleValues::Kind;
using Pickled = PickleValues::Value;

/// The pickle of the number that the old format begins with, but for the protocol before it.
constexpr std::string_view kLegacyMark = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
constexpr const char* kSaveStateDict = "Save the weights with torch.save(model.state_dict(), FILE).";
/// What training scripts call the model's part of a checkpoint. The first of these wins.
constexpr std::array<std::string_view, 7> kModelKeys{"state_dict", "model_state_dict", "model_state", "model", "module",
                                                     "net",        "weights"};
/// In the order of DType.
constexpr std::array<std::string_view, 12> kStorageClasses{
    "torch.BoolStorage",  "torch.ByteStorage",   "torch.CharStorage",         "torch.ShortStorage",
    "torch.IntStorage",   "torch.LongStorage",   "torch.HalfStorage",         "torch.BFloat16Storage",
    "torch.FloatStorage", "torch.DoubleStorage", "torch.ComplexFloatStorage", "torch.ComplexDoubleStorage"};

/// A tensor as a view of a storage, which others may share. Offsets and strides count elements.
struct StorageView {
  TensorType type;
  std::string storage;
  std::int64_t offset = 0;
  Shape strides;
};

/// Finds the model's tensors in what `torch.save` has pickled.
class TorchPickle {
 public:
  explicit TorchPickle(const ByteSource& file) : pickle_(file) {}

  std::int64_t end() const { return pickle_.end(); }

  std::map<std::string, StorageView> views() const {
    std::map<std::string, StorageView> views;
    for (const auto& [name, value] : entries_of(state_dict())) {
      if (const Pickled* arguments = tensor_arguments(*value)) {
        views[name] = view_of(name, *arguments);
      } else if (value->kind == PickleKind::call && !is_dict(*value)) {
        reject("{}: its {:?} is no plain tensor but made by {:?}, and Stagecraft never runs code from a file. {}",
               path(), name, function_of(*value), kSaveStateDict);
      }
    }
    return views;
  }

  /// Of every storage that the file names, wherever.
  std::map<std::string, DType> storage_types() const {
    std::map<std::string, DType> types;
    for (const Pickled& value : pickle_.all()) {
      if (value.kind == PickleKind::outside) types[pickle_.name_in(pickle_.item(value, {0, 2}))] = dtype_of(value);
    }
    return types;
  }

 private:
  const std::string& path() const { return pickle_.file().name(); }

  /// Empty unless it is a call of a function or class by its name.
  std::string function_of(const Pickled& value) const {
    const bool named = value.kind == PickleKind::call && pickle_.item(value, {0}).kind == PickleKind::global;
    return named ? pickle_.name_in(pickle_.item(value, {0})) : "";
  }

  bool is_dict(const Pickled& value) const {
    return value.kind == PickleKind::dict || !value.entries.empty() || function_of(value) == "collections.OrderedDict";
  }

  /// Those with a name for a key.
  std::map<std::string, const Pickled*> entries_of(const Pickled& dict) const {
    std::map<std::string, const Pickled*> entries;
    const auto add = [&](const Pickled& key, const Pickled& value) {
      if (key.kind == PickleKind::text) entries[pickle_.name_in(key)] = &value;
    };
    for (std::size_t i = 0; i + 1 < dict.entries.size(); i += 2)
      add(pickle_[dict.entries[i]], pickle_[dict.entries[i + 1]]);
    // Python 2 gives an OrderedDict its pairs as an argument.
    if (function_of(dict) == "collections.OrderedDict" && !pickle_.item(dict, {1}).items.empty()) {
      for (const int pair : pickle_.item(dict, {1, 0}).items)
        add(pickle_.item(pickle_[pair], {0}), pickle_.item(pickle_[pair], {1}));
    }
    return entries;
  }

  /// (storage, offset, sizes, strides, requires_grad, hooks, metadata) of a tensor or parameter; else null.
  const Pickled* tensor_arguments(const Pickled& value) const {
    const bool parameter = function_of(value).starts_with("torch._utils._rebuild_parameter");
    const Pickled& tensor = parameter ? pickle_.item(value, {1, 0}) : value;
    const std::string function = function_of(tensor);
    const bool plain = function == "torch._utils._rebuild_tensor_v2" || function == "torch._utils._rebuild_tensor";
    return plain ? &pickle_.item(tensor, {1}) : nullptr;
  }

  const Pickled& state_dict() const {
    struct Candidate {
      std::string key;
      const Pickled* dict;
      int depth = 0;
      std::int64_t tensors = 0;
    };
    constexpr int kDeepest = 2;
    std::vector<Candidate> found;
    if (is_dict(pickle_.root())) found.push_back({"", &pickle_.root()});
    std::set<const Pickled*> seen;
    for (std::size_t i = 0; i < found.size(); ++i) {
      for (const auto& [key, value] : entries_of(*found[i].dict)) {
        found[i].tensors += tensor_arguments(*value) != nullptr ? 1 : 0;
        if (found[i].depth < kDeepest && is_dict(*value) && seen.insert(value).second)
          found.push_back({key, value, found[i].depth + 1});
      }
    }
    std::erase_if(found, [](const Candidate& it) { return it.tensors == 0; });
    if (found.empty()) {
      reject(
          "{}: holds no state_dict of plain tensors, but perhaps a whole model, and Stagecraft never runs code from a "
          "file. {}",
          path(), kSaveStateDict);
    }
    for (const std::string_view key : kModelKeys) {
      if (std::ranges::count(found, key, &Candidate::key) == 1)
        return *std::ranges::find(found, key, &Candidate::key)->dict;
    }
    // A checkpoint may have a tensor or two, such as its loss, beside the model's part.
    if (found.size() == 1 || (found.size() == 2 && found[0].depth == 0))
      return *std::ranges::max(found, {}, &Candidate::tensors).dict;
    reject("{}: has tensors under both {:?} and {:?}. Save the model's alone, or under \"state_dict\".", path(),
           found[found.size() - 2].key, found.back().key);
  }

  /// A storage's id is ("storage", class, key, device, elements).
  DType dtype_of(const Pickled& storage) const {
    const std::string name = pickle_.name_in(pickle_.item(storage, {0, 1}));
    const auto* known = std::ranges::find(kStorageClasses, name);
    if (known == kStorageClasses.end())
      reject("{}: has a tensor of the unsupported type {:?}. Convert it to float32.", path(), name);
    return static_cast<DType>(known - kStorageClasses.begin());
  }

  StorageView view_of(const std::string& name, const Pickled& arguments) const {
    const auto argument = [&](std::size_t position) -> const Pickled& { return pickle_.item(arguments, {position}); };
    const Pickled& storage = pickle_.as(PickleKind::outside, argument(0));
    StorageView view{{dtype_of(storage), pickle_.integers_in(argument(2))},
                     pickle_.name_in(pickle_.item(storage, {0, 2})),
                     pickle_.as(PickleKind::integer, argument(1)).number,
                     pickle_.integers_in(argument(3))};
    if (!is_possible_shape(view.type.shape, view.type.dtype) || view.strides.size() != view.type.shape.size())
      pickle_.reject_as_damaged(fmt::format("{:?} has an impossible shape", name));
    // A tensor may be marked as negated or conjugate, and before PyTorch 0.4 a storage could be a part of another.
    const bool marked = arguments.items.size() > 6 && !argument(6).entries.empty();
    const bool partial = pickle_.item(storage, {0}).items.size() > 5 && !pickle_.item(storage, {0, 5}).items.empty();
    if (marked || partial) reject("{}: its {:?} is a view of a rare kind. Clone it before saving.", path(), name);
    return view;
  }

  PickleValues pickle_;
};

/// The bytes of its storage from its first element to its last.
ByteSource extent_of(const StorageView& view, const ByteSource& storage) {
  if (view.type.elements() == 0) return storage.slice(0, 0);
  const std::int64_t width = size_of(view.type.dtype), elements = storage.size() / width;
  std::int64_t last = view.offset;
  bool inside = last >= 0 && last < elements;
  for (std::size_t axis = 0; axis < view.strides.size() && inside; ++axis) {
    const std::int64_t steps = view.type.shape[axis] - 1, stride = view.strides[axis];
    inside = steps == 0 || (stride >= 0 && stride <= (elements - 1 - last) / steps);
    if (inside) last += steps * stride;
  }
  if (!inside) reject("{}: is damaged: a tensor lies outside its storage. Copy or save it again.", storage.name());
  return storage.slice(view.offset * width, (last + 1 - view.offset) * width);
}

bool is_row_major(const StorageView& view) {
  std::int64_t stride = 1;
  for (int axis = count_of(view.strides) - 1; axis >= 0; stride *= view.type.shape[axis--]) {
    if (view.type.shape[axis] > 1 && view.strides[axis] != stride) return false;
  }
  return true;
}

SavedTensor saved_tensor(const StorageView& view, const ByteSource& storage) {
  return {view.type, [view, extent = extent_of(view, storage)](std::span<std::byte> out) {
            if (out.empty() || is_row_major(view)) return extent.read(0, out);
            std::vector<std::byte> stored(extent.size());
            extent.read(0, stored);
            const std::int64_t width = size_of(view.type.dtype);
            Shape index(view.strides.size());
            for (std::int64_t to = 0, from = 0; to < std::ssize(out); to += width) {
              std::copy_n(stored.begin() + from * width, width, out.begin() + to);
              for (int axis = count_of(index) - 1; axis >= 0; --axis) {
                if (++index[axis] < view.type.shape[axis]) {
                  from += view.strides[axis];
                  break;
                }
                from -= (std::exchange(index[axis], 0) - 1) * view.strides[axis];
              }
            }
          }};
}

/// Reading from the start of an entry checks it against its checksum, if that is all of it.
ByteSource storage_in(const std::shared_ptr<const ZipArchive>& zip, const std::string& entry, const std::string& path) {
  const auto size = zip->size_of(entry);
  if (!size) reject("{}: is damaged: it lacks {:?}. Copy or save it again.", path, entry);
  const auto part = zip->compressed() ? std::nullopt : std::optional(zip->in_place(entry));
  return {path, *size, [zip, entry, part](std::int64_t offset, std::span<std::byte> out) {
            if (offset == 0) return zip->read(entry, out);
            if (part) return part->read(offset, out);
            std::vector<std::byte> start(offset + out.size());
            zip->read(entry, start);
            std::copy(start.begin() + offset, start.end(), out.begin());
          }};
}

// NAME/data.pkl, and NAME/data/KEY for each storage.
SavedTensors read_zipped_tensors(const std::string& path) {
  const auto zip = std::make_shared<const ZipArchive>(path);
  const std::vector<std::string> entries = zip->entries();
  const std::string root = entries.empty() ? "" : entries.front().substr(0, entries.front().find('/') + 1);
  if (!zip->size_of(root + "data.pkl"))
    reject("{}: is an archive, but not one of torch.save. {}", path, kSaveStateDict);
  if (zip->size_of(root + "byteorder") && zip->text_of(root + "byteorder") != "little")
    reject("{}: is big-endian. Load and save it with PyTorch on this machine.", path);
  SavedTensors tensors;
  for (const auto& [name, view] : TorchPickle(ByteSource::of_text(path, zip->text_of(root + "data.pkl"))).views())
    tensors[name] = saved_tensor(view, storage_in(zip, root + "data/" + view.storage, path));
  return tensors;
}

// Pickles of the mark, a version, facts of the machine, the content and the storages' keys. Then for each key, a count
// of elements and the elements.
SavedTensors read_legacy_tensors(ByteSource rest) {
  for (int skipped = 0; skipped < 3; ++skipped) rest = rest.from(PickleValues(rest).end());
  const TorchPickle content(rest);
  const auto views = content.views();
  const auto types = content.storage_types();
  const PickleValues keys(rest.from(content.end()));
  rest = keys.file().from(keys.end());
  std::map<std::string, ByteSource> storages;
  for (const int position : keys.root().items) {
    const auto type = types.find(keys.name_in(keys[position]));
    std::int64_t elements = 0;
    rest.read(0, std::as_writable_bytes(std::span(&elements, 1)));
    if (type == types.end()) keys.reject_as_damaged("it lists a storage that it does not use");
    rest.require(0, elements);
    const std::int64_t bytes = elements * size_of(type->second);
    storages.emplace(type->first, rest.slice(sizeof elements, bytes));
    rest = rest.from(std::int64_t{sizeof elements} + bytes);
  }
  SavedTensors tensors;
  for (const auto& [name, view] : views) {
    if (!storages.contains(view.storage)) keys.reject_as_damaged("it lacks a storage");
    tensors[name] = saved_tensor(view, storages.at(view.storage));
  }
  return tensors;
}

}  // namespace

bool is_torch_file(const std::filesystem::path& path) {
  const std::string head = ByteSource::of_file(path).head(32);
  return head.starts_with("PK\3\4") || (head.starts_with('\x80') && head.find(kLegacyMark) != std::string::npos);
}

SavedTensors read_torch_file(const std::filesystem::path& path) {
  const ByteSource file = ByteSource::of_file(path);
  return file.head(2) == "PK" ? read_zipped_tensors(path) : read_legacy_tensors(file);
}

}  // namespace stagecraft
