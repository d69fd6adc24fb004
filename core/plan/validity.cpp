#include "core/plan/validity.h"

#include <fmt/ranges.h>

#include <cmath>
#include <numeric>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/partition/cut.h"
#include "core/partition/module_cuts.h"
#include "core/settings/values.h"

namespace stagecraft {
namespace {

std::vector<int> stages_from_lists(const std::vector<std::vector<std::string>>& lists, const Dag& dag) {
  std::unordered_map<std::string_view, int> index;
  for (int node = 0; node < count_of(dag.nodes); ++node) index[dag.nodes[node].name] = node;
  std::vector<int> stage_of(dag.nodes.size(), -1);
  for (int stage = 0; stage < count_of(lists); ++stage) {
    for (const std::string& name : lists[stage]) {
      const auto found = index.find(name);
      if (found == index.end()) {
        refuse("unknown-node",
               "The plan's stage {} has the node '{}', which the model lacks. Plan again for this model.", stage, name);
      }
      if (stage_of[found->second] >= 0)
        refuse("node-twice", "The plan has the node '{}' twice. Keep it in one stage.", name);
      stage_of[found->second] = stage;
    }
  }
  if (const auto missing = std::ranges::find(stage_of, -1); missing != stage_of.end()) {
    refuse("node-without-stage", "The plan has no stage for the node '{}'. Plan again for this model.",
           dag.nodes[missing - stage_of.begin()].name);
  }
  return stage_of;
}

std::vector<int> stages_from_cuts(const std::vector<std::vector<std::string>>& boundaries, const Dag& dag,
                                  const char* option, Prefer prefer) {
  struct Named {
    Cut cut;
    std::string names;
  };
  std::vector<Named> cuts;
  for (const auto& names : boundaries)
    cuts.push_back({cut_after(dag, names, prefer), fmt::format("{}", fmt::join(names, ","))});
  std::ranges::stable_sort(cuts, {}, [](const Named& it) { return std::ranges::count(it.cut, true); });

  // A cut takes in the earlier ones, so that cuts in parallel branches nest.
  std::vector<int> stage_of(dag.nodes.size(), count_of(cuts));
  for (int stage = 0; stage < count_of(cuts); ++stage) {
    for (std::size_t node = 0; node < stage_of.size(); ++node) {
      if (cuts[stage].cut[node]) stage_of[node] = std::min(stage_of[node], stage);
    }
    if (!contains(stage_of, stage)) {
      refuse("same-cut", "{} {} gives the same cut as another boundary. Leave one out.", mention_of(option),
             cuts[stage].names);
    }
  }
  if (!contains(stage_of, count_of(cuts))) {
    refuse("last-stage-empty", "{} {} leaves no node for the last stage. Cut earlier.", mention_of(option),
           cuts.back().names);
  }
  return stage_of;
}

}  // namespace

std::optional<int> stage_count(const PlanRequest& options) {
  std::optional<int> stages;
  Diagnostic fixed_by;
  const auto agree = [&](const Diagnostic& option, int count) {
    if (stages && *stages != count) {
      refuse("stage-counts-differ", "{} makes {} stages, but {} is for {}. Make them agree.", fixed_by, *stages, option,
             count);
    }
    stages = count;
    fixed_by = option;
  };
  if (options.stages) agree(mention_of("stages"), *options.stages);
  if (!options.cut_after.empty()) agree(mention_of("cut-after"), count_of(options.cut_after) + 1);
  if (!options.stage_nodes.empty()) agree(diagnose("saved-plan", "the saved plan"), count_of(options.stage_nodes));
  if (options.replicas.size() > 1) agree(mention_of("replicas"), count_of(options.replicas));
  if (options.layer_streams.size() > 1) agree(mention_of("layer-streams"), count_of(options.layer_streams));
  if (options.recompute.size() > 1) agree(mention_of("recompute"), count_of(options.recompute));
  if (options.recomputed_blocks.size() > 1) agree(mention_of("recompute-blocks"), count_of(options.recomputed_blocks));
  return stages;
}

void check_speeds(const std::vector<double>& speeds, const std::string& where) {
  if (speeds.size() > kMaxDevices) reject("{} is for {} devices. The limit is {}.", where, speeds.size(), kMaxDevices);
  for (const double speed : speeds) {
    if (std::isnan(speed) || speed < 1e-3 || speed > 1e3)
      reject("{} has {}. Give multiples from 0.001 to 1000.", where, speed);
  }
}

void check_options(const PlanRequest& options) {
  check_ranges(options);
  if (options.shard_weights == true && options.shard_optimizer == false)
    refuse("weights-without-optimizer", "@shard-weights shards the optimizer too. Leave out @shard-optimizer.");
  if (options.shard_weights == true && !all_equal(options.replicas))
    refuse("uneven-shards",
           "@shard-weights needs the same @replicas in every stage. Give one number, or @shard-weights=off.");
  const int degree = options.tensor_parallel.value_or(1);
  if (degree > options.devices.value_or(degree))
    refuse("degree-over-devices", "@tensor-parallel is {}, but @devices is only {}. Give more devices.", degree,
           *options.devices);
  if (degree > 1 && !options.device_order.empty())
    refuse("ordered-ranks",
           "@tensor-parallel takes neighbouring devices, and so has no @device-order. Leave that out.");
  if ((degree > 1 || options.shard_weights == true) && options.cuda_graphs == true)
    refuse("graphs-with-collectives",
           "@cuda-graphs cannot hold the collectives of @tensor-parallel or @shard-weights. Give @cuda-graphs=off.");
  if (const int stages = stage_count(options).value_or(1); stages > kMaxNodes)
    refuse("too-many-stages", "The plan has {} stages, over the limit of {}. Give fewer.", stages, kMaxNodes);
  if (options.speeds.size() > kMaxDevices)
    refuse("too-many-speeds", "@speeds is for {} devices. The limit is {}.", options.speeds.size(), kMaxDevices);
  std::vector<int> order = options.device_order;
  sort_unique(order);
  if (!order.empty() &&
      (order.size() != options.device_order.size() || order.front() != 0 || order.back() >= count_of(order))) {
    refuse("bad-device-order", "@device-order is {}. Give each device once, counted from 0.",
           fmt::join(options.device_order, ","));
  }
  for (const auto& [option, count] :
       {std::pair("speeds", count_of(options.speeds)), {"device-order", count_of(order)}}) {
    if (count > 0 && count != options.devices.value_or(count))
      refuse("device-counts-differ", "{} is for {} devices, but @devices is {}. Make them agree.", mention_of(option),
             count, *options.devices);
  }
}

std::optional<std::vector<int>> given_stages(const PlanRequest& options, const Dag& dag) {
  if (!options.stage_nodes.empty()) return stages_from_lists(options.stage_nodes, dag);
  if (!options.cut_after.empty()) return stages_from_cuts(options.cut_after, dag, "cut-after", Prefer::module);
  return std::nullopt;
}

CutRules cut_rules(const PlanRequest& options, const Dag& dag) {
  CutRules rules;
  if (!options.pinned.empty()) rules.section_of = stages_from_cuts(options.pinned, dag, "pin-after", Prefer::node);
  if (options.module_cuts) rules.positions = module_boundaries(dag);
  for (const DagState& state : dag.state) {
    if (!state.changing || state.readers.size() < 2) continue;
    if (!rules.positions) {
      rules.positions.emplace(dag.nodes.size() - 1);
      std::iota(rules.positions->begin(), rules.positions->end(), 1);
    }
    std::erase_if(*rules.positions, [&](int it) { return it > state.readers.front() && it <= state.readers.back(); });
  }
  return rules;
}

void reject_fixed_size(int fixed_samples, const Diagnostic& reason) {
  refuse("fixed-batch-size",
         "The model was exported with a fixed batch size of {0}, which its operators depend on, but {1}. Use "
         "micro-batches of {0}, or export it with dynamic_shapes=({{0: torch.export.Dim.AUTO}},) and an example batch "
         "of 2 or more.",
         fixed_samples, reason);
}

const DagState* divided_buffer(const Plan& plan, const Dag& dag) {
  const auto found = std::ranges::find_if(dag.state, [&](const DagState& state) {
    return state.changing && std::ranges::any_of(state.readers, [&](int node) {
             const int stage = plan.stage_of[node];
             return stage != plan.stage_of[state.readers.front()] || plan.stages[stage].replicas > 1;
           });
  });
  return found != dag.state.end() ? &*found : nullptr;
}

void check_buffers(const Plan& plan, const Dag& dag) {
  if (const DagState* buffer = divided_buffer(plan, dag)) {
    const int first = buffer->readers.front(), stage = plan.stage_of[first];
    refuse("divided-buffer",
           "Every forward pass changes the buffer '{}', so a second copy of it would change the result. {}",
           buffer->name,
           plan.stages[stage].replicas > 1
               ? diagnose("one-replica", "Give @replicas=1 for stage {}, which reads it, or for all stages.", stage)
               : diagnose("readers-together",
                          "Move the cut with @cut-after, so that its readers from '{}' to '{}' are in one stage.",
                          dag.nodes[first].name, dag.nodes[buffer->readers.back()].name));
  }
}

void check_division(int degree, Sharding sharding, const Dag& dag, const Recipe& recipe) {
  if ((degree > 1 || sharding != Sharding::none) && recipe.optimizer == Optimizer::muon) {
    refuse("muon-divided",
           "Muon orthogonalises whole matrices, which @tensor-parallel, @shard-optimizer and @shard-weights divide. "
           "Leave those out, or give @optimizer=adamw.");
  }
  if (degree == 1 || split_of(dag, degree) != nullptr) return;
  if (dag.splits.empty())
    refuse("nothing-to-split",
           "@tensor-parallel: the model, or its profile, has no attention, MLP or embedding to split. Leave it out.");
  std::vector<int> degrees;
  for (const TensorSplit& it : dag.splits) degrees.push_back(it.degree);
  refuse("no-such-degree", "@tensor-parallel is {}, but this model can be split only among {} devices.", degree,
         fmt::join(degrees, ", "));
}

void check_plan(const Plan& plan, const Profile& profile) {
  const Dag& dag = profile.dag;
  std::vector<bool> used(plan.stages.size());
  for (const int stage : plan.stage_of) used.at(stage) = true;
  if (const auto empty = std::find(used.begin(), used.end(), false); empty != used.end()) {
    refuse("empty-stage", "Stage {} has no node. Remove it, or move a boundary.", empty - used.begin());
  }
  for (const DagTensor& tensor : dag.tensors) {
    for (const int reader : tensor.readers) {
      if (plan.stage_of[reader] >= plan.stage_of[tensor.producer]) continue;
      refuse("reads-later-stage", "'{}' in stage {} reads '{}' from the later stage {}. Move one of them.",
             dag.nodes[reader].name, plan.stage_of[reader], dag.nodes[tensor.producer].name,
             plan.stage_of[tensor.producer]);
    }
  }
  check_buffers(plan, dag);
  if (!plan.device_order.empty() && count_of(plan.device_order) != plan.devices)
    refuse("device-order-size", "@device-order is for {} devices, but the plan has {}. Make them agree.",
           plan.device_order.size(), plan.devices);
  if (plan.micro_batches > plan.batch) {
    refuse("more-micro-batches-than-samples",
           "@micro-batches is {}, but the batch has only {} samples. Give fewer, or a larger @batch.",
           plan.micro_batches, plan.batch);
  }
  if (std::int64_t{plan.micro_batches} * count_of(plan.stages) > kMaxPasses) {
    refuse("too-many-passes",
           "{} stages with {} micro-batches are over the limit of {} passes a step. Give fewer of either.",
           plan.stages.size(), plan.micro_batches, kMaxPasses);
  }
  if (profile.fixed_samples > 0 && std::int64_t{profile.fixed_samples} * plan.micro_batches != plan.batch) {
    reject_fixed_size(
        profile.fixed_samples,
        diagnose("batch-and-count", "the plan has a batch of {} in {} micro-batches", plan.batch, plan.micro_batches));
  }
}

}  // namespace stagecraft
