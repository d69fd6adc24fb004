#pragma once

#include <limits>
#include <optional>
#include <span>

#include "core/model/graph.h"

namespace stagecraft {

/// A BatchNorm in training, with the residual add and the ReLU that follow it, as far as they do.
struct Fusion {
  const Operation* norm = nullptr;
  std::vector<ValueId> results;  ///< of each of its operations
  ValueId residual = kNoValue;
  /// The bounds of a ReLU, ReLU6 or hardtanh; NaN where there is none.
  float low = std::numeric_limits<float>::quiet_NaN();
  float high = std::numeric_limits<float>::quiet_NaN();
};

/// The one that begins with the first of these operations, which run in this order. `has_one_reader` tells whether a
/// value is read just once, and not needed afterwards.
std::optional<Fusion> fusion_at(const Graph& graph, std::span<const int> operations,
                                const std::function<bool(ValueId)>& has_one_reader);

}  // namespace stagecraft
