#pragma once

#include <filesystem>
#include <string>
#include <vector>
#include "core/base/diagnostic.h"

namespace stagecraft {

inline constexpr const char* kCaltechFolder = "101_ObjectCategories";

struct ImageFile {
  std::string path;  ///< not a filesystem::path, which also stores each of its components
  int target = 0;
};

struct ImageListing {
  std::vector<std::string> classes;  ///< sorted by name; a target is a position in this list
  std::vector<ImageFile> train;      ///< sorted by class, then path; never empty
  std::vector<ImageFile> test;
  bool caltech = false;           ///< Caltech-101 as published, with no split; its background folder is left out
  std::vector<Diagnostic> notes;  ///< on any other images that are
};

/// Finds the splits, classes and images of a folder by their names. Throws InputError for any other layout.
ImageListing list_images(const std::filesystem::path& root, bool as_version_2);

}  // namespace stagecraft
