#include "core/train/job/version_2_runs.h"

#include "core/base/error.h"
#include "core/data/idle_options.h"

namespace stagecraft {

Recipe with_version_2_defaults(Recipe recipe, const RunRecord& run, const DataSpec* spec) {
  recipe.as_exported = true;
  recipe.byte_tokens = true;
  if (!recipe.freeze.empty()) recipe.frozen_statistics = false;
  if (spec == nullptr) return recipe;
  if (spec->kind == DataKind::images && recipe.augment && !recipe.flip) recipe.flip = spec->images->flip;
  return run.data.empty() ? without_idle_options(std::move(recipe), *spec) : recipe;
}

RunRecord recovered_record(const Settings& plan) try {
  if (!plan.run->data.empty()) return *plan.run;
  Settings untrained = plan;
  untrained.recipe.weights.clear();
  RunRecord record = open_job(untrained, Purpose::score).record;
  record.folder = plan.run->folder;
  return record;
} catch (const InputError&) {
  return *plan.run;
}

}  // namespace stagecraft
