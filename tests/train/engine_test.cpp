#include "core/engine/engine.h"

#include <gmock/gmock.h>

#include <atomic>
#include <set>
#include <thread>

#include "core/simulate/memory.h"
#include "tests/support/rig.h"

namespace stagecraft::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Engine, NoPlanChangesTheMaths) {
  for (unsigned seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Recipe recipe{.momentum = 0.9, .weight_decay = 0.01, .seed = seed};
    if (seed % 3 == 0) recipe.clip_norm = 0.5;
    const Rig rig(random_graph(random), recipe);
    const Plan plan = random_plan(random, rig.model->nodes.dag);
    Plan single = rig.plain(1, plan.micro_batches);
    single.batch = plan.batch;
    std::atomic<unsigned> calls = seed;
    const auto delay = [&](const Instruction&) {
      if (const unsigned draw = ++calls * 2654435761U >> 20; draw % 4 == 0)
        std::this_thread::sleep_for(1us * (draw % 700));
    };
    ASSERT_LT(largest_difference(rig.train(plan, {.before_instruction = delay}), rig.train(single)), 2e-5);
  }
}

TEST(Engine, TheSeedAndTheMicroBatchesDoChangeIt) {
  GraphSketch net;
  const Graph graph = net.finish(net.linear(net.dropout(net.linear(net.input()))));
  const Rig rig(graph, {}), reseeded(graph, {.seed = 1});
  EXPECT_EQ(largest_difference(rig.train(rig.plain(3, 4)), rig.train(rig.plain(3, 4))), 0);
  EXPECT_GT(largest_difference(rig.train(rig.plain(1, 4)), rig.train(rig.plain(1, 2))), 1e-3);
  EXPECT_GT(largest_difference(rig.train(rig.plain(1, 4)), reseeded.train(rig.plain(1, 4))), 1e-3);
}

TEST(Engine, EachOptimizerAllocatesWhatIsPredicted) {
  const auto predicted_and_allocated = [](const Recipe& recipe) {
    const Rig rig(open_job({"resnet20", {.kernels = false}, recipe}, Purpose::train));
    Plan plan = rig.plain(1, 1);
    plan.batch = 2;
    const auto engine = rig.engine(plan);
    engine->train(rig.batch(0, plan.batch), 0, 0.01);
    return std::pair(resident_bytes(rig.profile(), plan.precision, recipe),
                     engine->train(rig.batch(1, plan.batch), 1, 0.01).memory_bytes.front());
  };
  const auto [stateless_prediction, stateless] = predicted_and_allocated({});
  for (int index = 0; index < count_of(optimizers()); ++index) {
    SCOPED_TRACE(optimizers()[index].name);
    const auto [predicted, allocated] =
        predicted_and_allocated({.optimizer = static_cast<Optimizer>(index), .momentum = 0.9});
    EXPECT_NEAR((allocated - stateless) / (predicted - stateless_prediction), 1, 0.02);
  }
}

TEST(Engine, EveryInstructionOfTheProgramShowsInTheTrace) {
  const Rig rig(chain_graph(4), {.clip_norm = 1});
  Plan plan = rig.plain(2, 4);
  plan.schedule = "zb-h1";
  plan.devices = 3;
  plan.stages[0] = {2, 2};
  std::set<Action> actions;
  std::set<int> layer_streams;
  for (const Span& span : rig.engine(plan)->train(rig.batch(0, plan.batch), 0, 0.1).trace.spans) {
    EXPECT_LE(span.start, span.end);
    actions.insert(span.action);
    layer_streams.insert(span.layer_stream);
  }
  using enum Action;
  EXPECT_THAT(actions, ::testing::ElementsAre(forward, input_grad, weight_grad, send, receive, reduce, norm, step));
  EXPECT_GE(layer_streams.size(), 2U);
}

TEST(Engine, AWorkerThatThrowsEndsTheStepWithItsCause) {
  const Rig rig(chain_graph(3), {});
  Plan plan = rig.plain(3, 4);
  plan.devices = 4;
  plan.stages[2].replicas = 2;
  const auto fail = [](const Instruction& it) {
    if (it.action == Action::backward && it.stage == 1 && it.micro_batch == 2) throw std::runtime_error("out of luck");
  };
  const auto engine = rig.engine(plan, {.before_instruction = fail});
  EXPECT_THAT(
      [&] { engine->train(rig.batch(0, plan.batch), 0, 0.1); },
      ThrowsMessage<std::runtime_error>(HasSubstr("backward of stage 1, micro-batch 2 on device 1: out of luck")));
}

TEST(Engine, AStallIsReportedWithWhoWaitsForWhom) {
  const Rig rig(chain_graph(3), {});
  std::atomic<bool> released = false;
  const auto hang = [&](const Instruction& it) {
    if (it.stage == 1) released.wait(false);
  };
  const auto engine = rig.engine(rig.plain(3, 1), {.stall_seconds = 2, .before_instruction = hang});
  EXPECT_THAT([&] { engine->train(rig.batch(0, kDefaultBatch), 0, 0.1); },
              ThrowsMessage<std::runtime_error>(
                  AllOf(HasSubstr("the forward of stage 1, micro-batch 0 on device 1 has not ended"),
                        HasSubstr("on device 2 waits for the forward of stage 1, micro-batch 0 on device 1"))));
  released = true;
  released.notify_all();
}

}  // namespace
}  // namespace stagecraft::testing
