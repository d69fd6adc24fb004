#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "core/base/error.h"
#include "core/base/words.h"
#include "core/plan/plan.h"
#include "core/settings/recipe.h"

namespace stagecraft {

// The words for each setting's values, in the enum's order: the same in options and in files.
constexpr auto words_for(Precision) { return std::to_array<std::string_view>({"fp32", "bf16", "tf32"}); }
constexpr auto words_for(Objective) { return std::to_array<std::string_view>({"step-time", "bottleneck"}); }
constexpr auto words_for(Optimizer) { return std::to_array<std::string_view>({"sgd", "adamw"}); }
constexpr auto words_for(RateSchedule) {
  return std::to_array<std::string_view>({"constant", "cosine", "linear", "cosine-linear"});
}
constexpr auto words_for(Loss) {
  return std::to_array<std::string_view>({"auto", "cross-entropy", "bce", "mse", "model"});
}

template <typename Choice>
std::string_view word_of(Choice choice) {
  return words_for(choice)[static_cast<std::size_t>(choice)];
}

/// In any case. Throws InputError, naming `where`, for an unknown word.
template <typename Choice>
Choice choice_of(std::string_view word, std::string_view where) {
  const auto words = words_for(Choice{});
  const auto found = std::ranges::find_if(words, [&](std::string_view it) { return same_word(it, word); });
  if (found == words.end()) reject("{} is '{}'. Use one of: {}.", where, word, fmt::join(words, ", "));
  return static_cast<Choice>(found - words.begin());
}

}  // namespace stagecraft
