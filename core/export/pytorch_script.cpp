#include "core/export/pytorch_script.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/export/pytorch_export.h"
#include "core/io/json.h"
#include "core/model/decoders/decoder_config.h"
#include "core/model/zoo/zoo.h"
#include "core/schedule/placement.h"
#include "core/schedule/script.h"
#include "core/settings/choices.h"

namespace stagecraft {
namespace {

constexpr std::string_view kTrainer =
#include "pytorch_trainer.inc"
    ;

/// The runs of nodes that the script makes a module of: a stage, or in one that recomputes, a block.
OrderedJson pieces_of(const Dag& dag, const Plan& plan) {
  checked_split_points(dag, plan);
  Plan by_piece = plan;
  OrderedJson pieces;
  const std::vector<StageScript> scripts = scripts_of(dag, plan);
  for (int stage = 0; stage < count_of(scripts); ++stage) {
    bool is_open = false;
    for (const StageBlock& block : scripts[stage].blocks) {
      if (!std::exchange(is_open, !block.recomputed) || block.recomputed)
        pieces.push_back({{"stage", stage}, {"recompute", block.recomputed}});
      for (const int node : block.nodes) by_piece.stage_of[node] = count_of(pieces) - 1;
    }
  }
  std::size_t piece = 0;
  for (const SplitPoint& point : checked_split_points(dag, by_piece))
    pieces[++piece].update({{"module", point.module}, {"after", point.end}});
  return pieces;
}

OrderedJson optimizer_options(const Recipe& recipe) {
  if (recipe.optimizer == Optimizer::sgd)
    return {{"momentum", recipe.momentum}, {"nesterov", recipe.nesterov}, {"weight_decay", recipe.decay()}};
  return {{"betas", {recipe.beta(0), recipe.beta(1)}}, {"eps", recipe.eps}, {"weight_decay", recipe.decay()}};
}

}  // namespace

std::string pytorch_script(const Profile& profile, const Recipe& recipe, const Plan& plan) {
  if (!is_file(profile.model) && (is_zoo_name(profile.model) || named_decoder(profile.model)))
    refuse("export-built-in", "PyTorch has no model named {}. Plan a .pt2 file or a Hugging Face model.",
           profile.model);
  const int replicas = most_replicas(plan);
  const OrderedJson json{
      {"model", profile.model},
      {"pieces", pieces_of(profile.dag, plan)},
      {"stage_ranks", place(plan).row_of},
      {"replicas", replicas},
      {"batch", plan.batch},
      {"micro_batches", plan.micro_batches / replicas},
      {"schedule", schedule_csv(profile, plan)},
      {"autocast", uses_autocast(plan.precision)},
      {"channels_last", profile.machine.channels_last},
      {"own_loss", recipe.loss != Loss::cross_entropy},
      {"criterion", {{"ignore_index", recipe.ignore_index}, {"label_smoothing", recipe.label_smoothing}}},
      {"optimizer", word_of(recipe.optimizer)},
      {"optimizer_options", optimizer_options(recipe)},
      {"clip_norm", recipe.clip_norm.value_or(0)},
      {"lr", recipe.base_rate()},
      {"lr_schedule", word_of(recipe.lr_schedule)},
      {"warmup_steps", recipe.warmup_steps},
      {"final_lr", recipe.final_lr},
      {"steps", recipe.steps ? OrderedJson(*recipe.steps) : OrderedJson()},
      {"seed", recipe.seed}};
  // JSON escapes every quote within a text, so none of the user's can end the literal.
  constexpr std::string_view kPlace = R"("{}")";
  std::string script(kTrainer);
  script.replace(script.find(kPlace), kPlace.size(), R"(r""")" + dump_json(json, 2) + R"(""")");
  return std::string(kSplitSpecMark) + "\n" + script;
}

}  // namespace stagecraft
