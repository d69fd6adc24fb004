#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/data/dataset.h"

namespace stagecraft {

/// The files of training images among these, one for each MNIST-style data set.
std::vector<std::filesystem::path> find_idx_sets(const std::filesystem::path& folder,
                                                 const std::vector<std::string>& files);
/// Whether it is named as one of the four files of such a set.
bool is_idx_file(const std::filesystem::path& file);
/// The set that this file belongs to.
std::shared_ptr<const Dataset> open_idx(const std::filesystem::path& file, const DataRequest& request);

}  // namespace stagecraft
