#pragma once

#include <vector>

#include "core/device/backend.h"

namespace stagecraft {

struct LinkSpeed {
  enum class Kind {
    upload,     ///< from the host to a GPU, pinning included
    copy,       ///< between two GPUs of a process
    message,    ///< between processes
    reduction,  ///< a sum over all devices
  };

  Kind kind = Kind::copy;
  int from = -1;  ///< a device, or -1 where the kind says it; the next likewise
  int to = -1;
  double bytes_per_second = 0;
};

// All processes call these together, and all get the answer. They move tensors as training does, and throw if one
// arrives changed, or not within a minute.

/// Messages go between the root and each other process. CPU devices of one process have no links: they share memory.
std::vector<LinkSpeed> measure_links(const Backend& backend, double bytes);
/// For each size: how long a message takes between the first and the last process.
std::vector<double> message_seconds(const Backend& backend, const std::vector<double>& bytes);

}  // namespace stagecraft
