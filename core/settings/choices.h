#pragma once

#include <string_view>
#include <vector>

#include "core/base/diagnostic.h"
#include "core/settings/recipe.h"
#include "core/settings/request.h"

namespace stagecraft {

using Words = std::vector<std::string_view>;

// The words for each setting's values, in the enum's order: the same in options and in files.
Words words_for(Precision);
Words words_for(Objective);
Words words_for(Framework);
Words words_for(Optimizer);
Words words_for(RateSchedule);
Words words_for(Loss);
Words words_for(TextTask);

template <typename Choice>
std::string_view word_of(Choice choice) {
  return words_for(choice)[static_cast<std::size_t>(choice)];
}

/// In any case. Throws InputError, naming `where`, for an unknown word.
std::size_t index_of_word(std::string_view word, const Words& words, const Diagnostic& where);

template <typename Choice>
Choice choice_of(std::string_view word, const Diagnostic& where) {
  return static_cast<Choice>(index_of_word(word, words_for(Choice{}), where));
}

}  // namespace stagecraft
