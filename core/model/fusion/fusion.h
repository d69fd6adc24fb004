#pragma once

#include <limits>
#include <span>
#include <variant>

#include <algorithm>
#include "core/model/operators.h"

namespace stagecraft {

/// A BatchNorm in training, with the residual add and the activation that follow it, as far as they do.
struct BatchNormFusion {
  const Operation* norm = nullptr;
  ValueId residual = kNoValue;
  /// The bounds of a ReLU, ReLU6 or hardtanh; NaN where there is none.
  float low = std::numeric_limits<float>::quiet_NaN();
  float high = std::numeric_limits<float>::quiet_NaN();
  bool silu = false;
};

/// An activation, as one operator or written out, and the product that makes a gate of it.
struct ActivationFusion {
  enum class Kind { gelu, tanh_gelu, silu };
  Kind kind = Kind::gelu;
  ValueId input = kNoValue;
  ValueId factor = kNoValue;
};

/// A LayerNorm or RMSNorm over the last axis, with the residual add before it.
struct RowNormFusion {
  ValueId input = kNoValue, weight = kNoValue, bias = kNoValue;
  double epsilon = 0;
  bool centres = true;
  bool written_out = false;
  ValueId residual = kNoValue;
  std::vector<ValueId> sums;  ///< the values that are input + residual, which others may read too
};

struct RotationFusion {
  ValueId input = kNoValue, cosines = kNoValue, sines = kNoValue;
  bool negates = true;  ///< the second half, unless the sines carry that sign
};

/// Images times a number for each sample and channel.
struct ScalingFusion {
  ValueId input = kNoValue, scale = kNoValue;
};

/// A head over many classes, with its cross-entropy.
struct HeadFusion {
  Layer layer;
  const Operation* loss = nullptr;  ///< null if it is the recipe's, after the model's output
};

/// Operations that one of the project's kernels does at once.
struct Fusion {
  std::variant<BatchNormFusion, ActivationFusion, RowNormFusion, RotationFusion, ScalingFusion, HeadFusion> form;
  std::vector<int> operations;  ///< ascending; the last one gives the result
};

/// The logits of so many rows and classes that a head makes at a time. On a GPU, fewer would not fill it.
constexpr std::int64_t rows_at_a_time(std::int64_t classes, bool on_gpu) {
  return std::max<std::int64_t>(128, (std::int64_t{1} << (on_gpu ? 28 : 25)) / classes);
}

/// Those among some ascending operations. `outputs` are needed afterwards, and `logits` by the recipe's loss alone.
std::vector<Fusion> find_fusions(const Graph& graph, std::span<const int> operations, std::span<const ValueId> outputs,
                                 ValueId logits = kNoValue);

/// The operations in an order that has each fusion's together, in the place of its last.
std::vector<int> fused_order(std::span<const int> operations, const std::vector<Fusion>& fusions);

}  // namespace stagecraft
