#include "core/export/framework_export.h"

#include "core/base/error.h"
#include "core/export/decoder_exports.h"
#include "core/export/pytorch_script.h"
#include "core/plan/framework.h"
#include "core/settings/choices.h"
#include "core/settings/table.h"

namespace stagecraft {
namespace {

/// These would change what is trained, and none of the files has them.
void require_plain_recipe(const Settings& settings, Framework framework) {
  const Recipe& recipe = settings.recipe;
  const auto lacks = [&](const char* name) {
    refuse("export-lacks", "The export for {} has nothing for {} as it is given. Leave that out, and set it there.",
           word_of(framework), mention_of(name));
  };
  for (const char* name : {"lora", "freeze", "train-only", "no-decay", "lr-scale", "weights", "output", "class-axis"}) {
    if (!find_setting(name)->is_default(settings)) lacks(name);
  }
  if (recipe.optimizer == Optimizer::muon ||
      (framework == Framework::torchtitan && recipe.optimizer != Optimizer::adamw))
    lacks("optimizer");
  if (recipe.lr_schedule == RateSchedule::cosine_linear) lacks("lr-schedule");
  if (has_own_models(framework) && recipe.label_smoothing > 0) lacks("label-smoothing");
  if (has_own_models(framework) && recipe.nesterov) lacks("nesterov");
  if (framework != Framework::megatron && recipe.fine_tune && recipe.decay() > 0) lacks("fine-tune");
  if (framework != Framework::megatron && recipe.precision == Precision::fp16) lacks("precision");
  if (recipe.loss == Loss::mse || recipe.loss == Loss::binary_cross_entropy) lacks("loss");
}

}  // namespace

std::string framework_file(const Profile& profile, const Settings& settings, const Plan& plan) {
  if (const Diagnostic part = beyond_framework(profile.dag, plan); !part.empty())
    refuse("beyond-framework", "@framework {} cannot run {}.", word_of(plan.framework), part);
  require_plain_recipe(settings, plan.framework);
  if (plan.framework == Framework::pytorch) return pytorch_script(profile, settings.recipe, plan);
  return (plan.framework == Framework::megatron ? megatron_arguments : torchtitan_recipe)(profile, settings.recipe,
                                                                                          plan);
}

}  // namespace stagecraft
