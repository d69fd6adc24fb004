#include <gmock/gmock.h>
#include "core/elsewhere/on_machine.h"
#include "core/estimate/machine_file.h"
#include "core/estimate/rings.h"
#include "core/estimate/trust.h"
#include "core/plan/profile_file.h"
#include "core/planner/planner.h"
#include "tests/simulate/chain.h"
#include "tests/support/random_plan.h"
#include "tests/support/rejects.h"
#include "tests/support/scratch.h"

namespace stagecraft::testing {
namespace {

/// Linear layers of `side` by `side` on `rows` rows a sample, in `branches` chains that a last node joins.
Profile layers(int count, double rows, double side, int branches = 1) {
  Profile profile{.model = "layers"};
  Dag& dag = profile.dag;
  for (int node = 0; node < count; ++node) {
    dag.nodes.push_back({.name = std::to_string(node),
                         .op = "linear",
                         .splittable = true,
                         .flops = 2 * rows * side * side,
                         .moved_bytes = 8 * rows * side,
                         .saved_bytes = 4 * rows * side,
                         .product = {ProductShape::Kind::linear, 1, rows, side, side}});
    dag.tensors.push_back({node, {std::min(count, node + branches)}, true, "", 4 * rows * side});
    dag.state.push_back({.name = std::to_string(node),
                         .elements = std::llround(side * side),
                         .bytes = std::llround(4 * side * side),
                         .readers = {node}});
  }
  dag.nodes.push_back({.name = "sum", .op = "add"});
  return profile;
}

double seconds_on(const char* machine, const Profile& model, Precision precision) {
  return on_machine(model, load_machine(machine), {precision}).costs.front().nodes[1].forward;
}

TEST(Estimates, ALargeProductNearsThePeakOfItsPrecisionAndAThinOneThatOfMemory) {
  const Profile large = layers(2, 8192, 8192), thin = layers(2, 1, 8192);
  const double flops = large.dag.nodes[1].flops;
  const auto near_the_peak = ::testing::AllOf(::testing::Gt(0.65), ::testing::Lt(1));
  EXPECT_THAT(flops / seconds_on("a100-80gb", large, Precision::fp32) / 19.5e12, near_the_peak);
  EXPECT_THAT(flops / seconds_on("a100-80gb", large, Precision::tf32) / 156e12, near_the_peak);
  EXPECT_THAT(flops / seconds_on("a100-80gb", large, Precision::bf16) / 312e12, near_the_peak);
  EXPECT_THAT(flops / seconds_on("v100", large, Precision::fp16) / 125e12, near_the_peak);
  EXPECT_THAT(flops / seconds_on("v100", large, Precision::bf16) / 15.7e12, near_the_peak);
  EXPECT_GT(seconds_on("a100-80gb", thin, Precision::bf16), 2 * 8192 * 8192 / 2039e9);
  EXPECT_THAT([&] { on_machine(chain(2, 0), load_machine("h100")); }, Rejects("operation counts"));
}

TEST(Estimates, AutocastDoesNotNarrowAModelThatIsNarrowAlready) {
  Profile narrow = layers(2, 4096, 4096);
  for (DagState& it : narrow.dag.state) it.bytes /= 2;
  const auto cost = [&](Precision precision) {
    return on_machine(narrow, load_machine("h100"), {precision}).costs.front().nodes[0];
  };
  EXPECT_EQ(cost(Precision::bf16).saved_bytes, narrow.dag.nodes[0].saved_bytes);
  EXPECT_EQ(cost(Precision::bf16).forward, cost(Precision::fp32).forward);
}

TEST(Estimates, StreamsPayOnlyWhereAKernelLeavesTheGpuEmpty) {
  const auto gain = [](const Profile& model, int stages, int layer_streams) {
    const Profile profile = on_machine(model, load_machine("h100"), {Precision::fp32});
    Plan plain = plain_plan(count_of(model.dag.nodes), 1, 16),
         streams = plain_plan(count_of(model.dag.nodes), stages, 16);
    plain.batch = streams.batch = 16;
    streams.devices = 1;
    streams.stage_streams = stages;
    for (StageSettings& it : streams.stages) it.layer_streams = layer_streams;
    return simulate(profile, plain).step_seconds / simulate(profile, streams).step_seconds;
  };
  EXPECT_GT(gain(layers(16, 32, 256), 2, 1), 1.5);
  EXPECT_GT(gain(layers(16, 32, 256, 4), 1, 4), 2);
  EXPECT_NEAR(gain(layers(16, 32, 256), 1, 4), 1, 1e-9) << "a chain has no branches";
  EXPECT_LT(gain(layers(16, 8192, 4096), 2, 1), 1.05);
  EXPECT_LT(gain(layers(16, 8192, 4096, 4), 1, 4), 1.05);
}

TEST(Estimates, ACollectiveIsBoundByLatencyWhenSmallAndByItsShareOfTheNetworkWhenLarge) {
  const Machine machine = on_machine(layers(2, 1, 1), load_machine("h100")).machine;
  const Ring node = ring_of(machine, {}, 0, 8, 1), all = ring_of(machine, {}, 0, 64, 1),
             rail = ring_of(machine, {}, 0, 8, 8);
  EXPECT_NEAR(node.seconds(1000, 2), 16e-6, 4e-6);
  EXPECT_NEAR(node.seconds(1e10, 2) / node.seconds(1e10, 1), 2, 0.02);
  EXPECT_GT(node.seconds(1e10, 2), 1.75e10 / 450e9);
  EXPECT_GT(all.seconds(1000, 2), 3 * node.seconds(1000, 2));
  EXPECT_NEAR(all.bandwidth / rail.bandwidth, 8, 1e-9);
  EXPECT_LT(rail.bandwidth, 400e9 / 8);
}

TEST(Estimates, AMeasurementOnThatGpuCorrectsThem) {
  const Scratch folder;
  Settings settings{.options = {.machine = "h100"}, .recipe = {.precision = Precision::bf16}};
  Profile measured = on_machine(layers(3, 64, 4096), settings);
  for (NodeCost& it : measured.costs.back().nodes)
    it = {1.25 * it.forward, 1.25 * it.input_grad, 1.25 * it.weight_grad};
  measured.machine = {.backend = "cuda", .device = "NVIDIA H100 80GB HBM3", .precision = "bf16"};
  write_profile(folder / "measured.json", measured);
  const Profile larger = layers(8, 2048, 8192), plain = on_machine(larger, settings);
  settings.options.calibration = folder / "measured.json";
  const Profile corrected = on_machine(larger, settings);
  EXPECT_NEAR(corrected.costs[2].nodes[3].total() / plain.costs[2].nodes[3].total(), 1.25, 1e-6);
  const Plan plan = plain_plan(9, 1, 1);
  EXPECT_EQ(trust_in(plain, plan)->outside.size(), 1U);
  EXPECT_EQ(trust_in(corrected, plan)->outside.size(), 0U);

  settings.options.machine = "a100-80gb";
  EXPECT_THAT([&] { on_machine(larger, settings); }, Rejects("not measured on the machine's GPU"));
  settings.options.machine = "h100";
  settings.recipe.precision = Precision::fp32;
  EXPECT_THAT([&] { on_machine(larger, settings); }, Rejects("not measured in fp32"));
}

}  // namespace

}  // namespace stagecraft::testing
