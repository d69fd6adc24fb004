#include "core/settings/choices.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/words.h"

namespace stagecraft {
namespace {

Words names_of(const auto& specs) {
  Words names;
  for (const auto& spec : specs) names.push_back(spec.name);
  return names;
}

}  // namespace

Words words_for(Precision) { return {"fp32", "bf16", "tf32", "fp16", "strict-fp32"}; }
Words words_for(Objective) { return {"step-time", "bottleneck"}; }
Words words_for(Framework) { return {"stagecraft", "pytorch", "megatron", "torchtitan"}; }
Words words_for(Optimizer) { return names_of(optimizers()); }
Words words_for(RateSchedule) { return {"constant", "cosine", "linear", "cosine-linear"}; }
Words words_for(Loss) { return names_of(kLosses); }
Words words_for(TextTask) {
  return {"auto", "causal-lm", "masked-lm", "seq2seq", "classification", "token-classification"};
}

std::size_t index_of_word(std::string_view word, const Words& words, const Diagnostic& where) {
  const auto found = std::ranges::find_if(words, [&](std::string_view it) { return same_word(it, word); });
  if (found == words.end())
    refuse("unknown-word", "{} is '{}'. Use one of: {}.", where, word, fmt::to_string(fmt::join(words, ", ")));
  return found - words.begin();
}

}  // namespace stagecraft
