#pragma once

#include <optional>

namespace stagecraft {

/// Tells once whether a run is held up by its data. The loader works several batches ahead, so a trainer that keeps
/// waiting for it is faster than it.
class DataWait {
 public:
  /// The share of the time that was spent waiting, the first time that it is too large over a stretch of steps.
  std::optional<double> add(double waited_seconds, double step_seconds) {
    constexpr int kSteps = 10;
    constexpr double kSeconds = 2, kTooLarge = 0.1;
    waited_ += waited_seconds;
    seconds_ += step_seconds;
    if (told_ || ++steps_ < kSteps || seconds_ < kSeconds) return std::nullopt;
    const double share = waited_ / seconds_;
    waited_ = seconds_ = steps_ = 0;
    told_ = share > kTooLarge;
    return told_ ? std::optional(share) : std::nullopt;
  }

 private:
  double waited_ = 0, seconds_ = 0;
  int steps_ = 0;
  bool told_ = false;
};

}  // namespace stagecraft
