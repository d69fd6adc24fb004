#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <limits>
#include <set>

#include "core/base/indices.h"
#include "core/partition/partition.h"
#include "tests/support/random_dag.h"

namespace stagecraft {

inline constexpr double kSlack = 1e-6;

struct Case {
  Dag dag;
  PartitionProblem problem;
};

inline Case uniform_case(const Dag& dag, int stages, double tensor_seconds) {
  return {dag,
          {.node_seconds = std::vector<double>(dag.nodes.size(), 1),
           .tensor_seconds = std::vector<double>(dag.tensors.size(), tensor_seconds),
           .speeds = std::vector<double>(stages, 1)}};
}

/// A third of the costs are zero, and traffic ranges from slight to overwhelming.
inline Case random_case(std::mt19937& random, int nodes, int stages, int reach = kMaxNodes) {
  Case made = uniform_case(testing::random_dag(random, nodes, reach), stages, 0);
  const auto cost = [&] { return random() % 3 == 0 ? 0 : 0.1 * static_cast<double>(random() % 100); };
  const double traffic = std::array{0.01, 0.1, 0.4, 2.0}[random() % 4];
  for (double& seconds : made.problem.node_seconds) seconds = cost();
  for (double& seconds : made.problem.tensor_seconds) seconds = traffic * cost();
  if (random() % 2 == 0) {
    for (double& speed : made.problem.speeds) speed = 0.5 * static_cast<double>(1 + random() % 6);
  }
  made.problem.allow_fewer = nodes < stages || random() % 2 == 0;
  return made;
}

inline Case small_case(int seed) {
  std::mt19937 random(seed);
  return random_case(random, 1 + seed % 8, 1 + static_cast<int>(random() % (seed % 8 < 6 ? 7 : 4)));
}

inline bool is_valid(const Case& given, const std::vector<int>& stage_of) {
  for (const DagTensor& tensor : given.dag.tensors) {
    for (const int reader : tensor.readers) {
      if (stage_of[reader] < stage_of[tensor.producer]) return false;
    }
  }
  for (int stage = 0; stage < count_of(given.problem.memory); ++stage) {
    double bytes = 0;
    for (int node = 0; node < count_of(stage_of); ++node) {
      if (stage_of[node] == stage)
        bytes += given.problem.node_bytes[node] + given.problem.memory[stage].held * given.problem.saved_bytes[node];
    }
    if (bytes > given.problem.memory[stage].capacity) return false;
  }
  const std::set<int> used(stage_of.begin(), stage_of.end());
  const int stages = count_of(given.problem.speeds);
  return *used.begin() == 0 && *used.rbegin() == count_of(used) - 1 &&
         (given.problem.allow_fewer ? count_of(used) <= stages : count_of(used) == stages);
}

inline double bottleneck(const Case& given, const std::vector<int>& stage_of) {
  return std::ranges::max(stage_loads(given.dag, given.problem, stage_of));
}

inline double brute_force(const Case& given) {
  const Adjacency adjacency = adjacency_of(given.dag);
  std::vector<int> stage_of(given.dag.nodes.size());
  double best = std::numeric_limits<double>::infinity();
  const auto place = [&](const auto& self, int node) -> void {
    if (node == count_of(stage_of)) {
      if (const double load = bottleneck(given, stage_of); load < best && is_valid(given, stage_of)) best = load;
      return;
    }
    stage_of[node] = 0;
    for (const int other : adjacency.predecessors[node]) stage_of[node] = std::max(stage_of[node], stage_of[other]);
    for (; stage_of[node] < count_of(given.problem.speeds); ++stage_of[node]) self(self, node + 1);
  };
  place(place, 0);
  return best;
}

inline Partition checked_partition(const Case& given, const std::stop_token& stop = {}) {
  Partition result = partition(given.dag, given.problem, stop);
  EXPECT_TRUE(is_valid(given, result.stage_of));
  EXPECT_DOUBLE_EQ(result.bottleneck_seconds, bottleneck(given, result.stage_of));
  EXPECT_LE(result.lower_bound_seconds, result.bottleneck_seconds);
  EXPECT_EQ(result.optimal, result.lower_bound_seconds == result.bottleneck_seconds);
  return result;
}

}  // namespace stagecraft
