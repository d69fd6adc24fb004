#include "core/schedule/buckets.h"

#include <algorithm>
#include <map>

#include "core/base/indices.h"

namespace stagecraft {
namespace {

// Smaller buckets would pay more for each reduction's start than they gain by starting early.
constexpr double kSmallBucketBytes = 1 << 20;
constexpr int kMaxBucketsPerStream = 4;

void cut(Bucket group, const Dag& dag, const Plan& plan, std::vector<Bucket>& buckets) {
  // Statistics come first: they are complete once the forward passes are.
  std::ranges::stable_sort(group.state, std::greater<>(), [&](int index) {
    return std::pair(dag.state[index].statistics, dag.state[index].readers.front());
  });
  int parts = 1;
  if (plan.overlap && holder_count(group, plan) > 1) {
    parts = static_cast<int>(std::clamp<double>(group.bytes / kSmallBucketBytes, plan.sync_streams,
                                                kMaxBucketsPerStream * plan.sync_streams));
  }
  double left = group.bytes;
  buckets.push_back({.stages = group.stages});
  for (const int index : group.state) {
    const auto bytes = static_cast<double>(kept_bytes(dag.state[index]));
    const double filled = buckets.back().bytes;
    if (parts > 1 && filled > 0 && !dag.state[index].statistics && filled + bytes / 2 >= left / parts) {
      left -= filled;
      --parts;
      buckets.push_back({.stages = group.stages});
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
  return holders;
}

std::vector<Bucket> make_buckets(const Dag& dag, const Plan& plan) {
  std::map<std::vector<int>, Bucket> groups;
  for (int index = 0; index < count_of(dag.state); ++index) {
    const DagState& state = dag.state[index];
    if (!(state.trained || state.statistics) || state.readers.empty()) continue;
    const auto stages = stages_of(state.readers, plan);
    Bucket& group = groups[stages];
    group.stages = stages;
    group.state.push_back(index);
    group.bytes += static_cast<double>(kept_bytes(state));
  }
  std::vector<Bucket> buckets;
  for (auto& [stages, group] : groups) cut(std::move(group), dag, plan, buckets);
  // A worker finishes its buckets in this order, and a tied weight is complete only after its first reader.
  std::ranges::stable_sort(buckets, {}, [](const Bucket& bucket) { return bucket.stages.size(); });
  return buckets;
}

}  // namespace stagecraft
