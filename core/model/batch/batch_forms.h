#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/model/graph.h"

namespace stagecraft {

/// Whether an operator draws random numbers in training. Only LibTorch knows, so the caller brings this.
using IsRandom = std::function<bool(const Operation&)>;

/// A number, or a few, that follows from a micro-batch's inputs alone, and so can be added up before a step.
struct BatchSum {
  enum class Kind {
    sum,      ///< `value` itself
    mean,     ///< `value`, weighted by the micro-batch's share of the samples
    mask,     ///< the true elements of `value`
    targets,  ///< the class indices in `value` other than `ignored`, each counted by its `weight` if there is one
  };
  Kind kind = Kind::sum;
  ValueId value = kNoValue;
  ValueId weight = kNoValue;
  std::int64_t ignored = 0;
};

/// What one operation must do otherwise on a micro-batch of m samples in a batch of n. Its result is multiplied by
/// (n / m) ^ `power`. If it has a `sum`, then either the whole batch's sum `replaces` the result, or the operation adds
/// where it averaged, and is divided by `divisor` times the whole batch's sum.
struct Correction {
  ValueId result = kNoValue;
  int power = 0;
  std::optional<BatchSum> sum;
  bool replaces = false;
  double divisor = 1;
};

struct BatchDependence {
  /// With these, the mean of the micro-batches' losses, weighted by their samples, is the whole batch's loss.
  std::vector<Correction> corrections;
  /// The first operation in which samples meet in a way that no correction undoes, other than a BatchNorm. Terms of the
  /// loss that do not depend on it are still corrected.
  std::string coupling;
};

/// Follows the samples through a normalised graph to `output`. Unless that `is_loss`, nothing is corrected.
BatchDependence find_batch_dependence(const Graph& graph, ValueId output, bool is_loss, const IsRandom& is_random);

}  // namespace stagecraft
