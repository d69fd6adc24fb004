#include <map>
#include <random>

#include "app/gui/document/cut_table.h"
#include "app/gui/document/outline.h"
#include "app/gui/widgets/diagrams/graph_layout.h"
#include "core/api/open.h"
#include "core/api/problems.h"
#include "core/api/snapshot.h"
#include "core/api/sweeps.h"
#include "core/partition/partition.h"
#include "core/planner/cutter.h"
#include "core/planner/edits.h"
#include "tests/gui/support.h"
#include "tests/support/random_dag.h"

namespace stagecraft::gui {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Snapshot planned(Profile profile, const PlanRequest& options) {
  return plan_request({.options = options}, std::make_shared<Measurement>(std::move(profile)));
}

Profile with_random_costs(Dag dag, std::mt19937& random) {
  Profile profile{.dag = std::move(dag), .machine = {.bandwidth = 1e6}, .costs = {{}}};
  for (std::size_t node = 0; node < profile.dag.nodes.size(); ++node) {
    profile.costs[0].nodes.push_back({.forward = 1e-3 * static_cast<double>(1 + random() % 9)});
  }
  for (std::size_t tensor = 0; tensor < profile.dag.tensors.size(); ++tensor) {
    profile.costs[0].tensor_bytes.push_back(static_cast<double>(random() % 1000));
  }
  return profile;
}

TEST(MovedNodes, TakeAlongWhatTheyMust) {
  const Dag dag = branched_profile().dag;
  const StageOf stage_of{0, 0, 0, 0, 1, 1, 2, 2};
  EXPECT_EQ(with_nodes_moved(dag, stage_of, 2, 3, 1), StageOf({0, 0, 1, 1, 1, 1, 2, 2}));
  EXPECT_EQ(with_nodes_moved(dag, stage_of, 4, 5, 0), StageOf({0, 0, 0, 0, 0, 1, 2, 2}));
  EXPECT_EQ(with_nodes_moved(dag, stage_of, 3, 4, 2), StageOf({0, 0, 0, 2, 1, 2, 2, 2}));
  EXPECT_EQ(with_nodes_moved(dag, stage_of, 5, 6, 0), std::nullopt);
  EXPECT_EQ(with_nodes_moved(dag, stage_of, 0, 1, -1), std::nullopt);
}

TEST(Outline, ABlockIsOneCallOfAModule) {
  Dag dag;
  for (const char* module : {"stem", "a.0.conv", "a.0.relu", "a.0", "a.1.conv", "a.1.relu", "a1", "shared.x",
                             "shared.y", "", "shared.x", "shared.y"}) {
    dag.nodes.push_back({.module = module});
  }
  Outline outline(dag);
  const auto shown = [&] {
    std::string text;
    for (const Outline::Item& item : outline.items())
      text += item.block < 0 ? "." : '[' + outline.blocks()[item.block].path + ']';
    return text;
  };
  EXPECT_EQ(shown(), "............");
  outline.collapse_level();
  EXPECT_EQ(shown(), ".[a.0][a.1]......");
  outline.collapse_level();
  EXPECT_EQ(shown(), ".[a].[shared].[shared]");
  outline.reveal(4);
  EXPECT_EQ(shown(), ".[a.0]...[shared].[shared]");
  outline.expand_level();
  EXPECT_EQ(shown(), "............");
}

TEST(CutLine, StepsBetweenBranchesAndRunsThroughABlock) {
  //  0 | 1
  //    +---+
  //  2   3 |    where 3 is a block of four nodes
  const GraphLayout layout{.boxes = {{{0, 0, 8, 8}, 0, {0, 1}},
                                     {{10, 0, 8, 8}, 1, {1, 2}},
                                     {{0, 10, 8, 8}, 0, {2, 3}},
                                     {{10, 10, 8, 8}, 1, {3, 7}}},
                           .gaps = {-1, 9, 19},
                           .height = 18};
  const auto line = [&](const StageOf& stage_of) { return cut_line(layout, cut_of(stage_of, 0)); };
  EXPECT_THAT(line({0, 1, 0, 0, 0, 0, 0}), ElementsAre(QPointF(9, 0), QPointF(9, 9), QPointF(19, 9), QPointF(19, 18)));
  EXPECT_THAT(line({0, 1, 0, 1, 1, 1, 1}), ElementsAre(QPointF(9, 0), QPointF(9, 18)));
  EXPECT_THAT(line({0, 1, 0, 0, 1, 1, 1}), ElementsAre(QPointF(9, 0), QPointF(9, 9), QPointF(12, 9), QPointF(12, 18)));
}

TEST(CutTable, EndsInThePartitionersOptimum) {
  std::mt19937 random(7);
  for (int round = 0; round < 30; ++round) {
    const Profile profile = with_random_costs(testing::random_dag(random, 9), random);
    const Snapshot snapshot = planned(profile, {.devices = 4, .replicas = {1, 2, 1}, .schedule = "1f1b"});
    const CutTable table = make_cut_table(snapshot, cut_of(snapshot.plan.stage_of, 0));
    const PartitionProblem problem = problem_of(profile, snapshot.plan);
    ASSERT_TRUE(table.complete);
    EXPECT_EQ(count_of(table.states), *count_cuts(profile.dag, 1000) + 2);
    EXPECT_NEAR(table.states.back().best.back(), partition(profile.dag, problem).bottleneck_seconds, 1e-9);

    StageOf best(9);
    for (const int end : table.best_ends()) {
      for (int node = 0; node < 9; ++node) best[node] += static_cast<int>(!table.states[end].cut[node]);
    }
    EXPECT_NEAR(std::ranges::max(stage_loads(profile.dag, problem, best)), table.states.back().best.back(), 1e-9);
    for (int i = 1; i < count_of(table.path); ++i)
      EXPECT_TRUE(contains(table.states[table.path[i - 1]].successors, table.path[i]));
    for (const int end : table.ends) EXPECT_TRUE(contains(table.path, end));
  }
}

TEST(CutTable, KeepsToThePathAndTheFocusOnAWideGraph) {
  Dag dag;
  for (int node = 0; node < 40; ++node) dag.nodes.push_back({.name = std::to_string(node)});
  std::mt19937 random(1);
  const Snapshot snapshot = planned(with_random_costs(dag, random), {.devices = 2, .cut_after = {{"0", "1", "2"}}});
  Cut focus = cut_through(dag, {5, 17, 30, 31});
  const CutTable table = make_cut_table(snapshot, focus);
  EXPECT_FALSE(table.complete);
  EXPECT_LT(table.states.size(), 400);
  ASSERT_GE(table.find(focus), 0);
  focus[0] = true;
  EXPECT_GE(table.find(focus), 0);
  EXPECT_LT(table.states.back().best.back(), std::ranges::max(snapshot.simulation.stage_loads));
}

TEST(Problems, NameWhatLimitsThePlanAndOfferOnlyFixesThatHelp) {
  const Snapshot lopsided =
      planned(branched_profile(), {.devices = 2, .cut_after = {{"n0"}}, .micro_batches = 8, .schedule = "1f1b"});
  const Problem uneven = find_problems(lopsided).front();
  EXPECT_EQ(uneven.cause, Subject::of_stage(1));
  const auto fix = best_fix(lopsided, uneven);
  ASSERT_TRUE(fix);
  EXPECT_EQ(std::ranges::count(fix->plan.stage_of, 0), 4);
  EXPECT_DOUBLE_EQ(fix->step_seconds, simulate(lopsided.profile(), fix->plan).step_seconds);

  const Snapshot even =
      planned(branched_profile(), {.devices = 2, .stages = 2, .micro_batches = 64, .schedule = "1f1b"});
  EXPECT_EQ(find_problems(even).size(), 0);
  EXPECT_FALSE(best_fix(even, uneven));
}

TEST(Problems, AMemoryFixFitsAndABubbleFixSparesBatchNorm) {
  Profile profile = branched_profile();
  profile.dag.batch_norm = true;
  PlanRequest options{.devices = 2, .stages = 2, .recompute = {false}, .micro_batches = 8, .schedule = "gpipe"};
  const Snapshot roomy = planned(profile, options);
  const Problem bubble = find_problems(roomy).front();
  EXPECT_THAT(bubble.text.text(), HasSubstr("waits for other stages during 11%"));
  EXPECT_EQ(best_fix(roomy, bubble).value().plan.micro_batches, 8);

  options.cut_after = {{"n3"}};
  options.memory = roomy.peak_memory() / 2;
  const Snapshot tight = planned(profile, options);
  const Problem memory = find_problems(tight).front();
  EXPECT_EQ(memory.severity, Problem::Severity::error);
  EXPECT_LE(best_fix(tight, memory).value().peak_memory_bytes, *options.memory);
}

TEST(Sweeps, FollowTheBubbleFormula) {
  const Snapshot snapshot =
      planned(branched_profile(), {.devices = 2, .stages = 2, .micro_batches = 4, .schedule = "gpipe"});
  std::map<std::pair<Sweep, int>, double> rates;
  run_sweeps(snapshot, [&](const SweepPoint& point) { rates[{point.sweep, point.value}] = point.throughput; });
  const double alone = 32 / 0.024;  // samples a second on one device
  for (const int count : {1, 2, 4, 16, 128}) {
    EXPECT_NEAR(rates.at({Sweep::micro_batches, count}), 2 * alone * count / (count + 1), 1e-6) << count;
  }
  EXPECT_NEAR(rates.at({Sweep::pipeline, 1}), alone, 1e-6);
  EXPECT_NEAR(rates.at({Sweep::data_parallel, 8}), 8 * alone, 1e-6);
  EXPECT_TRUE(rates.contains({Sweep::stage_streams, 4}));
  EXPECT_TRUE(rates.contains({Sweep::layer_streams, 4}));
}

}  // namespace
}  // namespace stagecraft::gui
