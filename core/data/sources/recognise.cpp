#include "core/data/sources/recognise.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/base/run_layout.h"
#include "core/base/text.h"
#include "core/data/fingerprint.h"
#include "core/data/images/image_folder.h"
#include "core/data/images/split_folders.h"
#include "core/data/respecified.h"
#include "core/data/sources/arrays.h"
#include "core/data/sources/cifar.h"
#include "core/data/sources/folder_contents.h"
#include "core/data/sources/idx_files.h"
#include "core/data/sources/sequences.h"
#include "core/data/sources/token_arrays.h"
#include "core/data/store/unpack.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxNestedArchives = 2;  // Caltech-101 comes as a tar file in a zip file
constexpr std::int64_t kSniffedBytes = 4096;

struct KnownPlace {
  std::string_view set;
  std::string_view path;
};

/// Where downloads and torchvision leave these within a folder. What is unpacked comes first.
constexpr std::array<KnownPlace, 11> kKnownPlaces{{
    {"Caltech-101", "101_ObjectCategories"},
    {"Caltech-101", "caltech101/101_ObjectCategories"},
    {"Caltech-101", "caltech-101/101_ObjectCategories"},
    {"Caltech-101", "101_ObjectCategories.tar.gz"},
    {"Caltech-101", "caltech101/101_ObjectCategories.tar.gz"},
    {"Caltech-101", "caltech-101/101_ObjectCategories.tar.gz"},
    {"Caltech-101", "caltech-101.zip"},
    {"CIFAR-10", "cifar-10-binary.tar.gz"},
    {"CIFAR-10", "cifar-10-python.tar.gz"},
    {"CIFAR-100", "cifar-100-binary.tar.gz"},
    {"CIFAR-100", "cifar-100-python.tar.gz"},
}};

/// The published data sets in and below a folder, by name, each in one of its forms. Of the subfolders only a few are
/// listed, since they may be classes of many thousand images.
std::map<std::string, fs::path> find_published(const fs::path& folder, const FolderContents& contents) {
  std::map<std::string, fs::path> found;
  std::error_code error;
  const auto add_idx = [&](const fs::path& place, const std::vector<std::string>& files) {
    for (const fs::path& file : find_idx_sets(place, files)) found.emplace(file.string(), file);
  };
  add_idx(folder, contents.others);
  for (const std::string& name : contents.folders) {
    const fs::path below = folder / name;
    if (const int classes = cifar_classes_in(below)) found.emplace(fmt::format("CIFAR-{}", classes), below);
    if (name != "raw" && lower_case(name).find("mnist") == std::string::npos) continue;
    add_idx(below, contents_of(below).others);
    if (fs::is_directory(below / "raw", error)) add_idx(below / "raw", contents_of(below / "raw").others);
  }
  for (const auto& [set, path] : kKnownPlaces) {
    if (fs::exists(folder / path, error)) found.emplace(set, folder / path);
  }
  return found;
}

/// Archives wrap their content in a folder or two. A lone folder of images is no wrapper, but a class.
std::optional<fs::path> wrapped_folder(const fs::path& folder, const FolderContents& contents) {
  if (contents.folders.size() != 1 || is_training_folder(contents.folders[0])) return std::nullopt;
  const FolderContents inner = contents_of(folder / contents.folders[0]);
  if (inner.folders.empty() && !inner.images.empty()) return std::nullopt;
  return folder / contents.folders[0];
}

class Opener {
 public:
  explicit Opener(const DataRequest& request) : request_(request) {}

  std::shared_ptr<const Dataset> open(const fs::path& path) {
    return fs::is_directory(path) ? open_folder(path) : open_file(path);
  }

 private:
  std::shared_ptr<const Dataset> open_folder(const fs::path& folder) {
    if (cifar_classes_in(folder) > 0) return open_cifar(folder, request_);
    if (has_entry(folder, kTokensFile) && has_entry(folder, "train.input_ids"))
      return open_token_arrays(folder, request_);
    const FolderContents contents = contents_of(folder);
    // Images that were made from a published set often lie beside it.
    if (std::ranges::any_of(contents.folders, is_training_folder)) return open_image_folder(folder, request_);

    const auto found = find_published(folder, contents);
    if (found.size() == 1) return open(found.begin()->second);
    if (found.size() > 1) {
      std::vector<std::string> paths;
      for (const auto& [name, path] : found) paths.push_back(path.string());
      refuse("several-data-sets", "{}: holds {} data sets. Give one of: {}.", folder.string(), found.size(),
             fmt::join(paths, ", "));
    }
    const auto is_array = [](const std::string& name) { return name.ends_with(".npy"); };
    if (contents.folders.empty() && std::ranges::any_of(contents.others, is_array)) return open_numpy(folder, request_);
    if (const auto inner = wrapped_folder(folder, contents)) {
      return respecified(open_folder(*inner), [&](DataSpec& spec) {
        if (contents.images.empty()) return;
        spec.notes.push_back(diagnose("outside-classes", "Left out: {} image(s) outside the class folders, such as {}.",
                                      contents.images.size(), (folder / contents.images[0]).string()));
      });
    }
    return open_image_folder(folder, request_);
  }

  std::shared_ptr<const Dataset> open_text_file(const fs::path& file) const {
    return respecified(open_text(file, request_), [&](DataSpec& spec) {
      spec.held_out = spec.test_samples > 0;
      spec.fingerprint = [text = ByteSource::of_file(file)] {
        return fingerprint_of({DType::uint8, {text.size()}}, text);
      };
    });
  }

  std::shared_ptr<const Dataset> open_file(const fs::path& file) {
    const std::string extension = lower_case(file.extension().string());
    if (extension == ".safetensors") return open_tensor_file(file, request_);
    if (extension == ".npz") return open_numpy(file, request_);
    if (is_idx_file(file)) return open_idx(file, request_);
    if (is_cifar_file(file)) return open_cifar(file.parent_path(), request_);

    const std::string head = ByteSource::of_file(file).head(kSniffedBytes);
    if (is_packed(head)) return open_archive(file);
    if (head.starts_with("\x93NUMPY")) {
      refuse("one-array", "{}: is one array, but data needs inputs and targets. Give a .npz file, or the folder.",
             file.string());
    }
    reject_if_utf16(head, file.string());
    if (head.find('\0') == std::string::npos) return open_text_file(file);
    if (head.size() > 8 && head[7] == 0 && head[8] == '{') return open_tensor_file(file, request_);
    refuse("unknown-data",
           "{}: is no kind of data that Stagecraft reads. Give a folder, an archive, or a .safetensors, .npz or text "
           "file.",
           file.string());
  }

  std::shared_ptr<const Dataset> open_archive(const fs::path& archive) {
    if (++archives_ > kMaxNestedArchives) {
      reject("{}: lies in archives nested over the limit of {}. Unpack it.", archive.string(), kMaxNestedArchives);
    }
    for (fs::path folder = unpacked(archive);;) {
      const FolderContents contents = contents_of(folder);
      if (contains(contents.others, "data.pkl")) {
        refuse("pickled-data",
               "{}: is from torch.save: a pickle, which Stagecraft never runs. Save the tensors as .safetensors.",
               archive.string());
      }
      if (contents.folders.empty() && contents.others.size() == 1) return open_file(folder / contents.others[0]);
      const auto inner = wrapped_folder(folder, contents);
      if (!inner || !contents.images.empty()) return open_folder(folder);
      folder = *inner;
    }
  }

  const DataRequest& request_;
  int archives_ = 0;
};

}  // namespace

std::shared_ptr<const Dataset> open_path(const fs::path& path, const DataRequest& request) {
  if (request.unlabelled && request.images &&
      (fs::is_directory(path) || image_extension_of(path) != ImageExtension::none)) {
    if (auto images = open_loose_images(path, request)) return images;
  }
  return Opener(request).open(path);
}

}  // namespace stagecraft
