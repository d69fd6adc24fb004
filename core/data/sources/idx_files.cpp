#include "core/data/sources/idx_files.h"

#include <set>

#include "core/base/error.h"
#include "core/data/sources/arrays.h"
#include "core/data/sources/folder_contents.h"
#include "core/data/store/unpack.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

/// As in PREFIXtrain-images-idx3-ubyte.gz; some mirrors write a dot before idx.
struct IdxName {
  std::string prefix;
  std::string role;
};

std::optional<IdxName> parse_idx_name(std::string_view name) {
  if (name.ends_with(".gz")) name.remove_suffix(3);
  for (const std::string split : {"train", "t10k", "test"}) {
    for (const std::string content : {"images-idx3", "images.idx3", "labels-idx1", "labels.idx1"}) {
      const std::string ending = fmt::format("{}-{}-ubyte", split, content);
      if (!name.ends_with(ending)) continue;
      return IdxName{std::string(name.substr(0, name.size() - ending.size())),
                     fmt::format("{}{}", split == "train" ? "" : "test_", content[0] == 'i' ? "inputs" : "targets")};
    }
  }
  return std::nullopt;
}

}  // namespace

bool is_idx_file(const fs::path& file) { return parse_idx_name(file.filename().string()).has_value(); }

std::vector<fs::path> find_idx_sets(const fs::path& folder, const std::vector<std::string>& files) {
  std::set<std::string> prefixes;
  std::vector<fs::path> sets;
  for (const std::string& file : files) {
    const auto name = parse_idx_name(file);
    if (name && name->role == "inputs" && prefixes.insert(name->prefix).second) sets.push_back(folder / file);
  }
  return sets;
}

std::shared_ptr<const Dataset> open_idx(const fs::path& file, const DataRequest& request) {
  const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
  const std::string prefix = parse_idx_name(file.filename().string())->prefix;
  Arrays arrays;
  // In this order, an unpacked file comes before the one that it was unpacked from.
  for (const std::string& other : contents_of(folder).others) {
    const auto name = parse_idx_name(other);
    if (!name || name->prefix != prefix || arrays.contains(name->role)) continue;
    const fs::path path = folder / other;
    const ByteSource bytes = ByteSource::of_file(path);
    arrays.emplace(name->role,
                   parse_idx(is_packed(bytes.head(4)) ? ByteSource::of_file(unpacked(path) / path.stem()) : bytes));
  }
  const auto require = [&](const char* role, const char* usual) {
    if (arrays.contains(role)) return;
    reject("{}: lacks {}{}-ubyte, with or without .gz. Put it beside the others.", folder.string(), prefix, usual);
  };
  require("inputs", "train-images-idx3");
  require("targets", "train-labels-idx1");
  if (arrays.size() > 2) {
    require("test_inputs", "t10k-images-idx3");
    require("test_targets", "t10k-labels-idx1");
  }
  return open_arrays({file.string()}, arrays, {}, request);
}

}  // namespace stagecraft
