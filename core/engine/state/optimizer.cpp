#include "core/engine/state/optimizer.h"

#include <cmath>

namespace stagecraft {

kernels::Update update_for(const Recipe& recipe, std::int64_t step, double learning_rate) {
  kernels::Update update{.clip_norm = static_cast<float>(recipe.clip_norm.value_or(0)),
                         .rate = static_cast<float>(learning_rate),
                         .decay = static_cast<float>(recipe.decay())};
  const auto correction = [&](double beta) {
    return static_cast<float>(1 - std::pow(beta, static_cast<double>(step + 1)));
  };
  switch (recipe.optimizer) {
    case Optimizer::sgd:
      update.rule = recipe.momentum > 0 ? kernels::Rule::sgd_with_momentum : kernels::Rule::sgd;
      update.momentum = static_cast<float>(recipe.momentum);
      update.nesterov = recipe.nesterov;
      break;
    case Optimizer::adamw:
    case Optimizer::muon:
      update.rule = kernels::Rule::adamw;
      update.first_correction = correction(recipe.beta(0));
      update.second_correction = correction(recipe.beta(1));
      update.first_share = static_cast<float>(1 - recipe.beta(0));
      update.second_share = static_cast<float>(1 - recipe.beta(1));
      update.epsilon = static_cast<float>(recipe.eps);
      update.momentum = static_cast<float>(recipe.muon_momentum);
      break;
  }
  return update;
}

}  // namespace stagecraft
