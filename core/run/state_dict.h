#pragma once

#include <filesystem>
#include <utility>

#include "core/io/saved_tensor.h"

namespace stagecraft {

/// A model's tensors by name. Safe to share between threads.
class StateDict {
 public:
  explicit StateDict(SavedTensors tensors) : tensors_(std::move(tensors)) {}

  const SavedTensors& tensors() const { return tensors_; }
  /// The first of a tensor's names that is here wins. Null if none is.
  const SavedTensor* find(const std::vector<std::string>& names) const;

 private:
  SavedTensors tensors_;
};

/// The file in a folder that holds its weights or lists their shards. Any other path stays as it is. Throws InputError
/// if the folder has no such file, or several.
std::filesystem::path weights_file_in(const std::filesystem::path& path);

/// Weights as users have saved them: with safetensors or `torch.save`, whole or in shards, or as a run's checkpoint,
/// whose checksum is checked. Shards are found by their folder, their index, or any one of them. Throws InputError.
SavedTensors read_weights(const std::filesystem::path& path);

bool have_same_values(const SavedTensor& a, const SavedTensor& b);

}  // namespace stagecraft
