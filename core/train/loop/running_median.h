#pragma once

#include <cstdint>
#include <vector>

#include "core/base/indices.h"

namespace stagecraft {

/// The median of a series after its warm-up, in bounded memory: a long series is thinned out evenly.
class RunningMedian {
 public:
  void add(double value) {
    last_ = value;
    ++seen_;
    if (seen_ <= kWarmUpSteps || seen_ % stride_ != 0) return;
    kept_.push_back(value);
    if (kept_.size() < kMost) return;
    for (std::size_t i = 0; i < kMost / 2; ++i) kept_[i] = kept_[2 * i];
    kept_.resize(kMost / 2);
    stride_ *= 2;
  }

  double value() const { return kept_.empty() ? last_ : median(kept_); }

 private:
  // The first steps build kernels and touch new memory.
  static constexpr std::int64_t kWarmUpSteps = 2;
  static constexpr std::size_t kMost = 2048;
  std::vector<double> kept_;
  std::int64_t seen_ = 0, stride_ = 1;
  double last_ = 0;
};

}  // namespace stagecraft
