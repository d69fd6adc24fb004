#include <array>
#include <random>

#include "core/base/indices.h"
#include "core/planner/cutter.h"
#include "core/schedule/generators.h"
#include "tests/simulate/chain.h"
#include "tests/support/rejects.h"

namespace stagecraft::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Kind = Alternative::Kind;
using Reason = Alternative::Reason;

/// Each node has weights of so many bytes, and half of its backward pass is their gradient.
Profile with_weights(Profile profile, const std::vector<std::int64_t>& bytes) {
  for (int node = 0; node < count_of(profile.dag.nodes); ++node) {
    profile.dag.state.push_back({.bytes = bytes[node % bytes.size()], .readers = {node}});
    for (Costs& costs : profile.costs) costs.nodes[node].weight_grad = costs.nodes[node].input_grad;
  }
  return profile;
}

const Alternative& baseline(const PlanResult& result, Kind kind) {
  const auto found = std::ranges::find(result.alternatives, kind, &Alternative::kind);
  return result.alternatives.at(found - result.alternatives.begin());
}

TEST(Search, FindsWhatTryingEverythingFinds) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Profile profile = with_weights(chain(8, static_cast<double>(1 + random() % 8)), {100, 3000, 500});
    for (Costs& costs : profile.costs) costs.tensor_bytes.assign(7, 0.1 * costs.samples);
    const PlanRequest asked{.devices = 4, .bandwidth = std::array{1.0, 10.0, 100.0}[seed % 3]};
    double best = kUnlimited;
    for (const auto& [length, replicas] : {std::pair(1, 4), {2, 2}, {4, 1}}) {
      for (const Generator& generator : generators()) {
        for (int count = replicas; count <= 32; count *= 2) {
          PlanRequest options = asked;
          options.stages = length * (generator.row_of != nullptr && length > 1 ? 2 : 1);
          options.replicas = {replicas};
          options.schedule = generator.name;
          options.micro_batches = count;
          options.sync_streams = 1;
          best = std::min(best, make_plan(profile, options, {.batch = 64}).simulation.step_seconds);
        }
      }
    }
    EXPECT_LE(make_plan(profile, asked, {.batch = 64}).simulation.step_seconds, best * 1.0001);
  }
}

TEST(Search, SaysWhyTheBaselinesLose) {
  Profile profile = with_weights(chain(8, 1), {10, 10, 10, 10, 10, 10, 10, 5000});
  for (Costs& costs : profile.costs) costs.nodes[0].forward *= 10;
  const PlanResult result = make_plan(profile, {.devices = 2, .bandwidth = 1});
  EXPECT_FALSE(is_data_parallel(result.plan));
  EXPECT_EQ(baseline(result, Kind::one_device).reason, Reason::fewer_devices);
  EXPECT_EQ(baseline(result, Kind::data_parallel).reason, Reason::reduction);
  EXPECT_EQ(baseline(result, Kind::equal_layers).reason, Reason::imbalance);
  EXPECT_EQ(baseline(result, Kind::equal_parameters).reason, Reason::imbalance);
  EXPECT_GE(std::ranges::count(result.alternatives, Kind::runner_up, &Alternative::kind), 3);
  for (const Alternative& it : result.alternatives) {
    EXPECT_GE(it.step_seconds, result.simulation.step_seconds * (1 - 1e-6));
    EXPECT_DOUBLE_EQ(simulate(profile, it.plan).step_seconds, it.step_seconds);
  }
  EXPECT_TRUE(is_data_parallel(make_plan(profile, {.devices = 2}).plan));
  EXPECT_TRUE(make_plan(profile, options_of(result.plan, profile.dag)).alternatives.empty());
}

TEST(Search, ReplicatesAllButTheHeavyTail) {
  Profile profile = with_weights(chain(4, 0), {1, 1, 1, 100'000});
  for (Costs& costs : profile.costs)
    costs.nodes = {{3.0 * costs.samples, 3.0 * costs.samples}, {}, {}, {1.0 * costs.samples, 1.0 * costs.samples}};
  const Plan plan = make_plan(profile, {.devices = 4, .bandwidth = 1}, {.batch = 96}).plan;
  EXPECT_THAT(plan.stages, ElementsAre(StageSettings{.replicas = 3}, StageSettings{}));
}

TEST(Search, ShardsOnlyALargeOptimizerAmongTheCoresOfOneProcess) {
  const auto sharding = [](std::int64_t bytes, PlanRequest asked) {
    Profile profile = with_weights(chain(4, 0), {bytes});
    profile.machine.cores = 2;
    profile.machine.device_cores = 1;
    profile.machine.update_rate = static_cast<double>(bytes) / 10;
    asked.devices = 2;
    asked.stages = 1;
    return make_plan(profile, asked, {.batch = 8}).plan.sharding;
  };
  EXPECT_EQ(sharding(16 << 20, {}), Sharding::optimizer);
  EXPECT_EQ(sharding(1 << 20, {}), Sharding::none);
  EXPECT_EQ(sharding(16 << 20, {.shard_optimizer = false}), Sharding::none);
}

TEST(Search, MovesCutsAndThenRecomputesToFit) {
  const Profile profile = chain(12, 0);
  const PlanRequest asked{.stages = 3, .micro_batches = 8, .schedule = "1f1b"};
  const auto within = [&](double memory) {
    PlanRequest options = asked;
    options.memory = memory;
    PlanResult result = make_plan(profile, options, {.batch = 8});
    EXPECT_LE(peak_memory(result.simulation), memory);
    return result;
  };
  // The stages hold 3, 2 and 1 micro-batches, of a byte for each node.
  EXPECT_THAT(within(12).simulation.peak_memory_bytes, ElementsAre(12, 8, 4));
  const PlanResult moved = within(10);
  EXPECT_THAT(moved.plan.stages, Each(StageSettings{}));
  EXPECT_EQ(moved.bottleneck_seconds, 10);
  EXPECT_TRUE(moved.optimal);
  const PlanResult recomputed = within(5);
  EXPECT_TRUE(recomputed.plan.stages[0].recompute);
  EXPECT_FALSE(recomputed.plan.stages[2].recompute);
}

TEST(Search, SaysWhatIsTooLargeAndWhatWouldHelp) {
  const auto planning = [](const Profile& profile, const PlanRequest& options, const Recipe& recipe = {}) {
    return [profile, options, recipe] { make_plan(profile, options, recipe); };
  };
  EXPECT_THAT(planning(with_weights(chain(4, 0), {1, 1, 400, 1}), {.devices = 8, .memory = 700}),
              Rejects("the node 'stage2' alone needs 800 B"));
  EXPECT_THAT(planning(with_weights(chain(8, 0), {100}), {.devices = 2, .memory = 500}),
              Rejects("Use more than 3 devices"));
  const PlanRequest held{.stages = 2, .recompute = {false}, .micro_batches = 8, .schedule = "gpipe", .memory = 100};
  EXPECT_THAT(planning(chain(4, 0), held, {.batch = 64}),
              ::testing::ThrowsMessage<InputError>(AllOf(HasSubstr("need 128 B on device 0, for stage 0 of 2"),
                                                         HasSubstr("--recompute; or --schedule 1f1b; or --batch 32"))));
}

TEST(Search, GivesAFasterDeviceMoreWorkAndTheBetterPlace) {
  Profile profile = chain(4, 0);
  const PlanResult result =
      make_plan(profile, {.stages = 2, .micro_batches = 8, .speeds = {1, 3}, .device_order = {0, 1}});
  EXPECT_THAT(result.plan.stage_of, ElementsAre(0, 1, 1, 1));
  EXPECT_THAT(result.simulation.stage_loads, ElementsAre(32, 32));
  EXPECT_TRUE(result.optimal);
  for (Costs& costs : profile.costs) costs.nodes[0] = {9.0 * costs.samples, 9.0 * costs.samples};
  for (const Objective objective : {Objective::step_time, Objective::bottleneck})
    EXPECT_THAT(make_plan(profile, {.stages = 2, .objective = objective, .speeds = {1, 3}}).plan.device_order,
                ElementsAre(1, 0));
}

TEST(Search, LeavesOutDevicesThatWouldOnlyHoldTheOthersBack) {
  Profile profile = chain(1, 0);
  EXPECT_THAT(make_plan(profile, {.speeds = {0.1, 1, 1, 1}}, {.batch = 96}).plan.stages,
              ElementsAre(StageSettings{.replicas = 3}));
  profile.dag.batch_norm = true;
  EXPECT_THAT(make_plan(profile, {.devices = 16, .stages = 1}).plan.stages, ElementsAre(StageSettings{.replicas = 8}));
}

TEST(Search, TheSmallestBottleneckWithinTheMemoryMayTakeFewerStages) {
  // Of S stages the first holds S micro-batches, and so has no room for its node beyond 3.
  Profile profile = uniform_profile(6, {1, 1, 0, 1}, 0);
  profile.costs[0].nodes[0].saved_bytes = 10;
  const PlanResult result = make_plan(profile, {.devices = 6, .memory = 35, .objective = Objective::bottleneck});
  EXPECT_EQ(result.plan.stages.size(), 3U);
  EXPECT_EQ(result.bottleneck_seconds, 4);
  EXPECT_TRUE(result.optimal);
}

TEST(Search, UsesStreamsWhereADeviceHasRoomForThem) {
  Profile gpu = chain(8, 100);
  EXPECT_EQ(make_plan(gpu, {.devices = 1, .micro_batches = 16}).plan.stage_streams, 1);
  gpu.machine.serial_share = 0.9;
  EXPECT_GT(make_plan(gpu, {.devices = 1, .micro_batches = 16}).plan.stage_streams, 1);
}

TEST(Search, ChoosesNoMoreStreamsThanASavedPlanMayHave) {
  Profile cpu = chain(1, 0);
  cpu.dag.nodes[0].splittable = true;
  cpu.machine = {.cores = 256, .device_cores = 256, .serial_share = 0.9};
  const Plan plan = make_plan(cpu, {.devices = 1, .stages = 1, .micro_batches = 1}).plan;
  EXPECT_EQ(plan.stages[0].layer_streams, kMaxStreams);
}

TEST(Search, PlacesTheOtherBoundariesAroundAPin) {
  const PlanResult result = make_plan(chain(7, 0), {.stages = 3, .micro_batches = 8, .pinned = {{"stage0"}}});
  EXPECT_THAT(result.plan.stage_of, ElementsAre(0, 1, 1, 1, 2, 2, 2));
  EXPECT_EQ(make_plan(chain(7, 0), {.pinned = {{"stage0"}, {"stage3"}}}).plan.devices, 3);
  EXPECT_EQ(make_plan(chain(7, 0), {.devices = 2, .pinned = {{"stage0"}, {"stage3"}}}).plan.stages.size(), 3U);
  EXPECT_THAT([] { make_plan(chain(7, 0), {.stages = 2, .pinned = {{"stage0"}, {"stage3"}}}); },
              Rejects("at least 3 stages"));
}

TEST(Search, ReturnsAPlanWhenStopped) {
  std::stop_source stop;
  int reports = 0;
  const PlanResult result =
      make_plan(with_weights(chain(40, 1), {10}), {.devices = 16}, {}, stop.get_token(), [&](double) {
        ++reports;
        stop.request_stop();
      });
  EXPECT_LE(reports, 3);
  EXPECT_GT(result.simulation.step_seconds, 0);
}

}  // namespace
}  // namespace stagecraft::testing
