#pragma once

#include <deque>
#include <future>
#include <vector>

#include "core/device/cluster.h"
#include "core/simulate/trace.h"

namespace stagecraft {

class RunFolder;

/// Keeps a run's trace fresh and of one size: it holds the first steps, and the newest of those sampled since.
class TraceSampler {
 public:
  static constexpr std::size_t kFirstSteps = 3;

  /// The root gives the folder.
  TraceSampler(Cluster& cluster, const RunFolder* folder) : cluster_(cluster), folder_(folder) {}

  /// Whether the root wants the step that has just run.
  bool is_due() const;
  /// All processes call this together. The root writes the file in the background, with times counted from `origin`.
  void add(const Trace& step, double origin);
  /// Returns when the file has every sample.
  void finish();

 private:
  Trace whole() const;
  void write(const Trace& trace) const;

  Cluster& cluster_;
  const RunFolder* folder_;
  std::vector<LaneId> lanes_;
  std::deque<std::vector<Span>> samples_;
  double next_sample_ = 0;  ///< on the clock
  bool written_ = true;     ///< whether the file has, or is about to have, every sample
  std::future<void> writing_;
};

}  // namespace stagecraft
