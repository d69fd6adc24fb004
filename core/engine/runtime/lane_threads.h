#pragma once

#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "core/device/stream.h"

namespace stagecraft {

/// A thread for each stream, which all take up one job at a time.
class LaneThreads {
 public:
  using Job = std::function<void(int lane)>;

  explicit LaneThreads(std::vector<std::unique_ptr<Stream>> streams);
  /// Waits briefly for the threads. One that is stuck keeps its job, and so must its job keep what it uses.
  ~LaneThreads();

  /// Returns when all lanes have done the job. Rethrows at once what the first to fail threw, while others may still
  /// run. `tick` is called every `kTickSeconds` meanwhile, and may throw too.
  void run(Job job, const std::function<void()>& tick = {});

  static constexpr double kTickSeconds = 0.1;

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  std::vector<std::thread> threads_;
};

}  // namespace stagecraft
