#include "core/planner/micro_batches.h"

#include <array>
#include <random>

#include "core/api/problems.h"
#include "core/plan/validity.h"
#include "core/planner/cutter.h"
#include "tests/simulate/chain.h"
#include "tests/support/rejects.h"
#include "tests/support/texts.h"

namespace stagecraft::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

int count_for(const Profile& profile, const PlanRequest& options, const Recipe& recipe = {}) {
  return make_plan(profile, options, recipe).plan.micro_batches;
}

TEST(MicroBatches, UnderBatchNormTheyFollowFromTheBatchAndTheLayout) {
  Profile profile = chain(8, 1);
  profile.dag.batch_norm = true;
  EXPECT_EQ(count_for(profile, {.devices = 1}), 1);
  EXPECT_EQ(count_for(profile, {.devices = 1, .stages = 2}), 1);
  EXPECT_EQ(count_for(profile, {.devices = 4, .stages = 1, .replicas = {1}}), 1);
  EXPECT_EQ(count_for(profile, {.devices = 2}), 2);
  EXPECT_EQ(count_for(profile, {.devices = 64}, {.batch = 4096}), 64);
  EXPECT_EQ(count_for(profile, {.devices = 64}), 8);
  EXPECT_EQ(count_for(profile, {.stages = 2}, {.batch = 1024}), 8);
  EXPECT_EQ(count_for(profile, {.stages = 4, .replicas = {16}}, {.batch = 8192}), 256);
  EXPECT_EQ(count_for(profile, {.stages = 2, .replicas = {3}}), 6);
  EXPECT_EQ(count_for(profile, {.stages = 2}, {.batch = 20}), 1);
  EXPECT_THAT(make_plan(profile, {.devices = 1}).count_reason.text(), HasSubstr("one device takes the batch whole"));
  EXPECT_EQ(make_plan(profile, {.devices = 1, .micro_batches = 4}).count_reason.text(), "");
  EXPECT_THAT([&] { make_plan(profile, {.devices = 1, .memory = 600}); }, Rejects("What would fit: --micro-batches 2"));
}

TEST(MicroBatches, NoTimeHasASayWhereTheResultDependsOnThem) {
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Profile profile = chain(8, 0);
    profile.dag.state.push_back({.bytes = 40, .readers = {static_cast<int>(random() % 8)}});
    profile.dag.state.push_back({.readers = {2}, .parameter = false, .trained = false, .changing = seed % 4 == 0});
    profile.dag.batch_norm = seed % 4 == 1;
    profile.dag.random = seed % 4 > 1;
    PlanRequest options{.devices = static_cast<int>(2 + random() % 3)};
    if (random() % 2 == 0) options.stages = 2;
    if (seed % 4 == 3) options.memory = 100 + random() % 200;
    const int count = count_for(profile, options, {.batch = 96});
    for (Costs& costs : profile.costs) {
      for (NodeCost& node : costs.nodes) node.forward += static_cast<double>(random() % 1000);
    }
    options.bandwidth = std::array{1e-3, 1.0, 1e9}[random() % 3];
    options.speeds.assign(*options.devices, 1);
    options.speeds.back() = 100;
    const PlanResult result = make_plan(profile, options, {.batch = 96});
    EXPECT_EQ(result.plan.micro_batches, count);
    for (const Alternative& it : result.alternatives) EXPECT_EQ(it.plan.micro_batches, count);
  }
}

TEST(MicroBatches, MemoryRaisesThemUnderDropout) {
  Profile profile = chain(8, 1);
  profile.dag.random = true;
  EXPECT_EQ(count_for(profile, {.devices = 1}), 1);
  const PlanResult result = make_plan(profile, {.devices = 1, .memory = 300});
  EXPECT_EQ(result.plan.micro_batches, 4);
  EXPECT_THAT(result.count_reason.text(), HasSubstr("to fit in 300 B"));
  EXPECT_EQ(count_for(profile, {.devices = 1, .memory = 8}, {.batch = 100}), 100);
}

TEST(MicroBatches, ABatchWhoseSamplesMeetIsSplitOnlyOnRequest) {
  Profile profile = chain(4, 0);
  profile.dag.coupling = "scores";
  EXPECT_EQ(count_for(profile, {.devices = 8}), 1);
  const PlanResult whole = make_plan(profile, {.stages = 2});
  EXPECT_EQ(whole.plan.micro_batches, 1);
  EXPECT_THAT(english(plan_warnings(profile, whole.plan, whole.simulation)), ElementsAre());
  const PlanResult asked = make_plan(profile, {.stages = 2, .micro_batches = 4});
  EXPECT_THAT(english(plan_warnings(profile, asked.plan, asked.simulation)),
              ElementsAre(HasSubstr("micro-batch of 32 samples")));
  EXPECT_THAT([&] { make_plan(profile, {.replicas = {2}}); }, Rejects("--micro-batches 2"));
  EXPECT_THAT([&] { make_plan(profile, {.schedule = "csv", .schedule_csv = "0F0,0B0,0F1,0B1"}); },
              Rejects("--micro-batches 2"));
  EXPECT_THAT([&] { make_plan(profile, {.devices = 1, .memory = 300}); }, Rejects("samples meet in the node 'scores'"));
  profile.fixed_samples = 8;
  EXPECT_EQ(make_plan(profile, {}).plan.batch, 8);
  EXPECT_EQ(count_for(profile, {}, {.batch = 24}), 3);
}

TEST(ChangingBuffer, KeepsOneCopyThatSeesTheMicroBatchesInOrder) {
  Profile profile = chain(6, 0);
  profile.dag.state.push_back({.name = "u", .readers = {1, 4}, .parameter = false, .trained = false, .changing = true});
  const PlanResult result = make_plan(profile, {.devices = 4});
  EXPECT_EQ(result.plan.stage_of[1], result.plan.stage_of[4]);
  EXPECT_THAT(result.plan.stages, Each(StageSettings{}));
  for (const Alternative& it : result.alternatives) EXPECT_EQ(divided_buffer(it.plan, profile.dag), nullptr);
  const auto planning = [&](const PlanRequest& options) {
    return [&profile, options] { make_plan(profile, options); };
  };
  EXPECT_THAT(planning({.replicas = {2}}), Rejects("--replicas 1"));
  EXPECT_THAT(planning({.cut_after = {{"stage2"}}}), Rejects("from 'stage1' to 'stage4'"));
  EXPECT_THAT(planning({.stages = 4}), Rejects("at most 3 stages"));
  EXPECT_THAT(planning({.schedule = "csv", .schedule_csv = "0F1,0F0,0B0,0B1"}), Rejects("micro-batch 1 before 0"));
  EXPECT_EQ(make_plan(profile, {.cut_after = {{"stage0"}}, .replicas = {2, 1}}).plan.devices, 3);
}

}  // namespace
}  // namespace stagecraft::testing
