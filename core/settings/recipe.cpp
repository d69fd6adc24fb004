#include "core/settings/recipe.h"

#include <cmath>
#include <numbers>

#include "core/base/error.h"

namespace stagecraft {
namespace {

constexpr int kMaxImageSize = 8192;
constexpr int kMaxSequenceLength = 1 << 20;

/// How much of the way down to the final rate is left when `done` of the run has passed.
double share_left(const Recipe& recipe, double done) {
  const auto cosine = [](double at) { return (1 + std::cos(std::numbers::pi * at)) / 2; };
  switch (recipe.lr_schedule) {
    case RateSchedule::cosine: return cosine(done);
    case RateSchedule::linear: return 1 - done;
    case RateSchedule::cosine_linear:
      return done <= recipe.lr_switch ? cosine(done) : cosine(recipe.lr_switch) * (1 - done) / (1 - recipe.lr_switch);
    case RateSchedule::constant: break;
  }
  return 1;
}

void at_least(const char* option, double value, double lowest) {
  if (!std::isfinite(value) || value < lowest) reject("{} is {}. Give a number of {} or more.", option, value, lowest);
}

void within(const char* option, double value, double lowest, double highest) {
  if (std::isnan(value) || value < lowest || value > highest)
    reject("{} is {}. Give a number from {} to {}.", option, value, lowest, highest);
}

void check_preparation(const Recipe& recipe) {
  for (const auto& [option, count] : {std::pair("--mean", recipe.mean.size()), {"--std", recipe.deviation.size()}}) {
    if (count == 2 || count > 3) reject("{} has {} numbers. Give one for all channels, or three.", option, count);
  }
  for (const double mean : recipe.mean) {
    if (std::isnan(mean) || mean < 0 || mean > 1)
      reject("--mean has {}. Give numbers from 0 to 1: pixels are divided by 255 first.", mean);
  }
  for (const double deviation : recipe.deviation) {
    if (!std::isfinite(deviation) || deviation <= 0) reject("--std has {}. Give numbers above 0.", deviation);
  }
  within("--image-size", recipe.image_size.value_or(1), 1, kMaxImageSize);
  within("--sequence-length", recipe.sequence_length.value_or(1), 1, kMaxSequenceLength);
  if (const double share = recipe.test_share.value_or(0); std::isnan(share) || share < 0 || share >= 1)
    reject("--test-share is {}. Give a share of 0 or more and below 1, such as 0.1.", share);
}

}  // namespace

double learning_rate(const Recipe& recipe, std::int64_t step, std::int64_t steps) {
  const double base = recipe.base_rate();
  if (step < recipe.warmup_steps) {
    return base * static_cast<double>(step + 1) / static_cast<double>(recipe.warmup_steps);
  }
  if (recipe.lr_schedule == RateSchedule::constant) return base;
  const double done =
      static_cast<double>(step - recipe.warmup_steps) / static_cast<double>(steps - recipe.warmup_steps);
  return recipe.final_lr + (base - recipe.final_lr) * share_left(recipe, done);
}

void check_recipe(const Recipe& recipe) {
  at_least("--steps", static_cast<double>(recipe.steps.value_or(1)), 1);
  at_least("--epochs", recipe.epochs, 1);
  at_least("--lr", recipe.base_rate(), 0);
  at_least("--momentum", recipe.momentum, 0);
  at_least("--weight-decay", recipe.decay(), 0);
  at_least("--warmup-steps", static_cast<double>(recipe.warmup_steps), 0);
  if (recipe.clip_norm && (!std::isfinite(*recipe.clip_norm) || *recipe.clip_norm <= 0)) {
    reject("--clip-norm is {}. Give a number above 0, or leave the option out.", *recipe.clip_norm);
  }
  if (recipe.nesterov && (recipe.optimizer != Optimizer::sgd || recipe.momentum == 0))
    reject("--nesterov needs --optimizer sgd with a --momentum above 0. Give those, or leave it out.");
  within("--label-smoothing", recipe.label_smoothing, 0, 1);
  if (recipe.label_smoothing > 0 && recipe.loss != Loss::cross_entropy && recipe.loss != Loss::automatic)
    reject("--label-smoothing applies only to --loss cross-entropy. Leave one of them out.");
  at_least("--final-lr", recipe.final_lr, 0);
  within("--lr-switch", recipe.lr_switch, 0, 1);
  at_least("--checkpoint-every", static_cast<double>(recipe.checkpoint_every.value_or(1)), 1);
  check_preparation(recipe);
}

Recipe example_recipe() {
  return {.lr = 0.05, .momentum = 0.9, .weight_decay = 5e-4, .lr_schedule = RateSchedule::cosine};
}

}  // namespace stagecraft
