// The steps for graphs with too many cuts to try them all: the skeleton's bound and the beam search.
#include <gtest/gtest.h>

#include <utility>

#include "core/partition/cut.h"
#include "core/partition/search/open_stage.h"
#include "core/partition/search/skeleton_bound.h"
#include "core/partition/search/stage_beam.h"
#include "tests/partition/cases.h"

namespace stagecraft {
namespace {

/// Most nodes read one tensor, so a skeleton has links to drop. Stages differ in speed and in the cost of traffic.
Case branching_case(std::mt19937& random, int nodes, int stages) {
  Case made = random_case(random, nodes, stages);
  made.dag = testing::dag_of(nodes, {});
  made.problem.tensor_seconds.resize(nodes);
  for (int node = 1; node < nodes; ++node) {
    for (int reads = random() % 4 == 0 ? 2 : 1; reads > 0; --reads) {
      std::vector<int>& readers = made.dag.tensors[node - 1 - random() % std::min(node, 3)].readers;
      if (readers.empty() || readers.back() != node) readers.push_back(node);
    }
  }
  for (int stage = random() % 2 == 0 ? 0 : stages; stage < stages; ++stage)
    made.problem.traffic_factors.push_back(static_cast<double>(1 + random() % 3));
  return made;
}

/// Cells in a row, each a node that feeds some branches of 12 nodes, which meet in the next.
Case cells_case(int cells, int branches, int stages) {
  std::vector<std::pair<int, int>> edges;
  const int size = 1 + 12 * branches;
  for (int first = 0; first < cells * size; first += size) {
    for (int node = 0; node < 12 * branches; ++node) {
      edges.emplace_back(node % 12 == 0 ? first : first + node, first + node + 1);
      if (node % 12 == 11) edges.emplace_back(first + node + 1, first + size);
    }
  }
  Case made = uniform_case(testing::dag_of(cells * size + 1, edges), stages, 2);
  std::mt19937 random(1);
  for (double& seconds : made.problem.node_seconds) seconds = 0.01 * static_cast<double>(50 + random() % 100);
  return made;
}

double bound_by_skeleton(const Case& given, double ceiling, int max_cuts, double steps = 1e9) {
  Budget budget(steps, {});
  return skeleton_bound(LoadGraph(given.dag, given.problem), 0, ceiling, max_cuts, budget);
}

TEST(SkeletonBound, IsNeverAboveBruteForce) {
  int close_without_links = 0;
  for (int seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Case given = seed % 4 == 0 ? small_case(seed / 4) : branching_case(random, 4 + seed % 5, 2 + seed % 3);
    const double best = brute_force(given);
    const int all_cuts = static_cast<int>(count_cuts(given.dag, 1000).value()) + 2;
    for (int max_cuts = all_cuts; max_cuts > 0; max_cuts = max_cuts * 3 / 4) {
      const double bound = bound_by_skeleton(given, 1.3 * best, max_cuts);
      ASSERT_LE(bound, best + kSlack);
      ASSERT_LE(bound_by_skeleton(given, 1.3 * best, max_cuts, 10.0 * seed), best + kSlack);
      close_without_links += max_cuts < all_cuts && bound > 0.99 * best ? 1 : 0;
    }
  }
  EXPECT_GT(close_without_links, 100);
}

TEST(SkeletonBound, IsNeverAboveTheExactSearchAndMeetsItIfNothingIsDropped) {
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Case given = branching_case(random, 18, 2 + seed % 6);
    // Then a stage that is left empty, as the bound allows, is no gain.
    given.problem.allow_fewer = true;
    std::ranges::fill(given.problem.speeds, 2);
    std::ranges::fill(given.problem.traffic_factors, 3);
    const Partition best = checked_partition(given);
    ASSERT_TRUE(best.optimal);
    const double seconds = best.bottleneck_seconds;
    for (const int max_cuts : {30, 100, 300}) ASSERT_LE(bound_by_skeleton(given, 1.3 * seconds, max_cuts), seconds);
    ASSERT_NEAR(bound_by_skeleton(given, 1.3 * seconds, 100'000), seconds, 0.002 * seconds);
  }
}

TEST(SkeletonBound, HandlesLongChains) {
  const Case given = uniform_case(testing::chain_dag(1000), 4, 5);
  const double best = checked_partition(given).bottleneck_seconds;
  const double bound = bound_by_skeleton(given, 2 * best, 2000);
  EXPECT_LE(bound, best);
  EXPECT_GT(bound, 0.997 * best);
}

TEST(OpenStage, ChangesAddUpToTheLoad) {
  for (int seed = 0; seed < 50; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Case given = random_case(random, 20, 3, 5);
    given.problem.speeds = {1, 1, 1};
    const LoadGraph graph(given.dag, given.problem);
    Assignment stage_of(20, 2);
    std::fill_n(stage_of.begin(), seed % 10, 0);
    OpenStage open(graph, stage_of, 1);
    std::vector<double> loads = stage_loads(given.dag, given.problem, stage_of);
    for (int count = 0; count < 60; ++count) {
      const int node = open.movable()[random() % open.movable().size()];
      const OpenStage::Change change = open.change_by(node);
      open.move(node);
      stage_of[node] = 3 - stage_of[node];
      const std::vector<double> before = std::exchange(loads, stage_loads(given.dag, given.problem, stage_of));
      ASSERT_NEAR(loads[1] - before[1], change.seconds + change.traffic, kSlack);
      ASSERT_NEAR(loads[2] - before[2], change.sent - change.seconds, kSlack);
      ASSERT_EQ(open.size(), std::ranges::count(stage_of, 1));
    }
  }
}

TEST(StageBeam, FindsOnlyValidAssignmentsBelowTheCeiling) {
  int found = 0;
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Case given = seed % 2 == 0 ? small_case(seed / 2) : branching_case(random, 12, 2 + seed % 5);
    const double best = checked_partition(given).bottleneck_seconds;
    Budget budget(6e5, {});
    const auto stage_of = search_by_beam(LoadGraph(given.dag, given.problem), best, 1.5 * best, budget);
    if (!stage_of) continue;
    ASSERT_TRUE(is_valid(given, *stage_of));
    ASSERT_LT(bottleneck(given, *stage_of), 1.5 * best);
    ++found;
  }
  EXPECT_GT(found, 50);
}

TEST(StageBeam, RepeatsAndCanBeStopped) {
  const Case given = cells_case(3, 4, 4);
  const LoadGraph graph(given.dag, given.problem);
  const auto search = [&](const std::stop_token& stop) {
    Budget budget(1e7, stop);
    return search_by_beam(graph, graph.seconds / 4, graph.seconds, budget);
  };
  EXPECT_EQ(search({}).value(), search({}).value());
  std::stop_source stop;
  stop.request_stop();
  EXPECT_FALSE(search(stop.get_token()));
}

TEST(Partition, NarrowsTheGapOnCellsOfParallelBranches) {
  Case given = cells_case(5, 6, 7);
  given.problem.effort = 0.02;
  const Partition quick = checked_partition(given);
  EXPECT_LT(quick.lower_bound_seconds, 0.95 * quick.bottleneck_seconds);
  given.problem.effort = 0.25;
  const Partition thorough = checked_partition(given);
  EXPECT_GT(thorough.lower_bound_seconds, 0.98 * thorough.bottleneck_seconds);
}

}  // namespace
}  // namespace stagecraft
