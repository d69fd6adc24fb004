#include "core/partition/search/load_graph.h"

#include <algorithm>
#include <numeric>

namespace stagecraft {

LoadGraph::LoadGraph(const Dag& dag, const PartitionProblem& problem)
    : dag(dag),
      problem(problem),
      adjacency(adjacency_of(dag)),
      tensors(node_tensors(dag)),
      seconds(std::accumulate(problem.node_seconds.begin(), problem.node_seconds.end(), 0.0)),
      speed_from(problem.speeds.size() + 1) {
  std::partial_sum(problem.speeds.rbegin(), problem.speeds.rend(), speed_from.rbegin() + 1);
  const double traffic = std::accumulate(problem.tensor_seconds.begin(), problem.tensor_seconds.end(), 0.0);
  overflow = std::numeric_limits<float>::min();
  for (int stage = 0; stage < stages(); ++stage)
    overflow = std::max(overflow, 2 * (seconds + traffic * traffic_factor(stage)) / problem.speeds[stage]);
}

double LoadGraph::bottleneck(const Assignment& stage_of) const {
  std::vector<Footprint> used(problem.memory.size());
  for (int node = 0; node < nodes() && !used.empty(); ++node)
    used[stage_of[node]] = used[stage_of[node]] + footprint(node);
  for (std::size_t stage = 0; stage < used.size(); ++stage) {
    if (!used[stage].fits(problem.memory[stage])) return overflow;
  }
  return std::ranges::max(stage_loads(dag, problem, stage_of));
}

}  // namespace stagecraft
