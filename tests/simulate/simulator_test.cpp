#include "core/simulate/simulator.h"

#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/random_plan.h"

namespace stagecraft::testing {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;

constexpr NodeCost kUnit{1, 1, 1, 100};

double step_of(const Profile& profile, const Plan& plan) { return simulate(profile, plan).step_seconds; }

TEST(Trace, LanesThatWorkAtOnceCountOnceForTheirDevice) {
  const Trace trace{.lanes = {LaneId{0, LaneRole::compute, 0}, LaneId{0, LaneRole::compute, 1}, LaneId{1}},
                    .spans = {{.lane = 1, .action = Action::backward, .start = 1, .end = 3},
                              {.lane = 0, .action = Action::forward, .start = 0, .end = 2},
                              {.lane = 0, .action = Action::step, .start = 4, .end = 5},
                              {.lane = 2, .action = Action::send, .start = 0, .end = 9}}};
  EXPECT_THAT(busy_seconds(trace, 2), ElementsAre(4, 0));
  EXPECT_THAT(busy_seconds(trace, 2, is_pass), ElementsAre(3, 0));
}

TEST(Simulator, BubblesAreThoseOfTheFormulas) {
  const Profile four = uniform_profile(4, kUnit, 0), eight = uniform_profile(8, kUnit, 0);
  for (const char* schedule : {"gpipe", "1f1b"}) {
    const Simulation result = simulate(four, plain_plan(4, 4, 8, schedule));
    EXPECT_DOUBLE_EQ(result.step_seconds, 3 * (8 + 3));
    EXPECT_DOUBLE_EQ(result.bubble_fraction, 3.0 / (8 + 3));
  }
  EXPECT_DOUBLE_EQ(step_of(four, plain_plan(4, 4, 8, "zb-h1")), 3 * 8 + 3);
  Plan looped = plain_plan(8, 8, 8, "interleaved");
  looped.devices = 4;
  EXPECT_DOUBLE_EQ(step_of(eight, looped), 6 * 8 + 3 * 3);
  // All that is left is the wait of the last device for its first micro-batch.
  looped.schedule = "zb-v";
  EXPECT_DOUBLE_EQ(step_of(eight, looped), 6 * 8 + 3);
  // (P - 1)(F + I - W), of stages half as large as ZB-H1's.
  looped.schedule = "interleaved-zb";
  EXPECT_DOUBLE_EQ(step_of(eight, looped), 6 * 8 + 3);
  // The published (P - 1)(F&B + B - 3W) is 6 here. It has the forward pass of a pair end with the backward pass, which
  // costs 3 more.
  looped.schedule = "dualpipe-v";
  EXPECT_DOUBLE_EQ(step_of(eight, looped), 6 * 8 + 3);
}

TEST(Simulator, ADelayDoesNotOccupyADeviceButBytesOccupyALink) {
  Profile profile = uniform_profile(2, kUnit, 0.5);
  EXPECT_DOUBLE_EQ(step_of(profile, plain_plan(2, 2, 4, "gpipe")), 3 * (4 + 1) + 2 * 0.5);
  profile.costs[0].tensor_bytes[0] = 10;
  profile.machine = {.bandwidth = 1};
  EXPECT_DOUBLE_EQ(step_of(profile, plain_plan(2, 2, 4, "gpipe")), 1 + 4 * 10 + 1 + 2 + 4 * 10 + 2);
}

TEST(Simulator, CountsATensorThatSkipsAStageAtBothEndsOnly) {
  Profile profile = uniform_profile(4, {1}, 0);
  profile.dag.tensors[0].readers = {1, 3};
  profile.costs[0].tensor_bytes[0] = 5;
  profile.machine.bandwidth = 1;
  EXPECT_THAT(simulate(profile, plain_plan(4, 4, 1)).stage_loads, ElementsAre(11, 11, 1, 11));
}

TEST(Simulator, MemoryIsFlatUnderOneForwardOneBackward) {
  const Profile profile = uniform_profile(3, kUnit, 0);
  for (const int micro_batches : {4, 64}) {
    EXPECT_THAT(simulate(profile, plain_plan(3, 3, micro_batches)).peak_memory_bytes, ElementsAre(300, 200, 100));
  }
  Plan plan = plain_plan(3, 3, 64, "gpipe");
  EXPECT_THAT(simulate(profile, plan).peak_memory_bytes, ElementsAre(6400, 6400, 6400));
  plan.stages[1].recompute = true;
  const Simulation recomputed = simulate(profile, plan);
  EXPECT_THAT(recomputed.peak_memory_bytes, ElementsAre(6400, 100, 6400));
  EXPECT_THAT(recomputed.stage_loads, ElementsAre(3, 4, 3));
}

TEST(Simulator, OverlapHidesAllButTheLastBucket) {
  Profile profile = uniform_profile(4, kUnit, 0);
  for (int node = 0; node < 4; ++node) profile.dag.state.push_back({.bytes = 1 << 20, .readers = {node}});
  profile.machine.bandwidth = 1 << 20;
  Plan plan = plain_plan(4, 1, 2);
  plan.devices = plan.stages[0].replicas = 2;
  EXPECT_DOUBLE_EQ(step_of(profile, plan), 12 + 1);
  plan.overlap = false;
  EXPECT_DOUBLE_EQ(step_of(profile, plan), 12 + 4);
}

TEST(Simulator, StageStreamsHelpUntilTheDeviceIsFull) {
  Profile gpu = uniform_profile(8, kUnit, 0);
  gpu.machine.serial_share = 0.5;
  std::vector<double> steps;
  for (const int streams : {1, 2, 4, 8}) {
    Plan plan = plain_plan(8, streams, 64);
    plan.devices = 1;
    plan.stage_streams = streams;
    steps.push_back(step_of(gpu, plan));
  }
  EXPECT_NEAR(steps[0] / steps[1], 2, 0.05);
  EXPECT_NEAR(steps[1] / steps[3], 1, 0.02);
}

TEST(Simulator, LayerStreamsHelpUntilTheCoresAreTaken) {
  Profile cpu = uniform_profile(1, kUnit, 0);
  cpu.costs[0].samples = kDefaultBatch;
  cpu.dag.nodes[0].splittable = true;
  cpu.machine = {.cores = 4, .device_cores = 4, .serial_share = 0.4, .fork_seconds = 0.01};
  std::vector<double> steps;
  for (const int streams : {1, 2, 4, 8}) {
    Plan plan = plain_plan(1, 1, 1);
    plan.stages[0].layer_streams = streams;
    steps.push_back(step_of(cpu, plan) / 3);
  }
  EXPECT_THAT(steps, ElementsAre(DoubleEq(1), DoubleEq(0.8 + 0.02), DoubleEq(0.7 + 0.04), DoubleEq(0.7 + 0.08)));
}

TEST(Simulator, TheCriticalPathAndTheBreakdownAccountForTheWholeStep) {
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Profile profile = uniform_profile(9, kUnit, 0.25);
    for (int node = 0; node < 9; ++node) profile.dag.state.push_back({.bytes = 3 << 20, .readers = {node}});
    profile.costs[0].tensor_bytes.assign(8, 1 << 20);
    profile.machine.bandwidth = profile.machine.update_rate = 4 << 20;
    const Simulation result = simulate(profile, random_plan(random, profile.dag));
    double now = 0;
    for (const int index : result.critical_path) {
      const Span& span = result.trace.spans[index];
      ASSERT_NEAR(span.start, now + (span.action == Action::receive ? 0.25 : 0), 1e-9);
      now = span.end;
    }
    EXPECT_EQ(now, result.step_seconds);
    const Breakdown& it = result.breakdown;
    EXPECT_NEAR(it.work + it.imbalance + it.bubble + it.transfers + it.reduction + it.update + it.loading, now, 1e-9);
    for (const auto& points : result.memory)
      EXPECT_EQ(std::fmod(points.back().bytes, 1 << 20), 0) << "only weights stay";
  }
  const Simulation plain = simulate(uniform_profile(4, kUnit, 0), plain_plan(4, 4, 8));
  EXPECT_EQ(plain.breakdown.work, 24);
  EXPECT_EQ(plain.breakdown.bubble, 9);
  EXPECT_EQ(plain.lane_seconds[0], 24);
}

TEST(Simulator, TheDevicesOfANodeShareItsLinkToTheOthers) {
  Profile profile = uniform_profile(2, {1}, 0);
  profile.dag.nodes[0].backward = profile.dag.nodes[1].backward = false;
  profile.costs[0].tensor_bytes[0] = 10;
  profile.machine = {.bandwidth = 10, .node_devices = 2, .network_bandwidth = 1, .network_latency = 0.5};
  Plan plan = plain_plan(2, 2, 2);
  plan.devices = 4;
  plan.stages[0].replicas = plan.stages[1].replicas = 2;
  EXPECT_DOUBLE_EQ(step_of(profile, plan), 1 + 1 + 1) << "a pipeline in each node";
  plan.device_order = {0, 2, 1, 3};
  EXPECT_DOUBLE_EQ(step_of(profile, plan), 1 + 2 * 10 + 0.5 + 1) << "a stage in each node";
}

TEST(Simulator, ARingLeavesEachNodeOnce) {
  Profile profile = uniform_profile(1, kUnit, 0);
  profile.dag.state.push_back({.bytes = 8, .readers = {0}});
  profile.machine = {.node_devices = 2, .network_bandwidth = 1};
  Plan plan = plain_plan(1, 1, 4);
  plan.devices = plan.stages[0].replicas = 4;
  EXPECT_DOUBLE_EQ(step_of(profile, plan), 3 + 2 * 3 * 8 / 4.0);
}

TEST(Simulator, LoadingHidesBehindAGpuButTakesTimeFromBusyCores) {
  Profile profile = uniform_profile(1, kUnit, 0);
  profile.load_seconds = 1.0 / kDefaultBatch;
  EXPECT_DOUBLE_EQ(step_of(profile, plain_plan(1, 1, 1)), 3);
  profile.machine = {.cores = 1, .device_cores = 1};
  EXPECT_DOUBLE_EQ(step_of(profile, plain_plan(1, 1, 1)), 4);
  profile.machine = {};
  profile.load_seconds *= 5;
  EXPECT_DOUBLE_EQ(simulate(profile, plain_plan(1, 1, 1)).breakdown.loading, 2);
}

TEST(Simulator, APutOffWeightGradientKeepsOnlyTheLayersInputAndOutputGradient) {
  Profile profile = uniform_profile(3, {1, 1, 0, 100}, 0);
  profile.costs[0].samples = kDefaultBatch;
  profile.costs[0].tensor_bytes = {10, 20};
  profile.dag.nodes[1].splittable = true;
  profile.costs[0].nodes[1] = {
      .forward = 1, .input_grad = 1, .weight_grad = 1, .saved_bytes = 100, .scratch_bytes = 150};
  const auto levels = [&](const char* schedule) {
    std::vector<double> bytes;
    const Simulation result = simulate(profile, plain_plan(3, 1, 1, schedule));
    for (const MemoryPoint& point : result.memory[0]) bytes.push_back(point.bytes);
    return bytes;
  };
  EXPECT_THAT(levels("1f1b"), ElementsAre(300, 200 + 150, 0));
  EXPECT_THAT(levels("zb-h1"), ElementsAre(300, 200 + 150, 10 + 20 + 150, 0));
}

TEST(Simulator, ACoreIsFasterWhileTheOthersRest) {
  Profile cpu = uniform_profile(2, kUnit, 0);
  cpu.machine = {.cores = 2, .device_cores = 1, .solo_share = 0.5};
  EXPECT_DOUBLE_EQ(step_of(cpu, plain_plan(2, 2, 1)), 3);
  EXPECT_DOUBLE_EQ(step_of(cpu, plain_plan(2, 2, 2, "gpipe")), 6 * 0.5 + 3);
}

TEST(Simulator, DevicesThatShareACoreSlowEachOther) {
  Profile cpu = uniform_profile(2, kUnit, 0);
  cpu.machine = {.cores = 1, .device_cores = 1};
  EXPECT_DOUBLE_EQ(step_of(cpu, plain_plan(2, 2, 8)), 2 * 3 * 8);
}

}  // namespace
}  // namespace stagecraft::testing
