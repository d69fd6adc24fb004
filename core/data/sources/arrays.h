#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "core/data/images/image_tensors.h"
#include "core/io/stored_array.h"

namespace stagecraft {

/// Row-major, and named as the tensors of `open_tensors` are.
using Arrays = std::map<std::string, StoredArray>;

/// Whose conventions settle what the shapes and types leave open.
enum class ArrayHabits {
  numpy,    ///< channels last, and targets of any type, often as a column
  pytorch,  ///< channels first, and targets as the loss takes them
};

/// Converts the inputs to what the model takes, and prepares uint8 images with classes as a folder's are.
/// `all` has no tensors yet.
std::shared_ptr<const Dataset> open_arrays(StoredTensors all, const Arrays& arrays, const ImageFacts& facts,
                                           const DataRequest& request, ArrayHabits habits = ArrayHabits::numpy);

/// A .safetensors file, with the same names as the next.
std::shared_ptr<const Dataset> open_tensor_file(const std::filesystem::path& path, const DataRequest& request);

/// A .npz file, or a folder of .npy files, under any of their usual names.
std::shared_ptr<const Dataset> open_numpy(const std::filesystem::path& path, const DataRequest& request);

}  // namespace stagecraft
