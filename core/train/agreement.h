#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/plan/plan.h"

namespace stagecraft {

/// How a stage's parameters and buffers differ between two runs.
struct StageDifference {
  double largest = 0;  ///< of any element
  std::string tensor;  ///< where that is
  /// The norm of the difference over the norm of what training changed, for the parameters, the buffers or AdamW's mean
  /// gradients, whichever is largest. A lost or doubled gradient gives 0.1 or more.
  double relative = 0;
};

/// One tensor after a run and after the run that it is held against.
struct TrainedTensor {
  std::vector<double> start, got, wanted;
  /// Under AdamW, of a trained parameter: the running means of its gradient, and of that one's square.
  std::vector<double> got_mean, wanted_mean, wanted_square;
};

/// Compares the tensors that training changes, stage by stage. `tensor_at` gives them by their index in the state.
///
/// A parameter whose true gradient is 0, such as a bias before BatchNorm, gets only rounding errors, and AdamW scales
/// those up to whole steps. So the step of an element counts only as far as its gradient stands out from rounding,
/// while the gradients themselves always count.
std::vector<StageDifference> compare_runs(const Dag& dag, const Plan& plan,
                                          const std::function<TrainedTensor(int)>& tensor_at);

}  // namespace stagecraft
