#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>

#include "core/io/tensor_type.h"

namespace stagecraft {

/// A tensor that stays in its file until it is wanted.
struct SavedTensor {
  TensorType type;
  /// Fills `type.bytes()` bytes in row-major order, from any thread. Throws InputError if the file is damaged.
  std::function<void(std::span<std::byte>)> read;
};

using SavedTensors = std::map<std::string, SavedTensor>;

}  // namespace stagecraft
