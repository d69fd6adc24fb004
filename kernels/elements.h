#pragma once

// What the kernels do to one element. The CPU's loops and the GPU's threads both call these.

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "kernels/functions.h"

namespace stagecraft::kernels {

enum class Rule { sgd, sgd_with_momentum, adamw, muon };

/// One pass over flat buffers that clips, decays, steps, and clears the gradient for the next step.
struct Update {
  float* weights = nullptr;
  float* gradients = nullptr;
  float* first = nullptr;  ///< the state that the rule keeps, if any; the next likewise
  float* second = nullptr;
  std::int64_t count = 0;
  const float* squared_norm = nullptr;  ///< of the whole model's gradient, on the device; null if it is not needed
  float clip_norm = 0;                  ///< 0 for no clipping
  float rate = 0;
  float decay = 0;
  float momentum = 0;
  float first_correction = 1;  ///< AdamW: 1 - beta^step; the next likewise
  float second_correction = 1;
  bool nesterov = false;
  Rule rule = Rule::sgd;
  float loss_scale = 0;      ///< that the gradients carry; 0 without loss scaling
  float first_share = 0.1F;  ///< AdamW and Muon: 1 - beta; the next likewise
  float second_share = 0.001F;
  float epsilon = 1e-8F;
};

/// Under loss scaling, a step whose gradients have overflowed only clears them.
STAGECRAFT_ANYWHERE inline bool skips(const Update& update) {
  return update.loss_scale > 0 && !(*update.squared_norm <= FLT_MAX);
}

/// Undoes the loss scale, and then scales as `clip_grad_norm_` does.
STAGECRAFT_ANYWHERE inline float clip_factor(const Update& update) {
  const float unscale = update.loss_scale > 0 ? 1 / update.loss_scale : 1;
  if (update.clip_norm == 0) return unscale;
  const float factor = update.clip_norm / (sqrtf(*update.squared_norm) * unscale + 1e-6F);
  return factor > 1 ? unscale : factor * unscale;
}

STAGECRAFT_ANYWHERE inline void update_element(const Update& update, float clip, std::int64_t i) {
  const float weight = update.weights[i];
  float step = update.gradients[i] * clip;
  update.gradients[i] = 0;
  if (update.rule == Rule::adamw) {
    const float first = update.first[i] += update.first_share * (step - update.first[i]);
    const float second = update.second[i] += update.second_share * (step * step - update.second[i]);
    step = first / update.first_correction / (sqrtf(second / update.second_correction) + update.epsilon) +
           update.decay * weight;
  } else if (update.rule == Rule::muon) {
    // Only the decay: the direction stays in place of the gradient, to be orthogonalised as a matrix.
    const float mean = update.first[i] += update.first_share * (step - update.first[i]);
    update.gradients[i] = mean + update.first_share * (step - mean);
    step = update.decay * weight;
  } else {
    step += update.decay * weight;
    if (update.rule == Rule::sgd_with_momentum) {
      const float velocity = update.first[i] = update.momentum * update.first[i] + step;
      step = update.nesterov ? step + update.momentum * velocity : velocity;
    }
  }
  update.weights[i] = weight - update.rate * step;
}

/// Each element is 0 with the given probability, and else 1 / (1 - probability).
struct DropoutMask {
  float* mask = nullptr;
  std::int64_t count = 0;
  std::uint64_t seed = 0;
  float probability = 0;
  const std::uint64_t* stored_seed = nullptr;  ///< on the device, in place of `seed`, which a replay could not change
};

STAGECRAFT_ANYWHERE inline std::uint64_t seed_in(const DropoutMask& dropout) {
  return dropout.stored_seed != nullptr ? *dropout.stored_seed : dropout.seed;
}

/// SplitMix64 at position `i`: an element needs no other's draw, so the mask is the same however it is computed.
STAGECRAFT_ANYWHERE inline bool is_dropped(std::uint64_t seed, std::int64_t i, float probability) {
  std::uint64_t bits = seed + static_cast<std::uint64_t>(i) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return static_cast<float>(static_cast<std::int32_t>(bits >> 40)) / (1 << 24) < probability;
}

STAGECRAFT_ANYWHERE inline void mask_element(const DropoutMask& dropout, std::int64_t i) {
  dropout.mask[i] = is_dropped(seed_in(dropout), i, dropout.probability) ? 0 : 1 / (1 - dropout.probability);
}

}  // namespace stagecraft::kernels
