#include "core/simulate/resident.h"

#include <array>
#include "core/base/indices.h"
#include "core/plan/framework.h"
#include "core/schedule/buckets.h"
#include "core/schedule/gathers.h"

namespace stagecraft {

MemoryBreakdown resident_parts(const Profile& profile, const DagState& state, Precision precision,
                               const Recipe& recipe) {
  // Under autocast a layer keeps its float32 weights in the narrow type too, whether they are trained or not.
  // On the CPU few do, and those count the copy among their packed bytes.
  const bool is_float32 = state.elements == 0 || state.bytes == state.elements * std::int64_t{sizeof(float)};
  const bool cast = uses_autocast(precision) && profile.machine.cores == 0 && is_float32 &&
                    std::ranges::any_of(state.readers, [&](int node) { return profile.dag.nodes[node].splittable; });
  const auto kept = static_cast<double>(kept_bytes(state)), own_type = static_cast<double>(state.bytes);
  const double trained = state.trained ? kept : 0;
  return {.weights = kept,
          .gradients = trained,
          .optimizer = trained * slot_count(recipe, state.matrix),
          .other = (cast ? kept / 2 : 0) + (kept != own_type ? own_type : 0)};
}

// Megatron-LM, and torchtitan in a pipeline, work on narrow weights and count the float32 ones to the optimizer.
MemoryBreakdown resident_parts(const Profile& profile, const DagState& state, const Plan& plan, const Recipe& recipe) {
  MemoryBreakdown parts = resident_parts(profile, state, plan.precision, recipe);
  if (weight_share(plan) == 1) return parts;
  if (plan.sharding == Sharding::weights) return {parts.weights, parts.gradients, parts.optimizer};
  return {parts.weights * weight_share(plan), parts.gradients * gradient_share(plan),
          parts.optimizer + parts.gradients};
}

double resident_bytes(const Profile& profile, Precision precision, const Recipe& recipe) {
  double bytes = 0;
  for (const DagState& state : profile.dag.state)
    bytes += state.readers.empty() ? 0 : resident_bytes(profile, state, precision, recipe);
  return bytes;
}

MemoryBreakdown sharded(MemoryBreakdown whole, Sharding sharding, int holders) {
  if (sharding == Sharding::weights)
    return {whole.weights / holders, whole.gradients / holders, whole.optimizer / holders};
  if (sharding == Sharding::optimizer) whole.optimizer /= holders;
  return whole;
}

std::vector<MemoryBreakdown> resident_by_stage(const Profile& profile, const Plan& plan, const Recipe& recipe,
                                               const std::vector<StageScript>& scripts,
                                               const std::vector<Bucket>& buckets, const Costs& costs) {
  const Dag& dag = profile.dag;
  const TensorSplit* split = split_of(dag, plan.tensor_parallel);
  const auto of_rank = [&](int state) {
    MemoryBreakdown parts;
    parts.add(resident_parts(profile, dag.state[state], plan, recipe), split != nullptr ? split->state[state] : 1);
    return parts;
  };
  std::vector<const Bucket*> bucket_of(dag.state.size());
  for (const Bucket& bucket : buckets) {
    for (const int state : bucket.state) bucket_of[state] = &bucket;
  }
  std::vector<MemoryBreakdown> stages(plan.stages.size());
  for (int state = 0; state < count_of(dag.state); ++state) {
    const Bucket* bucket = bucket_of[state];
    for (const int stage : stages_of(dag.state[state].readers, plan))
      stages[stage].add(bucket != nullptr ? sharded(of_rank(state), bucket->sharding, holder_count(*bucket, plan))
                                          : of_rank(state));
  }
  for (int stage = 0; stage < count_of(stages); ++stage) {
    std::array<MemoryBreakdown, 2> rooms;
    double copies = 0;  // of gathered weights, which last while their block runs
    for (int index = 0; index < count_of(scripts[stage].blocks); ++index) {
      const StageBlock& block = scripts[stage].blocks[index];
      MemoryBreakdown own;
      for (const int node : block.nodes)
        (block.buckets.empty() ? stages[stage] : own).other += costs.nodes[node].packed_bytes;
      for (const int bucket : block.buckets) {
        for (const int state : buckets[bucket].state) own.add(of_rank(state));
      }
      MemoryBreakdown& room = rooms.at(GatherLane::room_of(index));
      room = {std::max(room.weights, own.weights * weight_share(plan)), std::max(room.gradients, own.gradients)};
      copies = std::max(copies, own.other);
    }
    stages[stage].other += rooms[0].total() + rooms[1].total() + copies;
  }
  return stages;
}

std::vector<MemoryBreakdown> resident_by_device(const Profile& profile, const Plan& plan, const Recipe& recipe,
                                                const Program& program, CostModel& costs) {
  const auto stages = resident_by_stage(profile, plan, recipe, program.scripts, program.buckets,
                                        costs.costs(divide_up(plan.batch, plan.micro_batches)));
  std::vector<MemoryBreakdown> devices(plan.devices);
  for (const Worker& worker : program.workers) devices[worker.device].add(stages[worker.stage]);
  return devices;
}

}  // namespace stagecraft
