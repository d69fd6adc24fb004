#include "core/schedule/script.h"

#include <numeric>
#include <utility>
#include "core/base/indices.h"

namespace stagecraft {
namespace {

using Phase = PassStep::Phase;

// Two blocks' weights and gradients are whole at a time, which must stay small beside a device's shards.
constexpr double kMostGatheredShare = 1.0 / 14;
constexpr double kLeastGatheredShare = 0.01;  // of that: a norm alone is no block

/// Per node: the bytes of the parameters that it is the first to read.
std::vector<double> first_read_bytes(const Dag& dag) {
  std::vector<double> bytes(dag.nodes.size());
  for (const DagState& state : dag.state) {
    if (state.parameter && !state.readers.empty())
      bytes[state.readers.front()] += static_cast<double>(kept_bytes(state));
  }
  return bytes;
}

void add_blocks(const Dag& dag, const Plan& plan, std::vector<StageScript>& scripts) {
  const bool gathers = plan.sharding == Sharding::weights;
  const std::vector<double> bytes = gathers ? first_read_bytes(dag) : std::vector<double>(dag.nodes.size());
  const double most = kMostGatheredShare * std::accumulate(bytes.begin(), bytes.end(), 0.0);
  std::vector<double> held(scripts.size());
  for (int node = 0; node < count_of(dag.nodes); ++node) {
    const int stage = plan.stage_of[node], own = dag.nodes[node].block;
    std::vector<StageBlock>& blocks = scripts[stage].blocks;
    const bool is_parted = plan.stages[stage].recompute || (gathers && plan.stages[stage].replicas > 1);
    const bool is_full =
        dag.nodes[node].splittable && held[stage] > kLeastGatheredShare * most && held[stage] + bytes[node] > most;
    if (blocks.empty() || (is_parted && (own != dag.nodes[blocks.back().nodes.back()].block || is_full))) {
      blocks.push_back({.repeated = is_parted && own >= 0});
      held[stage] = 0;
    }
    blocks.back().nodes.push_back(node);
    blocks.back().backward |= dag.nodes[node].backward;
    held[stage] += bytes[node];
  }
}

void choose_recomputed(const Dag& dag, const StageSettings& settings, std::vector<StageBlock>& blocks) {
  const bool has_repeated = std::ranges::any_of(blocks, &StageBlock::repeated);
  int count = 0, last = -1;
  for (StageBlock& block : blocks) {
    const int own = dag.nodes[block.nodes.front()].block;
    count += block.repeated && std::exchange(last, own) != own ? 1 : 0;
    const bool is_chosen = block.repeated && (settings.recomputed_blocks == 0 || count <= settings.recomputed_blocks);
    block.recomputed = settings.recompute && block.backward && (is_chosen || !has_repeated);
  }
}

void add_steps(StageScript& script, const TensorSplit* split) {
  const auto add = [&](Phase phase, int index, int place) {
    const StageBlock& block = script.blocks[index];
    const bool exchanges = place % 2 == 1;
    const Collective* collective = exchanges ? &split->collectives[block.collectives[place / 2]] : nullptr;
    if (exchanges &&
        (phase == Phase::backward ? !collective->gradient : phase == Phase::repeat && collective->bytes == 0))
      return;
    script.steps.push_back({phase, index, block.first_segment + place, exchanges});
  };
  int segments = 0;
  for (int index = 0; index < count_of(script.blocks); ++index) {
    StageBlock& block = script.blocks[index];
    block.first_segment = segments;
    for (; segments <= block.last_segment(); ++segments) add(Phase::forward, index, segments - block.first_segment);
  }
  script.forward_steps = count_of(script.steps);
  for (int index = count_of(script.blocks) - 1; index >= 0; --index) {
    const StageBlock& block = script.blocks[index];
    const int last = block.last_segment() - block.first_segment;
    for (int place = 0; block.recomputed && place <= last; ++place) add(Phase::repeat, index, place);
    for (int place = last; block.backward && place >= 0; --place) add(Phase::backward, index, place);
  }
}

}  // namespace

bool StageScript::ends_block(int step) const {
  return step + 1 == forward_steps || step + 1 == count_of(steps) || steps[step + 1].block != steps[step].block;
}

std::vector<StageScript> scripts_of(const Dag& dag, const Plan& plan) {
  std::vector<StageScript> scripts(plan.stages.size());
  add_blocks(dag, plan, scripts);
  const TensorSplit* split = split_of(dag, plan.tensor_parallel);
  std::vector<int> reached(scripts.size());  // per stage: the block of its latest collective
  for (int index = 0; split != nullptr && index < count_of(split->collectives); ++index) {
    const int node = split->collectives[index].node, stage = plan.stage_of[node];
    while (scripts[stage].blocks[reached[stage]].nodes.back() < node) ++reached[stage];
    scripts[stage].blocks[reached[stage]].collectives.push_back(index);
  }
  for (int stage = 0; stage < count_of(scripts); ++stage) {
    choose_recomputed(dag, plan.stages[stage], scripts[stage].blocks);
    add_steps(scripts[stage], split);
  }
  return scripts;
}

}  // namespace stagecraft
