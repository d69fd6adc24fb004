#include <gmock/gmock.h>

#include <array>
#include <bit>
#include <random>

#include "core/base/error.h"
#include "core/planner/cutter.h"
#include "tests/simulate/chain.h"
#include "tests/support/random_plan.h"

namespace stagecraft::testing {
namespace {

/// Times and bytes have nothing to do with each other.
Profile uneven_chain(std::mt19937& random, int nodes) {
  Profile profile = chain(nodes, 1);
  const auto up_to = [&](int most) { return static_cast<double>(1 + random() % most); };
  for (int node = 0; node < nodes; ++node) {
    const double seconds = up_to(9), saved = up_to(30), scratch = up_to(20), sent = up_to(8);
    profile.dag.state.push_back({.bytes = static_cast<std::int64_t>(up_to(60)), .readers = {node}});
    for (Costs& costs : profile.costs) {
      costs.nodes[node] = {1 + seconds * costs.samples, 2 * seconds * costs.samples, 0, saved * costs.samples,
                           scratch * costs.samples};
      if (node + 1 < nodes) costs.tensor_bytes[node] = sent * costs.samples;
    }
  }
  return profile;
}

bool can_plan(const Profile& profile, const PlanRequest& options, const Recipe& recipe) {
  try {
    return peak_memory(make_plan(profile, options, recipe).simulation) <= *options.memory;
  } catch (const InputError&) {
    return false;
  }
}

TEST(Fitting, APlanIsFoundWhereverAPipelineOfSingleSamplesFits) {
  constexpr int kNodes = 9;
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Profile profile = uneven_chain(random, kNodes);
    const int devices = static_cast<int>(2 + random() % 3), batch = static_cast<int>(50 + random() % 50);
    Plan plan = plain_plan(kNodes, devices, batch);
    plan.batch = batch;
    for (StageSettings& stage : plan.stages) stage.recompute = true;
    double least = kUnlimited;
    for (unsigned cuts = 0; cuts < 1U << (kNodes - 1); ++cuts) {
      if (std::popcount(cuts) != devices - 1) continue;
      for (int node = 0; node < kNodes; ++node) plan.stage_of[node] = std::popcount(cuts & ((1U << node) - 1));
      least = std::min(least, peak_memory(simulate(profile, plan)));
    }
    for (const bool dropout : {false, true}) {
      Profile model = profile;
      model.dag.random = dropout;
      EXPECT_TRUE(can_plan(model, {.devices = devices, .memory = least}, {.batch = batch}));
    }
  }
}

TEST(Fitting, AFasterNetworkNeverMakesAJobNotFit) {
  int fitting = 0, refused = 0;
  for (int seed = 110; seed < 140; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const int nodes = static_cast<int>(8 + random() % 24), devices = static_cast<int>(2 + random() % 7);
    const Profile profile = uneven_chain(random, nodes);
    PlanRequest options{.devices = devices};
    const Recipe recipe{.batch = static_cast<int>(8 + random() % 90)};
    options.memory = 76.0 * nodes / devices + static_cast<double>(random() % 150);
    bool fitted = false;
    for (const double bandwidth : {1e-2, 1.0, 1e2, 1e9}) {
      options.bandwidth = bandwidth;
      const bool fits = can_plan(profile, options, recipe);
      EXPECT_TRUE(fits || !fitted) << bandwidth;
      fitted = fits;
    }
    ++(fitted ? fitting : refused);
  }
  EXPECT_GT(fitting, 4);
  EXPECT_GT(refused, 4);
}

TEST(Fitting, ParametersOfAnyTypeAreKeptAsFloat32AndConvertedOnceAStep) {
  Profile profile = uniform_profile(2, {1, 1}, 0);
  profile.costs[0].samples = kDefaultBatch;
  const auto peak = [&](std::int64_t width, bool trained, Precision precision = Precision::fp32) {
    profile.dag.nodes[1].splittable = true;
    profile.dag.state = {{.elements = 10, .bytes = 10 * width, .readers = {1}, .trained = trained}};
    Plan plan = plain_plan(2, 1, 3, "gpipe");
    plan.precision = precision;
    return peak_memory(simulate(profile, plan, {.optimizer = Optimizer::adamw}));
  };
  EXPECT_EQ(peak(4, true), 160);
  EXPECT_EQ(peak(2, true), 160 + 20);
  EXPECT_EQ(peak(8, true), 160 + 80);
  EXPECT_EQ(peak(2, false), 20);
  EXPECT_EQ(peak(4, true, Precision::bf16), 160 + 20);
  EXPECT_EQ(peak(4, false, Precision::bf16), 40 + 20);
  EXPECT_EQ(peak(2, true, Precision::bf16), 160 + 20);
}

TEST(LongSteps, AreExtendedFromShorterOnes) {
  for (int seed = 0; seed < 5; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Profile profile = uneven_chain(random, 32);
    profile.machine = {.bandwidth = 4, .latency = 0.5};
    Plan plan = plain_plan(32, 16, 17'001, std::string(generators()[seed].name));
    if (generators()[seed].row_of != nullptr) plan.devices = 8;
    plan.batch = 2 * plan.micro_batches + std::array{0, 7, 9000}[seed % 3];
    const Simulation quick = predict(profile, plan), whole = whole_step(quick, profile, plan, {});
    EXPECT_LT(quick.traced_micro_batches, plan.micro_batches / 2);
    EXPECT_EQ(whole.traced_micro_batches, plan.micro_batches);
    EXPECT_NEAR(quick.step_seconds / whole.step_seconds, 1, 1e-3);
    EXPECT_NEAR(quick.bubble_fraction, whole.bubble_fraction, 1e-3);
    EXPECT_NEAR(peak_memory(quick) / peak_memory(whole), 1, 1e-3);
  }
}

}  // namespace
}  // namespace stagecraft::testing
