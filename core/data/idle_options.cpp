#include "core/data/idle_options.h"

#include "core/base/error.h"
#include "core/settings/recipe.h"

namespace stagecraft {
namespace {

Diagnostic what_it_holds(DataKind kind) {
  switch (kind) {
    case DataKind::tokens: return diagnose("holds-tokens", "it holds tokens");
    case DataKind::tensors:
      return diagnose(
          "holds-tensors",
          "its values are used as they are, since only uint8 arrays with a class each are prepared as images");
    case DataKind::images: return diagnose("holds-images", "it holds images");
    case DataKind::figures: break;
  }
  return diagnose("holds-figures", "its images are generated, and neither normalised nor augmented");
}

/// Calls `visit` with each idle option's name, the reason, and its place in the recipe.
template <typename Place, typename Visit>
void for_each_idle_option(Place& recipe, const DataSpec& spec, const Visit& visit) {
  const Diagnostic holds = what_it_holds(spec.kind);
  if (spec.kind != DataKind::images) {
    if (!recipe.mean.empty()) visit("mean", holds, recipe.mean);
    if (!recipe.deviation.empty()) visit("std", holds, recipe.deviation);
    if (recipe.flip.value_or(false)) visit("flip", holds, recipe.flip);
  }
  if (recipe.image_size && !spec.images) visit("image-size", holds, recipe.image_size);
  if (recipe.sequence_length && spec.kind != DataKind::tokens)
    visit("sequence-length", diagnose("no-text", "it is no text, and its samples keep their length"),
          recipe.sequence_length);
  if (recipe.test_share.value_or(0) > 0 && !spec.held_out) {
    visit("test-share",
          spec.test_samples > 0 ? diagnose("own-test-data", "it has test data of its own")
                                : diagnose("share-too-small", "that share is less than one sample"),
          recipe.test_share);
  }
}

}  // namespace

void reject_idle_options(const Recipe& recipe, const DataSpec& spec, const std::string& source) {
  for_each_idle_option(recipe, spec, [&](const char* option, const Diagnostic& reason, const auto& /*value*/) {
    refuse("idle-on-data", "{} cannot take effect on {}: {}. Leave it out of the command or the plan.",
           mention_of(option), source, reason);
  });
}

Recipe without_idle_options(Recipe recipe, const DataSpec& spec) {
  for_each_idle_option(recipe, spec,
                       []<typename Value>(const char*, const Diagnostic&, Value& value) { value = Value(); });
  return recipe;
}

}  // namespace stagecraft
