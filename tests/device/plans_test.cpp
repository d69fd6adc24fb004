#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "tests/device/fake_backend.h"
#include "tests/device/fake_queues.h"
#include "tests/support/random_division.h"
#include "tests/support/rig.h"

namespace stagecraft::testing {
namespace {

/// A random model under a random plan, in up to three processes.
struct Trial {
  Trial(unsigned seed, bool graphs)
      : seed(seed),
        random(seed),
        rig(random_graph(random, graphs), recipe_for(seed), {.kernels = seed % 2 == 0, .cuda_graphs = graphs}),
        plan(rig.any_plan(random)),
        processes(std::min<int>(plan.devices, 1 + seed % 3)) {
    if (seed % 4 == 3) plan.precision = Precision::bf16;
    program = rig.program(plan);
  }

  static Recipe recipe_for(unsigned seed) {
    Recipe recipe{.momentum = 0.9, .weight_decay = 0.01, .seed = seed};
    if (seed % 5 < 2) recipe.clip_norm = 0.5;
    return recipe;
  }

  /// Empty if all is well.
  std::string complaint(Sites* sites = nullptr) const {
    Numbers got;
    const auto process = [&](const std::shared_ptr<Backend>& backend) {
      Engine engine(rig.model, plan, program, rig.recipe, backend);
      Numbers numbers = rig.train_ahead(engine, plan.batch);
      if (backend->cluster().is_root()) got = std::move(numbers);
    };
    on_fake_gpus(seed, processes, plan.devices, process, sites);
    if (const auto faults = FakeQueues::get().tally().faults; !faults.empty()) return faults.front();
    const double difference = largest_difference(got, rig.expected(plan));
    // On a GPU, Muon orthogonalises in bfloat16.
    const double exact = rig.recipe.optimizer == Optimizer::muon ? 5e-3 : 1e-4;
    return difference < (plan.precision == Precision::bf16 ? 0.1 : exact) ? "" : fmt::format("off by {}", difference);
  }

  unsigned seed;
  std::mt19937 random;
  Rig rig;
  Plan plan;
  int processes;
  Program program;
};

/// STAGECRAFT_PLANS asks for a longer search.
unsigned plans(unsigned usually) {
  const char* wish = std::getenv("STAGECRAFT_PLANS");
  return wish != nullptr ? std::stoul(wish) : usually;
}

TEST(StandIn, NoPlanRacesOrChangesTheMaths) {
  for (unsigned seed = 0; seed < plans(20); ++seed) {
    const std::string complaint = Trial(seed, false).complaint();
    if (!complaint.empty()) ADD_FAILURE() << "seed " << seed << ": " << complaint;
  }
}

TEST(StandIn, NorDoGraphs) {
  for (unsigned seed = 1000; seed < 1000 + plans(12); ++seed) {
    const std::string complaint = Trial(seed, true).complaint();
    if (!complaint.empty()) ADD_FAILURE() << "seed " << seed << ": " << complaint;
  }
}

TEST(StandIn, NorDoAdaptersOrMuon) {
  for (unsigned seed = 2000; seed < 2000 + plans(8); ++seed) {
    Trial trial(seed, seed % 3 == 0);
    GraphSketch net;
    ValueId x = net.input();
    for (const std::string module : {"first", "second", "third", "head"}) {
      x = net.linear(net.unary("tanh", x), net.matrix(module + ".weight"));
      net.graph.operations.back().module = module;
    }
    Recipe recipe = Trial::recipe_for(seed);
    if (seed % 2 == 0) recipe.lora = 2;
    if (seed % 2 == 1) recipe.optimizer = Optimizer::muon;
    trial.rig = Rig(net.finish(x), recipe, {.cuda_graphs = trial.rig.cuda_graphs});
    trial.plan = trial.rig.any_plan(trial.random);
    trial.processes = std::min(trial.plan.devices, 2);
    trial.program = trial.rig.program(trial.plan);
    EXPECT_EQ(trial.complaint(), "") << "seed " << seed;
  }
}

TEST(StandIn, NorDoTensorParallelismOrSharding) {
  for (unsigned seed = 3000; seed < 3000 + plans(12); ++seed) {
    Trial trial(seed, false);
    Recipe recipe = Trial::recipe_for(seed);
    recipe.loss = Loss::model;
    if (seed % 4 != 0) trial.rig = Rig(random_decoder(trial.random), recipe, {.kernels = seed % 2 == 0});
    do trial.plan = random_divided_plan(trial.random, trial.rig.model->nodes.dag);
    while (trial.plan.devices > 8);
    trial.processes = std::min<int>(trial.plan.devices, 1 + seed % 3);
    trial.program = trial.rig.program(trial.plan);
    EXPECT_EQ(trial.complaint(), "") << "seed " << seed;
  }
}

// Its kernels pack both weights and sums.
TEST(StandIn, AResNetGivesTheSameWithGraphsAsWithout) {
  const Rig rig(open_job({"resnet20"}, Purpose::train));
  Plan plan = rig.plain(2, 2);
  plan.batch = 4;
  plan.devices = 3;
  plan.stages = {{2}, {1, 2}};
  std::vector<Numbers> outcomes;
  for (const bool graphs : {false, true}) {
    plan.cuda_graphs = graphs;
    on_fake_gpus(0, 1, plan.devices, [&](const std::shared_ptr<Backend>& backend) {
      Engine engine(rig.model, plan, rig.program(plan), rig.recipe, backend);
      std::vector<double> losses;
      for (int step = 0; step < 4; ++step) losses.push_back(engine.train(rig.batch(step, plan.batch), step, 1e-3).loss);
      outcomes.push_back(rig.outcome(engine, losses));
    });
    EXPECT_THAT(FakeQueues::get().tally().faults, ::testing::IsEmpty());
  }
  EXPECT_LT(largest_difference(outcomes[1], outcomes[0]), 1e-4);
  EXPECT_NEAR(outcomes[0].back().front(), rig.engine(plan)->train(rig.batch(0, plan.batch), 0, 1e-3).loss, 1e-4);
}

/// Branches that take other streams from one micro-batch to the next, and so share their cast weights.
Trial branching_trial(unsigned seed) {
  GraphSketch net;
  const ValueId x = net.linear(net.input());
  const ValueId bias = net.state("bias", {.shape = {GraphSketch::kWidth}}, true, {});
  const ValueId biased =
      net.call("linear", {{"input", net.ref(x)}, {"weight", net.ref(net.matrix("first"))}, {"bias", net.ref(bias)}});
  const ValueId left = net.linear(biased), right = net.linear(net.linear(x));
  Trial trial(seed, false);
  trial.rig = Rig(net.finish(net.binary("add.Tensor", left, net.ref(right))), {});
  trial.plan = trial.rig.plain(1, 3);
  trial.plan.batch = 6;
  trial.plan.precision = Precision::bf16;
  trial.plan.stages[0].layer_streams = 3;
  trial.processes = 1;
  trial.program = trial.rig.program(trial.plan);
  return trial;
}

TEST(StandIn, EveryWaitAndHandOverInTheCodeIsNeeded) {
  std::set<std::string> seen, needed;
  const auto leave_each_out = [&](const std::function<std::string(Sites*)>& complaint_with) {
    Sites all;
    ASSERT_EQ(complaint_with(&all), "");
    for (const std::string& site : all.seen) {
      seen.insert(site);
      Sites without{.left_out = site};
      if (const std::string complaint = needed.contains(site) ? "" : complaint_with(&without); !complaint.empty()) {
        needed.insert(site);
        fmt::print("Without {}: {}\n", site, complaint);
      }
    }
  };
  // Which thread takes which task is up to the system, so some races need several tries.
  for (unsigned seed = 0; seed < 100 && (seed < 4 || needed != seen); ++seed) {
    for (const Trial& trial : {Trial(seed, false), branching_trial(seed)})
      leave_each_out([&](Sites* sites) { return trial.complaint(sites); });
  }
  // Only convolutions have packed sums.
  const Rig rig(open_job({"resnet20"}, Purpose::train));
  Plan plan = rig.plain(1, 2);
  plan.batch = plan.devices = plan.stages[0].replicas = 2;
  leave_each_out([&](Sites* sites) {
    const auto process = [&](const auto& backend) { rig.engine(plan, backend)->train(rig.batch(0, 2), 0, 0.01); };
    on_fake_gpus(0, 1, 2, process, sites);
    const auto faults = FakeQueues::get().tally().faults;
    return faults.empty() ? "" : faults.front();
  });
  EXPECT_EQ(needed, seen);
  EXPECT_GE(seen.size(), 19U);
}

// One line of the executor waits for all the kinds of edge that a Program has.
TEST(StandIn, SoIsEachSingleWaitBetweenTheLanesOfAStep) {
  const Rig rig(chain_graph(2), {}, {.kernels = false});
  Plan plan = rig.plain(2, 2);
  plan.batch = 8;
  plan.devices = 3;
  plan.stages[0].replicas = 2;
  const Program program = rig.program(plan);
  const auto run = [&](Sites& sites) {
    const auto process = [&](const std::shared_ptr<Backend>& backend) {
      Engine(rig.model, plan, program, rig.recipe, backend).train(rig.batch(0, plan.batch), 0, 0.1);
    };
    on_fake_gpus(0, 3, 3, process, &sites);
    return FakeQueues::get().tally().faults.size();
  };
  Sites all;
  ASSERT_EQ(run(all), 0U);
  ASSERT_EQ(all.executor_waits.size(), program.waits.size());
  ASSERT_GE(program.waits.size(), 10U);
  for (const std::string& wait : all.executor_waits) {
    Sites without{.left_out = wait};
    EXPECT_GT(run(without), 0U) << wait;
  }
}

}  // namespace
}  // namespace stagecraft::testing
