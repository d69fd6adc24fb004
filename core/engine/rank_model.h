#pragma once

#include "core/engine/model.h"
#include "core/plan/plan.h"

namespace stagecraft {

/// What one rank of a tensor-parallel group runs of a model, which must outlive it.
struct RankModel {
  Model model;
  Plan plan;                 ///< with the stages of its own nodes
  std::vector<int> node_of;  ///< per node: the whole model's
};

RankModel model_of_rank(const Model& whole, const Plan& plan, int rank);

}  // namespace stagecraft
