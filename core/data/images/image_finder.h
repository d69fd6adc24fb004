#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "core/base/diagnostic.h"
#include "core/data/sources/folder_contents.h"

namespace stagecraft {

/// Finds the images of classes, and keeps count of all other images that it comes across.
class ImageFinder {
 public:
  explicit ImageFinder(bool as_version_2) : as_version_2_(as_version_2) {}

  /// Those in and below the folder, sorted.
  std::vector<std::string> images_of_class(const std::filesystem::path& folder);
  /// Notes the images in a folder that should hold only classes or splits, and the folders that are not `used`.
  void pass_over(const std::filesystem::path& folder, const std::vector<std::string>& used);

  /// What is left out. Throws InputError if more than a few of the classes' images are in formats that cannot be read.
  std::vector<Diagnostic> notes() const;

 private:
  struct Tally {
    std::int64_t count = 0;
    std::string first;

    void add(const std::string& path);
  };

  void add_images(const std::string& folder, const FolderContents& contents, std::vector<std::string>& paths);

  bool as_version_2_;
  std::int64_t found_ = 0;
  Tally foreign_;
  Tally misnamed_;
  Tally loose_;
  std::vector<std::string> unused_folders_;
};

}  // namespace stagecraft
