#pragma once

#include <set>

#include "core/device/backend.h"

namespace stagecraft::testing {

/// The waits and hand-overs that streams were asked for, by "file:line".
struct Sites {
  std::mutex mutex;
  std::set<std::string> seen;
  std::set<std::string> executor_waits;  ///< each single one between lanes, by its stream and its turn there
  std::string left_out;                  ///< one of either
  bool library_convolutions = false;     ///< the stand-in's own are the CPU's, which pack weights as CUDA's do not
};

/// Resets the stand-ins, and runs `process` on a thread for each of `processes`. Their back ends have the real
/// GpuStream and the real NCCL transport. Rethrows what the first process threw.
void on_fake_gpus(unsigned seed, int processes, int devices,
                  const std::function<void(const std::shared_ptr<Backend>&)>& process, Sites* sites = nullptr);

}  // namespace stagecraft::testing
