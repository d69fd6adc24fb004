#pragma once

#include <filesystem>

#include "core/data/dataset.h"

namespace stagecraft {

/// Tells from a file's or folder's name and content what kind of data it is, and opens it. Throws InputError.
std::shared_ptr<const Dataset> open_path(const std::filesystem::path& path, const DataRequest& request);

}  // namespace stagecraft
