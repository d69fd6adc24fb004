#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace stagecraft {

enum class Loss {
  automatic,  ///< follows from the model and the targets
  cross_entropy,
  binary_cross_entropy,
  mse,
  model,
};

/// The target that PyTorch's losses skip by default.
inline constexpr std::int64_t kIgnoredTarget = -100;

/// Which settings a loss reads. core/engine/ops/loss.cpp has its arithmetic.
struct LossKind {
  std::string_view name;
  bool has_class_axis = false;  ///< and so label smoothing and top-5 accuracy
  bool skips_targets = false;   ///< those of the ignore index
};

/// In the enum's order.
inline constexpr auto kLosses = std::to_array<LossKind>({
    {"auto", true, true},
    {"cross-entropy", true, true},
    {"bce", false, true},
    {"mse"},
    {"model"},
});

constexpr const LossKind& kind_of(Loss loss) { return kLosses.at(static_cast<std::size_t>(loss)); }

}  // namespace stagecraft
