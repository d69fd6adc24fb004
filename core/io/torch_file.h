#pragma once

#include <filesystem>

#include "core/io/saved_tensor.h"

namespace stagecraft {

/// Whether the file begins as those of `torch.save` do, in its zip format or the one before PyTorch 1.6.
bool is_torch_file(const std::filesystem::path& path);

/// The state_dict in such a file: all of it, or the part of a training script's checkpoint that holds the model. No
/// code is run. Throws InputError if there is none, or if it holds an object that is no plain tensor.
SavedTensors read_torch_file(const std::filesystem::path& path);

}  // namespace stagecraft
