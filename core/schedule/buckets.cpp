#include "core/schedule/buckets.h"

#include <algorithm>
#include <map>

#include <tuple>
#include <utility>
#include "core/base/indices.h"

namespace stagecraft {
namespace {

// Smaller buckets would pay more for each reduction's start than they gain by starting early.
constexpr double kSmallBucketBytes = 1 << 20;
constexpr int kMaxBucketsPerStream = 4;

double rank_bytes(const Dag& dag, const Plan& plan, int state) {
  const TensorSplit* split = split_of(dag, plan.tensor_parallel);
  return static_cast<double>(kept_bytes(dag.state[state])) * (split != nullptr ? split->state[state] : 1);
}

/// The bucket that it would be alone in, without it. `block` is set if its weights are gathered.
Bucket kind_of_bucket(const Dag& dag, const Plan& plan, int index, const std::vector<int>& block_of, int& block) {
  const DagState& state = dag.state[index];
  const TensorSplit* split = split_of(dag, plan.tensor_parallel);
  Bucket kind{.stages = stages_of(state.readers, plan),
              .frozen = !state.trained && !state.statistics,
              .across_ranks = state.trained && split != nullptr && split->state[index] == 1};
  if (plan.sharding == Sharding::none || !state.parameter || kind.stages.size() > 1 || holder_count(kind, plan) == 1)
    return kind;
  const auto is_elsewhere = [&](int node) { return block_of[node] != block_of[state.readers.front()]; };
  const bool is_gathered = plan.sharding == Sharding::weights && !kind.across_ranks && !state.changing &&
                           !state.rescaled && kept_bytes(state) == state.elements * std::int64_t{sizeof(float)} &&
                           std::ranges::none_of(state.readers, is_elsewhere);
  if (is_gathered) block = block_of[state.readers.front()];
  kind.sharding = is_gathered ? Sharding::weights : state.trained ? Sharding::optimizer : Sharding::none;
  return kind;
}

void cut(Bucket group, const Dag& dag, const Plan& plan, std::vector<Bucket>& buckets) {
  // Statistics come first: they are complete once the forward passes are.
  std::ranges::stable_sort(group.state, std::greater<>(), [&](int index) {
    return std::pair(dag.state[index].statistics, dag.state[index].readers.front());
  });
  int parts = 1;
  if (plan.overlap && holder_count(group, plan) > (group.across_ranks ? plan.tensor_parallel : 1)) {
    parts = static_cast<int>(std::clamp<double>(group.bytes / kSmallBucketBytes, plan.sync_streams,
                                                kMaxBucketsPerStream * plan.sync_streams));
  }
  double left = std::exchange(group.bytes, 0);
  const std::vector<int> members = std::exchange(group.state, {});
  buckets.push_back(group);
  for (const int index : members) {
    const double bytes = rank_bytes(dag, plan, index);
    const double filled = buckets.back().bytes;
    if (parts > 1 && filled > 0 && !dag.state[index].statistics && filled + bytes / 2 >= left / parts) {
      left -= filled;
      --parts;
      buckets.push_back(group);
    }
    buckets.back().state.push_back(index);
    buckets.back().bytes += bytes;
  }
}

}  // namespace

std::vector<int> stages_of(const std::vector<int>& nodes, const Plan& plan) {
  std::vector<int> stages;
  for (const int node : nodes) stages.push_back(plan.stage_of[node]);
  sort_unique(stages);
  return stages;
}

int holder_count(const Bucket& bucket, const Plan& plan) {
  int holders = 0;
  for (const int stage : bucket.stages) holders += plan.stages[stage].replicas;
  return holders * (bucket.across_ranks ? plan.tensor_parallel : 1);
}

std::vector<Bucket> make_buckets(const Dag& dag, const Plan& plan, std::vector<StageScript>& scripts) {
  std::vector<int> block_of(dag.nodes.size());
  for (const StageScript& script : scripts) {
    for (int block = 0; block < count_of(script.blocks); ++block) {
      for (const int node : script.blocks[block].nodes) block_of[node] = block;
    }
  }
  std::map<std::tuple<std::vector<int>, bool, Sharding>, Bucket> groups;
  std::map<std::tuple<int, int, bool>, Bucket> gathered;  // by stage and block
  for (int index = 0; index < count_of(dag.state); ++index) {
    const DagState& state = dag.state[index];
    if (!(state.parameter || state.trained || state.statistics) || state.readers.empty()) continue;
    int block = -1;
    const Bucket kind = kind_of_bucket(dag, plan, index, block_of, block);
    if (kind.frozen && block < 0) continue;
    Bucket& group = block >= 0
                        ? gathered.try_emplace({kind.stages.front(), block, kind.frozen}, kind).first->second
                        : groups.try_emplace({kind.stages, kind.across_ranks, kind.sharding}, kind).first->second;
    group.state.push_back(index);
    group.bytes += rank_bytes(dag, plan, index);
  }
  std::vector<Bucket> buckets;
  for (auto& [key, group] : groups) cut(std::move(group), dag, plan, buckets);
  // A worker finishes its buckets in this order, and a tied weight is complete only after its first reader.
  std::ranges::stable_sort(buckets, {}, [](const Bucket& bucket) { return bucket.stages.size(); });
  for (auto& [key, group] : gathered) {
    scripts[std::get<0>(key)].blocks[std::get<1>(key)].buckets.push_back(count_of(buckets));
    buckets.push_back(std::move(group));
  }
  return buckets;
}

std::vector<Bucket> make_buckets(const Dag& dag, const Plan& plan) {
  std::vector<StageScript> none;
  return make_buckets(dag, plan, none);
}

}  // namespace stagecraft
