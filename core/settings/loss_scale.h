#pragma once

#include <cstdint>

namespace stagecraft {

/// Dynamic loss scaling for fp16, with the defaults of PyTorch's GradScaler.
struct LossScale {
  static constexpr int kGrowthInterval = 2000;

  double scale = 65'536;
  int good_steps = 0;  ///< since the scale last changed
  std::int64_t skipped_steps = 0;

  void after_step(bool overflowed) {
    skipped_steps += overflowed ? 1 : 0;
    good_steps = overflowed ? 0 : (good_steps + 1) % kGrowthInterval;
    if (good_steps == 0) scale *= overflowed ? 0.5 : 2;
  }

  bool operator==(const LossScale&) const = default;
};

}  // namespace stagecraft
