#pragma once

#include "core/model/decoders/decoder.h"
#include "tests/support/random_plan.h"

namespace stagecraft::testing {

/// A tiny language model of any built-in family, with sizes that divide or do not.
inline Graph random_decoder(std::mt19937& random) {
  const auto up_to = [&](int most) { return 1 + static_cast<std::int64_t>(random() % most); };
  const auto maybe = [&] { return random() % 2 == 0; };
  DecoderConfig it{.is_gpt2 = random() % 3 == 0,
                   .layers = up_to(3),
                   .key_heads = up_to(4),
                   .head_size = 2 * up_to(2),
                   .mlp_width = 4 + up_to(9),
                   .vocabulary = 8 + up_to(9),
                   .positions = 8,
                   .deviation = 0.3,
                   .tied = maybe(),
                   .eager = maybe(),
                   .activation = maybe() ? "silu" : "gelu_new"};
  it.heads = it.key_heads * (it.is_gpt2 ? 1 : up_to(2));
  it.width = it.is_gpt2 ? it.heads * it.head_size : 5 + up_to(6);
  if (maybe()) it.attention_dropout = it.residual_dropout = it.embedding_dropout = 0.2;
  if (!it.is_gpt2) {
    it.query_bias = maybe();
    it.output_bias = it.mlp_bias = maybe();
    it.head_norms = maybe();
    it.window = maybe() ? 3 : 0;
  }
  if (it.mlp_width % 3 == 0) it.vocabulary += 1024;  // which fuses the head with its loss
  // With all experts chosen, rounding cannot change a token's choice.
  if (!it.is_gpt2 && random() % 4 == 0) it.experts = it.experts_per_token = 2;
  return build_decoder(it, {.length = 4 + up_to(4), .any_length = maybe()});
}

/// Any plan, with any tensor degree up to 4, sharding and kind of recomputation.
inline Plan random_divided_plan(std::mt19937& random, const Dag& dag) {
  Plan plan = random_plan(random, dag);
  plan.sharding = static_cast<Sharding>(random() % 3);
  plan.selective = random() % 2 == 0;
  for (StageSettings& stage : plan.stages) {
    if (plan.sharding == Sharding::weights) stage.replicas = plan.stages.front().replicas;
    if (stage.recompute) stage.recomputed_blocks = static_cast<int>(random() % 2);
  }
  if (const auto choice = random() % 4; choice < std::min<std::size_t>(3, dag.splits.size()))
    plan.tensor_parallel = dag.splits[choice].degree;
  const bool takes_turns = find_generator(plan.schedule).row_of != nullptr;
  const int rows = takes_turns ? divide_up(count_of(plan.stages), 2) : count_of(plan.stages);
  plan.devices = rows * most_replicas(plan) * plan.tensor_parallel;
  plan.devices = place(plan).devices;
  return plan;
}

}  // namespace stagecraft::testing
