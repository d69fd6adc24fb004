#pragma once

#include <filesystem>

#include "core/data/dataset.h"

namespace stagecraft {

/// Keeps only the list of files: images are decoded when a batch needs them.
std::shared_ptr<const Dataset> open_image_folder(const std::filesystem::path& root, const DataRequest& request);

}  // namespace stagecraft
