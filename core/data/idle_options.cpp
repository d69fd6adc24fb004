#include "core/data/idle_options.h"

#include "core/base/error.h"
#include "core/settings/recipe.h"

namespace stagecraft {
namespace {

const char* what_it_holds(DataKind kind) {
  switch (kind) {
    case DataKind::tokens: return "it holds tokens";
    case DataKind::tensors:
      return "its values are used as they are, since only uint8 arrays with a class each are prepared as images";
    case DataKind::images: return "it holds images";
    case DataKind::figures: break;
  }
  return "its images are generated, and neither normalised nor augmented";
}

/// Calls `visit` with each idle option's name, the reason, and its place in the recipe.
template <typename Settings, typename Visit>
void for_each_idle_option(Settings& recipe, const DataSpec& spec, const Visit& visit) {
  const char* holds = what_it_holds(spec.kind);
  if (spec.kind != DataKind::images) {
    if (!recipe.mean.empty()) visit("--mean", holds, recipe.mean);
    if (!recipe.deviation.empty()) visit("--std", holds, recipe.deviation);
    if (recipe.flip == true) visit("--flip", holds, recipe.flip);
  }
  if (recipe.image_size && !spec.images) visit("--image-size", holds, recipe.image_size);
  if (recipe.sequence_length && spec.kind != DataKind::tokens)
    visit("--sequence-length", "it is no text, and its samples keep their length", recipe.sequence_length);
  if (recipe.test_share.value_or(0) > 0 && !spec.held_out) {
    visit("--test-share", spec.test_samples > 0 ? "it has test data of its own" : "that share is less than one sample",
          recipe.test_share);
  }
}

}  // namespace

void reject_idle_options(const Recipe& recipe, const DataSpec& spec, const std::string& source) {
  for_each_idle_option(recipe, spec, [&](const char* option, const char* reason, const auto& /*value*/) {
    reject("{} cannot take effect on {}: {}. Leave it out of the command or the plan.", option, source, reason);
  });
}

Recipe without_idle_options(Recipe recipe, const DataSpec& spec) {
  for_each_idle_option(recipe, spec, []<typename Value>(const char*, const char*, Value& value) { value = Value(); });
  return recipe;
}

}  // namespace stagecraft
