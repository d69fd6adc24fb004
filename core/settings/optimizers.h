#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace stagecraft {

struct Recipe;

enum class Optimizer { sgd, adamw, muon };

/// All that the planner, the trainer and checkpoints know of an optimizer. core/engine/state/optimizer.cpp has its
/// step.
struct OptimizerSpec {
  std::string_view name;
  double learning_rate;  ///< by default; the next likewise
  double weight_decay;
  /// The float32 tensors that it keeps for each parameter, by their keys in the state of PyTorch's optimizer.
  std::vector<std::string_view> (*slot_names)(const Recipe&);
};

/// In the enum's order.
std::span<const OptimizerSpec> optimizers();
const OptimizerSpec& spec_of(Optimizer optimizer);

std::vector<std::string_view> optimizer_slots(const Recipe& recipe);
/// How many of those, from the first, a parameter has. `matrix` is as in DagState.
int slot_count(const Recipe& recipe, bool matrix);
/// Whether Muon's step is for that parameter. The others take AdamW's.
bool is_orthogonalised(const Recipe& recipe, bool matrix);

}  // namespace stagecraft
