#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>
#include "core/base/diagnostic.h"
#include "core/base/resources.h"

namespace stagecraft {

/// Why a run ends early, and the exit status that says so.
struct Failure {
  int status = 1;
  std::string message;
  Diagnostic diagnostic;  ///< the same as data, if it arose in this process
};

/// Some of a run's processes, as a channel for sums. One thread at a time uses it.
class ProcessGroup {
 public:
  virtual ~ProcessGroup() = default;
  virtual void sum(std::span<float> values) = 0;
  // Its members count from 0.
  virtual void sum_in(int member, std::span<float> values) = 0;
  virtual void broadcast(int member, std::span<std::byte> bytes) = 0;
};

/// The processes of a run. Every wait sleeps rather than spins, so that it leaves the cores to the lanes.
class Cluster {
 public:
  virtual ~Cluster() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  bool is_root() const { return rank() == 0; }
  /// Add this to `clock_seconds` for the root's time.
  virtual double clock_offset() const = 0;

  // All processes call these together, in the same order, from one thread.
  /// What each process gave, by rank.
  virtual std::vector<std::string> gather(const std::string& mine) = 0;
  virtual void sum(std::span<double> values) = 0;
  /// Null for a process that is not among the ascending `ranks`.
  virtual std::unique_ptr<ProcessGroup> make_group(const std::vector<int>& ranks) = 0;

  // Between two processes, from any thread. Messages on one channel keep their order.
  virtual void send(std::span<const std::byte> bytes, int rank, int channel) = 0;
  virtual void receive(std::span<std::byte> bytes, int rank, int channel) = 0;

  /// Reports the failure once, on the root if it can be reached, and ends every process.
  [[noreturn]] virtual void fail(const Failure& failure) = 0;
  /// Adds to what is done to report a failure. It may be called from any thread.
  void on_failure(std::function<void(const Failure&)> report);

 protected:
  void report(const Failure& failure) const;

 private:
  std::vector<std::function<void(const Failure&)>> reports_;
  mutable std::mutex reports_mutex_;
};

/// The channel for what is no lane's traffic.
inline constexpr int kControlChannel = 0;

/// This process alone. It opens no port.
std::shared_ptr<Cluster> single_process();
/// The processes that `mpiexec`, `srun` or `torchrun` started, or else this one alone.
std::shared_ptr<Cluster> join_cluster();

/// Processes that see the same resources (cores or GPUs) on the same host must divide them.
struct ResourceShare {
  std::vector<int> ranks;  ///< those that see what this process sees
  int total = 0;           ///< of distinct resources, over all processes
};

/// All processes call this together. `seen` names the `count` resources that this one sees.
ResourceShare share_of(Cluster& cluster, const std::string& seen, int count);

}  // namespace stagecraft
