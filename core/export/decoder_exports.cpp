#include "core/export/decoder_exports.h"

#include <fmt/ranges.h>
#include <map>
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/export/pytorch_export.h"
#include "core/model/blocks.h"
#include "core/model/decoders/decoder_config.h"
#include "core/plan/framework.h"
#include "core/schedule/placement.h"
#include "core/settings/choices.h"

namespace stagecraft {
namespace {

DecoderConfig config_of(const Profile& profile, const Plan& plan) {
  const std::filesystem::path file = is_file(profile.model) ? std::filesystem::path(profile.model)
                                                            : std::filesystem::path(profile.model) / "config.json";
  const auto config = !is_file(file)                ? named_decoder(profile.model)
                      : file.extension() == ".json" ? read_decoder_config(file)
                                                    : std::nullopt;
  if (!config || config->layers != block_count(profile.dag))
    refuse(
        "export-no-decoder",
        "{} takes the sizes of a GPT-2, Llama, Mistral, Qwen or Mixtral. Plan the model's config.json, or its folder.",
        word_of(plan.framework));
  return *config;
}

std::vector<int> layers_by_stage(const Dag& dag, const Plan& plan) {
  std::vector<int> layers;
  for (int stage = 0; stage < count_of(plan.stages); ++stage) layers.push_back(blocks_in(dag, plan.stage_of, stage));
  return layers;
}

class MegatronArguments {
 public:
  MegatronArguments(const Profile& profile, const Recipe& recipe, const Plan& plan)
      : dag_(profile.dag), config_(config_of(profile, plan)), recipe_(recipe), plan_(plan) {
    add_sizes();
    config_.is_gpt2 ? add_gpt() : add_llama();
    add_layout();
    add_recipe();
  }

  const std::string& lines() const { return lines_; }

 private:
  template <typename Value>
  void add(std::string_view option, const Value& value) {
    lines_ += fmt::format("  --{} {}\n", option, value);
  }
  void add_if(bool condition, std::string_view flag) { lines_ += condition ? fmt::format("  --{}\n", flag) : ""; }

  void add_sizes() {
    add("num-layers", config_.layers);
    add("hidden-size", config_.width);
    add("ffn-hidden-size", config_.mlp_width);
    add("num-attention-heads", config_.heads);
    add("kv-channels", config_.head_size);
    add("seq-length", dag_.tokens);
    add("max-position-embeddings", std::max<std::int64_t>(config_.positions, dag_.tokens));
    add("vocab-size", config_.vocabulary);
    add("norm-epsilon", config_.epsilon);
    add("init-method-std", config_.deviation);
    add("attention-dropout", config_.attention_dropout);
    add("hidden-dropout", config_.residual_dropout);
    add_if(!config_.tied, "untie-embeddings-and-output-weights");
    add("transformer-impl", config_.eager ? "local" : "transformer_engine");
  }

  void require(bool is_known, const char* key) const {
    if (!is_known)
      refuse("export-config-key", "The export for {} has nothing for the model's {}.", word_of(plan_.framework), key);
  }

  void add_gpt() const { require(config_.activation.starts_with("gelu"), "activation_function"); }

  void add_llama() {
    const RopeScaling& rope = config_.rope_scaling;
    require(config_.activation == "silu", "hidden_act");
    require(config_.output_bias == config_.mlp_bias, "attention_bias");
    require(rope.factor == 1 || (rope.context == 8192 && rope.low == 1 && rope.high == 4), "rope_scaling");
    add("normalization", "RMSNorm");
    add("position-embedding-type", "rope");
    add("rotary-base", std::llround(config_.rope_base));
    add_if(rope.factor != 1, "use-rope-scaling");
    if (rope.factor != 1) add("rope-scaling-factor", rope.factor);
    add_if(true, "swiglu");
    add_if(!config_.output_bias, "disable-bias-linear");
    add_if(config_.query_bias && !config_.output_bias, "add-qkv-bias");
    add_if(config_.head_norms, "qk-layernorm");
    add_if(config_.key_heads != config_.heads, "group-query-attention");
    if (config_.key_heads != config_.heads) add("num-query-groups", config_.key_heads);
    if (config_.window > 0 && config_.window < dag_.tokens) add("window-size", fmt::format("{},0", config_.window - 1));
    if (config_.experts == 0) return;
    add("num-experts", config_.experts);
    add("moe-router-topk", config_.experts_per_token);
  }

  void add_layout() {
    const std::vector<int> layers = layers_by_stage(dag_, plan_);
    std::vector<std::string> stages;
    int recomputed = 0;
    for (const int count : layers) {
      recomputed = std::max(recomputed, recomputed_count(plan_.stages[stages.size()], count));
      stages.push_back(count > 0 ? fmt::format("t*{}", count) : "");
    }
    add("tensor-model-parallel-size", plan_.tensor_parallel);
    add_if(plan_.tensor_parallel > 1 && splits_sequences(dag_, plan_.framework), "sequence-parallel");
    add("pipeline-model-parallel-size", place(plan_).rows);
    if (stages.size() > 1) add("pipeline-model-parallel-layout", fmt::format("'E{}L'", fmt::join(stages, "|")));
    add("micro-batch-size", plan_.batch / plan_.micro_batches);
    add("global-batch-size", plan_.batch);
    add_if(plan_.sharding != Sharding::none, "use-distributed-optimizer");
    add_if(plan_.overlap, "overlap-grad-reduce");
    if (recomputed == 0) return;
    add("recompute-granularity", "full");
    add("recompute-method", "block");
    add("recompute-num-layers", recomputed);
  }

  void add_recipe() {
    add_if(uses_autocast(plan_.precision), word_of(plan_.precision));
    const bool is_sgd = recipe_.optimizer == Optimizer::sgd;
    add("optimizer", is_sgd ? "sgd" : "adam");
    if (is_sgd) {
      add("sgd-momentum", recipe_.momentum);
    } else {
      add("adam-beta1", recipe_.beta(0));
      add("adam-beta2", recipe_.beta(1));
      add("adam-eps", recipe_.eps);
    }
    add("lr", recipe_.base_rate());
    add("min-lr", recipe_.final_lr);
    add("lr-decay-style", word_of(recipe_.lr_schedule));
    add("lr-warmup-iters", recipe_.warmup_steps);
    add("weight-decay", recipe_.decay());
    add("clip-grad", recipe_.clip_norm.value_or(0));
    if (recipe_.steps) add("train-iters", *recipe_.steps);
  }

  const Dag& dag_;
  DecoderConfig config_;
  const Recipe& recipe_;
  const Plan& plan_;
  std::string lines_;
};

std::string_view titan_flavor(const DecoderConfig& config) {
  // Layers, width and the MLP's width.
  const std::map<std::array<std::int64_t, 3>, std::string_view> flavors{{{16, 2048, 8192}, "1B"},
                                                                        {{28, 3072, 8192}, "3B"},
                                                                        {{32, 4096, 14'336}, "8B"},
                                                                        {{80, 8192, 28'672}, "70B"},
                                                                        {{126, 16'384, 53'248}, "405B"}};
  constexpr std::int64_t kVocabulary = 128'256;
  const auto found = flavors.find({config.layers, config.width, config.mlp_width});
  if (found == flavors.end() || config.vocabulary != kVocabulary || config.experts > 0)
    refuse("export-no-flavor",
           "The export for torchtitan knows its Llama 3 models of 1, 3, 8, 70 and 405 billion parameters, and this is "
           "none of them.");
  return found->second;
}

/// The lines of a Python list, one for each stage.
std::string titan_modules(const Dag& dag, const Plan& plan) {
  const std::vector<int> layers = layers_by_stage(dag, plan);
  std::string lines;
  for (int stage = 0, next = 0; stage < count_of(layers); ++stage) {
    std::vector<std::string> modules;
    if (stage == 0) modules.emplace_back("tok_embeddings");
    for (int layer = 0; layer < layers[stage]; ++layer) modules.push_back(fmt::format("layers.{}", next++));
    if (stage + 1 == count_of(layers)) modules.insert(modules.end(), {"norm", "lm_head"});
    lines += fmt::format("    {},\n", modules);
  }
  return lines;
}

}  // namespace

std::string megatron_arguments(const Profile& profile, const Recipe& recipe, const Plan& plan) {
  return fmt::format(R"({} Megatron-LM's arguments for {} GPUs. In bash, add your data and tokenizer:
#     source THIS_FILE
#     torchrun ... pretrain_gpt.py "${{MEGATRON_ARGS[@]}}" --data-path ... --tokenizer-type ...
MEGATRON_ARGS=(
{})
)",
                     kSplitSpecMark, place(plan).used_devices, MegatronArguments(profile, recipe, plan).lines());
}

std::string torchtitan_recipe(const Profile& profile, const Recipe& recipe, const Plan& plan) {
  const std::map<std::string, std::string_view> schedules{{"gpipe", "GPipe"},
                                                          {"1f1b", "1F1B"},
                                                          {"interleaved", "Interleaved1F1B"},
                                                          {"interleaved-zb", "InterleavedZeroBubble"},
                                                          {"zb-v", "ZBVZeroBubble"},
                                                          {"dualpipe-v", "DualPipeV"}};
  const Placement placement = place(plan);
  const int length = profile.dag.tokens, replicas = most_replicas(plan);
  const bool is_constant = recipe.lr_schedule == RateSchedule::constant;
  return fmt::format(
      R"({mark} A recipe for torchtitan 0.4 on {devices} GPUs. Its data and tokenizer are those of llama3_8b:
#     torchrun ... -m torchtitan.train --module THIS_MODULE --config plan
from dataclasses import replace

from torchtitan.components.optim import AdamW
from torchtitan.config.parallelism import ParallelismConfig
from torchtitan.distributed.activation_remat import DefaultActivationRematConfig, FullActivationRematConfig
from torchtitan.models.llama3 import build_model_config
from torchtitan_recipes.data import c4_document_capacity
from torchtitan_recipes.models.llama3 import llama3_8b

STAGES = [
{modules}]
RECOMPUTATION = {{"none": None, "selective": DefaultActivationRematConfig(), "full": FullActivationRematConfig()}}


def plan():
    parallelism = ParallelismConfig(
        data_parallel_shard_degree={replicas},
        tensor_parallel_degree={degree},
        pipeline_parallel_degree={rows},
        pipeline_parallel_schedule="{schedule}",
        pipeline_parallel_module_fqns_per_model_part=STAGES if len(STAGES) > 1 else None,
        num_pp_microbatches={rounds},
    )
    base = llama3_8b({length})
    adamw = AdamW.Config(pattern=".*", lr={lr}, betas=({beta1}, {beta2}), eps={eps}, weight_decay={decay})
    rate = replace(
        base.optim.lr_scheduler, warmup_steps={warmup}, decay_type="{decay_type}", min_lr_factor={least}
    )
    return replace(
        base,
        model=build_model_config("{flavor}", seq_len={length}, parallelism=parallelism),
        parallelism=parallelism,
        activation_remat=RECOMPUTATION["{recomputation}"],
        optim=replace(
            base.optim, optimizer=replace(base.optim.optimizer, optimizers=[adamw]), lr_scheduler=rate, max_norm={clip}
        ),
        dataloader=replace(base.dataloader, max_num_documents=c4_document_capacity({part})),
        training=replace(
            base.training,
            num_tokens_per_microbatch_per_dp_rank={part},
            num_tokens_per_train_step={whole},
            mixed_precision_param="{type}",
            steps={steps},
        ),
    )
)",
      fmt::arg("mark", kSplitSpecMark), fmt::arg("devices", placement.used_devices),
      fmt::arg("modules", titan_modules(profile.dag, plan)), fmt::arg("replicas", replicas),
      fmt::arg("degree", plan.tensor_parallel), fmt::arg("rows", placement.rows),
      fmt::arg("schedule", schedules.at(plan.schedule)),
      fmt::arg("rounds", placement.rows > 1 ? plan.micro_batches / replicas : 1), fmt::arg("length", length),
      fmt::arg("lr", recipe.base_rate()), fmt::arg("beta1", recipe.beta(0)), fmt::arg("beta2", recipe.beta(1)),
      fmt::arg("eps", recipe.eps), fmt::arg("decay", recipe.decay()), fmt::arg("warmup", recipe.warmup_steps),
      fmt::arg("decay_type", is_constant ? "linear" : word_of(recipe.lr_schedule)),
      fmt::arg("least", is_constant ? 1 : recipe.final_lr / recipe.base_rate()),
      fmt::arg("flavor", titan_flavor(config_of(profile, plan))),
      fmt::arg("recomputation", recomputing_stages(plan) == 0 ? "none"
                                : plan.selective              ? "selective"
                                                              : "full"),
      fmt::arg("clip", recipe.clip_norm ? fmt::to_string(*recipe.clip_norm) : "float(\"inf\")"),
      fmt::arg("part", std::int64_t{length} * (plan.batch / plan.micro_batches)),
      fmt::arg("whole", std::int64_t{length} * plan.batch),
      fmt::arg("type", uses_autocast(plan.precision) ? "bfloat16" : "float32"),
      fmt::arg("steps", recipe.steps ? fmt::to_string(*recipe.steps) : "base.training.steps"));
}

}  // namespace stagecraft
