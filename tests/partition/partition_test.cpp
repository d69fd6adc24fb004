#include "core/partition/partition.h"

#include <gmock/gmock.h>

#include <cmath>

#include "core/base/indices.h"
#include "core/partition/cut_rules.h"
#include "core/partition/search/cut_search.h"
#include "core/partition/search/load_bounds.h"
#include "core/partition/search/stage_moves.h"
#include "tests/partition/cases.h"
#include "tests/support/random_dag.h"
#include "tests/support/rejects.h"

namespace stagecraft {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

TEST(StageLoads, ATensorCostsItsMakerAndEachReadingStageOnce) {
  const Dag dag = testing::dag_of(5, {{0, 2}, {0, 3}, {0, 4}});
  const PartitionProblem problem{{1, 2, 3, 4, 5}, {100, 7, 7, 7, 7}, {1, 1, 1, 2}};
  EXPECT_THAT(stage_loads(dag, problem, {0, 1, 2, 2, 3}), ElementsAre(101, 2, 107, 52.5));
  EXPECT_THAT(stage_loads(dag, problem, {0, 0, 0, 0, 0}), ElementsAre(15, 0, 0, 0));
}

TEST(Partition, EqualsBruteForce) {
  for (int seed = 0; seed < 1200; ++seed) {
    SCOPED_TRACE(seed);
    Case given = small_case(seed);
    const double best = brute_force(given);
    const Partition result = checked_partition(given);
    ASSERT_NEAR(result.bottleneck_seconds, best, kSlack);
    ASSERT_TRUE(result.optimal);
    given.problem.effort = 1e-6 * (seed % 20);
    ASSERT_LE(checked_partition(given).lower_bound_seconds, best + kSlack);
  }
}

TEST(Partition, EqualsBruteForceWithMemoryLimitsAndFasterDevices) {
  int limited = 0, impossible = 0;
  for (int seed = 0; seed < 1200; ++seed) {
    SCOPED_TRACE(seed);
    Case given = small_case(seed);
    PartitionProblem& problem = given.problem;
    std::mt19937 random(seed);
    const auto up_to = [&](int most) { return static_cast<double>(random() % (most + 1)); };
    for (std::size_t stage = 0; stage < problem.speeds.size() && seed % 3 != 0; ++stage)
      problem.traffic_factors.push_back(1 + up_to(2));
    const double unlimited = brute_force(given);
    for (std::size_t node = 0; node < given.dag.nodes.size(); ++node) {
      problem.node_bytes.push_back(up_to(4));
      problem.saved_bytes.push_back(up_to(3));
    }
    for (std::size_t stage = 0; stage < problem.speeds.size(); ++stage)
      problem.memory.push_back({8 + up_to(14), 1 + up_to(2)});
    const double best = brute_force(given);
    if (std::isinf(best)) {
      ASSERT_FALSE(partition(given.dag, problem).fits);
      ++impossible;
      continue;
    }
    const Partition result = checked_partition(given);
    ASSERT_NEAR(result.bottleneck_seconds, best, kSlack);
    ASSERT_TRUE(result.optimal && result.fits);
    problem.effort = 1e-6 * (seed % 20);
    ASSERT_LE(partition(given.dag, problem).lower_bound_seconds, best + kSlack);
    limited += best > unlimited + kSlack ? 1 : 0;
  }
  EXPECT_GT(limited, 100);
  EXPECT_GT(impossible, 50);
}

TEST(Partition, KeepsPinnedBoundariesAndAllowedPositions) {
  const Case given = uniform_case(testing::chain_dag(8), 4, 0);
  const auto by = [&](const CutRules& rules) { return partition_by_rules(given.dag, given.problem, rules); };
  const Partition pinned = by({.section_of = {0, 1, 1, 1, 1, 1, 1, 2}});
  EXPECT_THAT(pinned.stage_of, ElementsAre(0, 1, 1, 1, 2, 2, 2, 3));
  EXPECT_EQ(pinned.lower_bound_seconds, 2);
  EXPECT_FALSE(pinned.optimal);
  const CutRules modules{.positions = std::vector{1, 3, 5, 7}};
  EXPECT_EQ(modules.most_stages(8), 5);
  EXPECT_EQ(by(modules).bottleneck_seconds, 3);
  EXPECT_THAT(by({.section_of = {0, 0, 1, 1, 1, 1, 1, 1}, .positions = std::vector{5, 7}}).stage_of,
              ElementsAre(0, 0, 1, 1, 1, 2, 2, 3));
}

TEST(Partition, SearchAndBoundsHoldWithoutAGoodStart) {
  for (int seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    const Case given = small_case(seed);
    const double best = brute_force(given);
    const LoadGraph graph(given.dag, given.problem);
    Budget budget(1e9, {});
    const SearchResult result = search_cuts(graph, AntichainDag::build(given.dag, 1000).value(), 0, 1e4, false, budget);
    ASSERT_TRUE(is_valid(given, result.stage_of.value()));
    ASSERT_NEAR(bottleneck(given, *result.stage_of), best, kSlack);
    ASSERT_NEAR(result.lower_bound, best, kSlack);
    ASSERT_LE(work_bound(graph), best + kSlack);
    ASSERT_LE(node_bound(graph, 0, budget), best + kSlack);
    ASSERT_LE(traffic_bound(graph, 0, 1e4, budget), best + kSlack);
  }
}

TEST(Partition, LowerBoundIsTrueAtAnyEffort) {
  int unproven = 0;
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Case given = random_case(random, seed % 2 == 0 ? 14 : 70, 2 + seed % 5, seed % 2 == 0 ? 5 : 40);
    given.problem.effort = 0.05;
    const Partition best = checked_partition(given);
    for (const double effort : {0.0, 1e-5, 1e-4, 1e-3}) {
      given.problem.effort = effort;
      const Partition result = checked_partition(given);
      EXPECT_LE(result.lower_bound_seconds, best.bottleneck_seconds + kSlack);
      EXPECT_GE(result.bottleneck_seconds, best.lower_bound_seconds - kSlack);
      unproven += result.optimal ? 0 : 1;
    }
  }
  EXPECT_GT(unproven, 20);
}

TEST(Partition, CutsAcrossParallelBranches) {
  // No split of the order 0 1 2 3 is even.
  Case given = uniform_case(testing::dag_of(4, {{0, 1}, {2, 3}}), 2, 0);
  given.problem.node_seconds = {1, 8, 9, 2};
  EXPECT_THAT(checked_partition(given).stage_of, ElementsAre(0, 1, 0, 1));
}

TEST(Partition, BalancesTheStagesBehindTheBottleneck) {
  Case given = uniform_case(testing::chain_dag(7), 4, 0);
  given.problem.node_seconds[0] = 50;
  EXPECT_THAT(checked_partition(given).stage_of, ElementsAre(0, 1, 1, 2, 2, 3, 3));
}

TEST(Partition, UsesFewerStagesOnlyIfAllowed) {
  Case given = uniform_case(testing::chain_dag(3), 3, 10);
  EXPECT_THAT(checked_partition(given).stage_of, ElementsAre(0, 1, 2));
  given.problem.allow_fewer = true;
  EXPECT_THAT(checked_partition(given).stage_of, Each(0));
  given = uniform_case(testing::chain_dag(3), 4, 0);
  EXPECT_THAT([&] { partition(given.dag, given.problem); }, testing::Rejects("4 stages of 3 nodes"));
}

TEST(Partition, ProvesGraphsWithManyFreeLeaves) {
  Case given = uniform_case(testing::chain_dag(60), 4, 0.25);
  for (int node = 0; node < 60; ++node) {
    given.dag.tensors[node].readers.push_back(count_of(given.dag.nodes));
    given.dag.nodes.emplace_back();
    given.problem.node_seconds.push_back(0);
  }
  const Partition result = checked_partition(given);
  EXPECT_EQ(result.bottleneck_seconds, 15.5);
  EXPECT_TRUE(result.optimal);
}

TEST(Partition, HandlesLongChains) {
  const Partition one_each = checked_partition(uniform_case(testing::chain_dag(1024), 1024, 0.5));
  EXPECT_EQ(one_each.bottleneck_seconds, 2);
  EXPECT_TRUE(one_each.optimal);
  const Partition long_stages = checked_partition(uniform_case(testing::chain_dag(20'000), 8, 0.25));
  EXPECT_EQ(long_stages.bottleneck_seconds, 2500.5);
  EXPECT_TRUE(long_stages.optimal);
}

TEST(Partition, RepeatsOnWideGraphsAndCanBeStopped) {
  std::mt19937 random(3);
  Case given = uniform_case(testing::dag_of(300, {}), 6, 0.5);
  for (int node = 0; node < 300; ++node) {
    given.problem.node_seconds[node] = 0.01 * static_cast<double>(random() % 1000);
    if (node >= 20) given.dag.tensors[node - 20].readers.push_back(node);
  }
  given.problem.effort = 0.02;
  const Partition first = checked_partition(given);
  EXPECT_EQ(checked_partition(given).stage_of, first.stage_of);
  EXPECT_LT(first.bottleneck_seconds, 1.05 * first.lower_bound_seconds);

  std::stop_source stop;
  stop.request_stop();
  given.problem.effort = 1e9;
  EXPECT_GT(checked_partition(given, stop.get_token()).bottleneck_seconds, first.bottleneck_seconds);
}

TEST(Anneal, KeepsAssignmentsValidAndNeverLoses) {
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Case given = random_case(random, 30, 2 + seed % 5, 6);
    given.problem.effort = 0;
    const Partition start = checked_partition(given);
    Budget budget(1e9, {});
    const Annealed result = anneal(LoadGraph(given.dag, given.problem), start.stage_of, 2000, 0.05, random, budget);
    EXPECT_TRUE(is_valid(given, result.last));
    EXPECT_TRUE(is_valid(given, result.best));
    EXPECT_LE(bottleneck(given, result.best), start.bottleneck_seconds);
  }
}

}  // namespace
}  // namespace stagecraft
