#pragma once

#include <filesystem>

#include "core/data/dataset.h"

namespace stagecraft {

/// 10 or 100 if the folder itself holds the files of that CIFAR, binary or pickled; else 0.
int cifar_classes_in(const std::filesystem::path& folder);
/// Whether it is one of those files.
bool is_cifar_file(const std::filesystem::path& file);

/// CIFAR-100 has its fine labels. Only the labels are kept in memory.
std::shared_ptr<const Dataset> open_cifar(const std::filesystem::path& folder, const DataRequest& request);

}  // namespace stagecraft
