#include "core/planner/planner.h"

#include "core/api/problems.h"
#include "tests/simulate/chain.h"
#include "tests/support/rejects.h"
#include "tests/support/texts.h"

namespace stagecraft::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Planner, TradesTheBubbleAgainstTheCostOfSmallMicroBatches) {
  // A step takes (M + 1) (fixed + 128 / M), which is least at M = sqrt(128 / fixed).
  for (const auto& [fixed, best] : {std::pair(32.0, 2), {8.0, 4}, {2.0, 8}}) {
    const Plan plan = make_plan(chain(4, fixed), {.devices = 2, .stages = 2}).plan;
    EXPECT_EQ(plan.micro_batches, best);
    EXPECT_EQ(plan.schedule, "1f1b");
    EXPECT_THAT(plan.stage_of, ElementsAre(0, 0, 1, 1));
  }
}

TEST(Planner, KeepsSixteenSamplesForBatchNormAndWarnsOfFewer) {
  Profile profile = chain(4, 0);
  profile.dag.batch_norm = true;
  EXPECT_EQ(make_plan(profile, {.stages = 4}, {.batch = 32}).plan.micro_batches, 2);
  const PlanResult asked = make_plan(profile, {.stages = 4, .micro_batches = 16}, {.batch = 32});
  EXPECT_THAT(english(plan_warnings(profile, asked.plan, asked.simulation)), ElementsAre(HasSubstr("from 2 samples")));
}

TEST(Planner, ReplicatesWhenWeightsAreCheapToReduceAndPipelinesWhenNot) {
  Profile profile = chain(4, 1);
  for (int node = 0; node < 4; ++node) profile.dag.state.push_back({.bytes = 1000, .readers = {node}});
  EXPECT_THAT(make_plan(profile, {.devices = 2, .bandwidth = 1e6}).plan.stages,
              ElementsAre(StageSettings{.replicas = 2}));
  EXPECT_EQ(make_plan(profile, {.devices = 2, .schedule = "1f1b", .bandwidth = 1}).plan.stages.size(), 2U);
  EXPECT_EQ(make_plan(profile, {.devices = 2, .bandwidth = 1}).plan.stages.size(), 4U)
      << "taking turns halves the bubble";
}

TEST(Planner, AStageWithMoreReplicasGetsMoreWork) {
  const PlanResult result = make_plan(chain(6, 0), {.replicas = {2, 1}});
  EXPECT_THAT(result.plan.stage_of, ElementsAre(0, 0, 0, 0, 1, 1));
  EXPECT_EQ(result.plan.devices, 3);
  EXPECT_TRUE(result.optimal);
}

TEST(Planner, KeepsGivenCutsAndSaysThatTheyAreNotTheBest) {
  const PlanResult result = make_plan(chain(4, 0), {.cut_after = {{"stage0"}}, .micro_batches = 1});
  EXPECT_THAT(result.plan.stage_of, ElementsAre(0, 1, 1, 1));
  EXPECT_FALSE(result.optimal);
  EXPECT_DOUBLE_EQ(result.lower_bound_seconds / result.bottleneck_seconds, 2.0 / 3);
}

TEST(Planner, ItsOwnOptionsGiveThePlanAgainAndCanBeOverridden) {
  const Profile profile = chain(8, 1);
  const Plan plan =
      make_plan(profile, {.devices = 4, .stages = 4, .replicas = {2}, .recompute = {true}, .schedule = "zb-v"}).plan;
  const PlanRequest saved = options_of(plan, profile.dag);
  EXPECT_EQ(make_plan(profile, saved).plan, plan);
  const Plan fewer = make_plan(profile, override_options(saved, {.stages = 2})).plan;
  EXPECT_THAT(fewer.stages, ElementsAre(plan.stages[0], plan.stages[0]));
  EXPECT_EQ(make_plan(profile, override_options(saved, {.schedule = "gpipe"})).plan.stage_of, plan.stage_of);
}

TEST(Planner, ChoosesCudaGraphsWhereLaunchesDominate) {
  Profile profile = chain(4, 20);
  profile.dag.capturable = true;
  profile.machine = {.backend = "cuda", .serial_share = 0.9};
  const auto has_graphs = [&](int batch, PlanRequest options = {}) {
    options.devices = options.micro_batches = 1;
    return make_plan(profile, options, {.batch = batch}).plan.cuda_graphs;
  };
  EXPECT_TRUE(has_graphs(8));
  EXPECT_FALSE(has_graphs(128));
  EXPECT_TRUE(has_graphs(128, {.cuda_graphs = true}));
  EXPECT_FALSE(has_graphs(8, {.cuda_graphs = false}));
  EXPECT_FALSE(has_graphs(8, {.memory = 50}));
  profile.dag.capturable = false;
  EXPECT_FALSE(has_graphs(8));
}

TEST(Planner, NamesWhatCannotBeMet) {
  Profile profile = chain(4, 0);
  const auto planning = [&](const PlanRequest& options, const Recipe& recipe = {}) {
    return [&profile, options, recipe] { make_plan(profile, options, recipe); };
  };
  EXPECT_THAT(planning({.stages = 5}), Rejects("at most 4 stages"));
  EXPECT_THAT(planning({.stages = 2, .replicas = {1, 1, 1}}),
              Rejects("--stages makes 2 stages, but --replicas is for 3"));
  EXPECT_THAT(planning({.cut_after = {{"stage3"}}}), Rejects("leaves no node for the last stage"));
  EXPECT_THAT(planning({.micro_batches = 5}, {.batch = 4}), Rejects("only 4 samples"));
  EXPECT_THAT(planning({.devices = 0}), Rejects("--devices is 0"));
  EXPECT_THAT(planning({.stages = 2, .memory = 1}), Rejects("--memory is 1 B"));
  EXPECT_THAT(planning({.stage_nodes = {{"stage1"}, {"stage0", "stage2", "stage3"}}}),
              Rejects("from the later stage 1"));
  profile.fixed_samples = 4;
  EXPECT_EQ(make_plan(profile, {}, {.batch = 24}).plan.micro_batches, 6);
  EXPECT_THAT(planning({.micro_batches = 3}, {.batch = 24}), Rejects("dynamic_shapes=({0: torch.export.Dim.AUTO},)"));
}

TEST(Recipe, TheRateWarmsUpAndThenFollowsItsSchedule) {
  const Recipe recipe{.lr = 2, .lr_schedule = RateSchedule::cosine, .warmup_steps = 2};
  std::vector<double> rates;
  for (int step = 0; step < 5; ++step) rates.push_back(learning_rate(recipe, step, 5));
  EXPECT_THAT(rates, ::testing::Pointwise(::testing::DoubleNear(1e-12), {1.0, 2.0, 2.0, 1.5, 0.5}));
}

}  // namespace
}  // namespace stagecraft::testing
