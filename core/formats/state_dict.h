#pragma once

#include "core/formats/safetensors.h"

namespace stagecraft {

/// A model's tensors by name, as users have saved them.
class StateDict : public SafetensorsFile {
 public:
  using SafetensorsFile::SafetensorsFile;
};

}  // namespace stagecraft
