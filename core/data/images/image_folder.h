#pragma once

#include <filesystem>

#include "core/data/dataset.h"

namespace stagecraft {

/// Keeps only the list of files: images are decoded when a batch needs them.
std::shared_ptr<const Dataset> open_image_folder(const std::filesystem::path& root, const DataRequest& request);
/// One image, or all in and below a folder, sorted by path and all of class 0. Null if there are none.
std::shared_ptr<const Dataset> open_loose_images(const std::filesystem::path& path, const DataRequest& request);

}  // namespace stagecraft
