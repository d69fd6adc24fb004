#include "core/plan/framework.h"

#include <algorithm>
#include <cmath>
#include <map>
#include "core/base/indices.h"
#include "core/model/blocks.h"
#include "core/partition/module_cuts.h"
#include "core/settings/choices.h"

namespace stagecraft {
namespace {

bool splits_evenly(const Dag& dag, int degree) {
  const TensorSplit* split = split_of(dag, degree);
  for (int node = 0; split != nullptr && node < count_of(dag.nodes); ++node) {
    const DagNode& it = dag.nodes[node];
    const bool is_router = it.module.ends_with(".gate");
    if (it.block >= 0 && it.splittable && !is_router && std::abs(split->nodes[node] * degree - 1) > 1e-9) return false;
  }
  return true;
}

/// Whether the embedding, each block and the head lie whole in the first, one and the last stage.
bool has_whole_blocks(const Dag& dag, const Plan& plan) {
  for (int node = 1; node < count_of(plan.stage_of); ++node) {
    const int step = plan.stage_of[node] - plan.stage_of[node - 1];
    if (step < 0 || (step > 0 && dag.nodes[node].block == dag.nodes[node - 1].block)) return false;
  }
  return true;
}

/// Megatron-LM has one count for all stages, and torchtitan recomputes all blocks or none.
bool recomputes_alike(const Dag& dag, const Plan& plan) {
  if (plan.stage_of.empty()) return true;
  std::vector<std::pair<int, int>> stages;  // the recomputed blocks, and all
  for (int stage = 0; stage < count_of(plan.stages); ++stage) {
    const int blocks = blocks_in(dag, plan.stage_of, stage);
    stages.emplace_back(recomputed_count(plan.stages[stage], blocks), blocks);
  }
  const int most = std::ranges::max(stages).first;
  return std::ranges::all_of(stages, [&](const auto& it) {
    return it.first == (most > 0 && plan.framework == Framework::torchtitan ? it.second : std::min(most, it.second));
  });
}

Diagnostic beyond_own_models(const Dag& dag, const Plan& plan) {
  const bool is_megatron = plan.framework == Framework::megatron;
  const int replicas = most_replicas(plan), stages = count_of(plan.stages),
            groups = std::max(1, plan.devices / (replicas * plan.tensor_parallel));
  const int rows = std::min(stages, groups);
  if (is_megatron && plan.schedule != "1f1b" && plan.schedule != "interleaved")
    return diagnose("the-schedule", "the schedule {}", plan.schedule);
  if (!is_megatron && (plan.schedule == "zb-h1" || plan.schedule == kCsvSchedule))
    return diagnose("the-schedule", "the schedule {}", plan.schedule);
  if (stages % rows != 0) return diagnose("uneven-turns", "devices with different numbers of stages");
  const int rounds = plan.micro_batches / replicas;
  if ((stages > rows && rounds % rows != 0) || (!is_megatron && rounds < stages))
    return diagnose("odd-rounds", "{} micro-batches in a pipeline of {} stages on {} devices", rounds, stages, rows);
  if (!splits_evenly(dag, plan.tensor_parallel))
    return diagnose("uneven-heads", "heads that do not divide by {}", plan.tensor_parallel);
  if (plan.sharding == Sharding::weights && (is_megatron || stages > 1))
    return diagnose("such-shards", "sharded weights in this layout");
  if (!is_megatron && replicas > 1 && plan.sharding != (stages > 1 ? Sharding::optimizer : Sharding::weights))
    return diagnose("such-replicas", "replicas that are sharded in another way than its FSDP");
  if (!has_whole_blocks(dag, plan)) return diagnose("cut-in-block", "a cut within a block");
  if ((is_megatron && plan.selective) || !recomputes_alike(dag, plan))
    return diagnose("such-recomputation", "this choice of what is recomputed");
  return {};
}

}  // namespace

double weight_share(const Plan& plan) {
  return has_own_models(plan.framework) && uses_autocast(plan.precision) ? 0.5 : 1;
}

double gradient_share(const Plan& plan) {
  return plan.framework == Framework::megatron && plan.precision == Precision::fp16 ? 0.5 : 1;
}

bool splits_sequences(const Dag& dag, Framework framework) {
  return framework != Framework::megatron || std::ranges::any_of(dag.nodes, [](const DagNode& it) {
           return it.product.kind == ProductShape::Kind::attention;
         });
}

std::vector<bool> repeated_selectively(const Dag& dag, Framework framework) {
  std::vector<bool> repeated;
  std::map<int, int> layers;  // so far, by block
  for (const DagNode& it : dag.nodes) {
    const bool is_kept = framework != Framework::torchtitan ? it.splittable
                         : it.splittable                    ? layers[it.block]++ % 2 == 0
                                                            : it.product.kind == ProductShape::Kind::attention;
    repeated.push_back(!is_kept);
  }
  return repeated;
}

void restrict_to_framework(PlanRequest& options, const Dag& dag) {
  if (options.framework == Framework::stagecraft) return;
  const auto close = [](auto& hole, auto value) { hole = hole.value_or(value); };
  if (options.layer_streams.empty()) options.layer_streams = {1};
  close(options.stage_streams, 1);
  close(options.sync_streams, 1);
  close(options.cuda_graphs, false);
  if (options.framework != Framework::torchtitan) close(options.selective, false);
  if (options.framework == Framework::megatron) close(options.overlap, false);
  if (options.framework != Framework::pytorch) return;
  close(options.tensor_parallel, 1);
  close(options.shard_optimizer, options.shard_weights == true);
  options.module_cuts |= !module_boundaries(dag).empty();
}

Diagnostic beyond_framework(const Dag& dag, const Plan& plan) {
  if (plan.framework == Framework::stagecraft) return {};
  const auto has_streams = [](const StageSettings& it) { return it.layer_streams > 1; };
  const int replicas = most_replicas(plan);
  if (plan.stage_streams > 1 || std::ranges::any_of(plan.stages, has_streams))
    return diagnose("several-streams", "several streams on a device");
  if (std::ranges::any_of(plan.stages, [&](const StageSettings& it) { return it.replicas != replicas; }))
    return diagnose("uneven-replicas", "stages with different numbers of replicas");
  if (plan.micro_batches % replicas != 0 || plan.batch % plan.micro_batches != 0)
    return diagnose("uneven-micro-batches", "micro-batches of different sizes or numbers");
  if (has_own_models(plan.framework)) return beyond_own_models(dag, plan);
  const bool divides = plan.tensor_parallel > 1 || plan.sharding != Sharding::none || plan.selective;
  return divides ? diagnose("divided-stages",
                            "tensor parallelism, sharding or selective recomputation in a pipeline's script")
                 : Diagnostic();
}

}  // namespace stagecraft
