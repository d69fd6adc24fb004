#include <gmock/gmock.h>

#include "core/base/files.h"
#include "core/engine/probes/links.h"
#include "core/engine/probes/profiler.h"
#include "core/io/safetensors.h"
#include "core/run/run_control.h"
#include "core/train/loop/trainer.h"
#include "tests/device/fake_backend.h"
#include "tests/device/fake_nccl.h"
#include "tests/device/fake_queues.h"
#include "tests/support/rejects.h"
#include "tests/support/rig.h"
#include "tests/support/scratch.h"

namespace stagecraft::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;
using BackendPtr = std::shared_ptr<Backend>;

FakeQueues::Tally tally() { return FakeQueues::get().tally(); }

Plan replicated(const Rig& rig) {
  Plan plan = rig.plain(2, 4);
  plan.batch = 16;
  plan.devices = 4;
  plan.stages = {{2, 2}, {2}};
  return plan;
}

TEST(GpuSteps, StartingOneWaitsForNoDevice) {
  const Rig rig(chain_graph(4), {.clip_norm = 1});
  on_fake_gpus(0, 1, 4, [&](const BackendPtr& backend) {
    const auto engine = rig.engine(replicated(rig), backend);
    engine->train(rig.batch(0, 16), 0, 0.1);  // which tunes
    const int before = tally().host_waits;
    for (const int step : {1, 2}) engine->start(rig.batch(step, 16), step, 0.1);
    EXPECT_EQ(tally().host_waits, before);
    for (const int step : {1, 2}) EXPECT_EQ(engine->finish().trace.spans.front().step, step + 1);
    EXPECT_GT(tally().host_waits, before);
  });
}

TEST(GpuSteps, AProcessLaunchesItsCommunicationInTurns) {
  const Rig rig(chain_graph(4), {.clip_norm = 1});
  Plan plan = replicated(rig);
  plan.device_order = {0, 2, 1, 3};
  on_fake_gpus(0, 2, 4, [&](const BackendPtr& backend) {
    std::mutex mutex;
    std::vector<int> turns;
    const auto note = [&](const Instruction& it) {
      const std::scoped_lock lock(mutex);
      if (is_communication(it.action)) turns.push_back(it.turn);
    };
    rig.engine(plan, backend, {.before_instruction = note})->train(rig.batch(0, 16), 0, 0.1);
    EXPECT_GE(turns.size(), 10U);
    EXPECT_TRUE(std::ranges::is_sorted(turns));
  });
}

TEST(GpuSteps, TheTrainerRunsAheadAndSavesWhatTheCpuWould) {
  Rig rig(chain_graph(4), {.steps = 7, .momentum = 0.9}, {.cuda_graphs = true});
  Plan plan = rig.plain(2, 2);
  plan.batch = 8;
  const Scratch folder;
  const auto train_on = [&](const BackendPtr& backend, const char* name) {
    const stagecraft::Setup setup{.job = {rig.model, rig.data},
                                  .backend = backend,
                                  .request = {.options = {.checkpoint_every = 3}, .recipe = rig.recipe},
                                  .profile = rig.profile()};
    std::vector<double> losses;
    train(setup, {.plan = plan},
          {.out = folder / name,
           .should_stop = [] { return false; },
           .on_step = [&](const StepMetrics& it, std::int64_t) { losses.push_back(it.loss); },
           .warn = [](const std::string& it) { ADD_FAILURE() << it; }});
    return losses;
  };
  const auto expected = train_on(make_backend("cpu", single_process(), 2), "cpu");
  ASSERT_EQ(expected.size(), 7U);
  on_fake_gpus(0, 1, 2, [&](const BackendPtr& backend) {
    EXPECT_THAT(train_on(backend, "gpu"), ::testing::Pointwise(::testing::DoubleNear(1e-6), expected));
  });
  EXPECT_THAT(tally().faults, IsEmpty());
  // Had step 7 started before the snapshot of step 6, its update would be in it.
  const auto saved = [&](const char* run) {
    const SafetensorsFile file(checkpoint_path(folder / run, 6));
    const std::string& name = rig.model->graph.state.front().names.front();
    std::vector<std::byte> bytes(file.find(name)->bytes());
    file.read(name, 0, bytes);
    return Numbers{numbers_in(bytes, DType::float32)};
  };
  EXPECT_LT(largest_difference(saved("gpu"), saved("cpu")), 1e-6);
}

TEST(GpuSteps, ABadLossIsExplainedThoughTheNextStepHasStarted) {
  const Rig rig(chain_graph(4), {});
  on_fake_gpus(0, 1, 2, [&](const BackendPtr& backend) {
    const auto engine = rig.engine(rig.plain(2, 1), backend);
    Batch bad = rig.batch(0, 4);
    std::ranges::fill(bad.inputs.front().bytes, std::byte{0xFF});
    engine->start(std::move(bad), 0, 0.1);
    engine->start(rig.batch(1, 4), 1, 0.1);
    EXPECT_TRUE(std::isnan(engine->finish().loss));
    EXPECT_THAT(engine->explain_bad_loss().text(),
                AllOf(HasSubstr("forward pass of stage 0"), HasSubstr("batch holds NaN")));
  });
}

TEST(GpuSteps, ALostLinkOrAStallOnTheDeviceIsReported) {
  const Rig rig(chain_graph(4), {}, {.kernels = false});
  const auto train_with = [&](ncclResult_t state) {
    on_fake_gpus(0, 1, 4, [&](const BackendPtr& backend) {
      const auto engine = rig.engine(replicated(rig), backend, {.stall_seconds = 2});
      FakeQueues::get().never_drain();
      break_nccl_links(state);
      try {
        engine->train(rig.batch(0, 16), 0, 0.1);
      } catch (...) {
        FakeQueues::get().release();
        throw;
      }
    });
  };
  EXPECT_THAT([&] { train_with(ncclRemoteError); },
              ThrowsMessage<std::runtime_error>(HasSubstr("remote process exited")));
  EXPECT_THAT(
      [&] { train_with(ncclInProgress); },
      ThrowsMessage<std::runtime_error>(AllOf(HasSubstr("stalled"), HasSubstr("sync 0 has not ended on the GPU"))));
}

TEST(GpuSteps, TheProfilerTimesEveryNodeByEvents) {
  const Rig rig(chain_graph(3), {});
  on_fake_gpus(0, 1, 2, [&](const BackendPtr& backend) {
    const Costs costs = measure_costs(*rig.model, *backend, {.samples = {4}, .layer_streams = 2}).front();
    for (const NodeCost& node : costs.nodes) EXPECT_GT(node.forward * node.weight_grad, 0);
    EXPECT_LT(measure_machine(*backend, 1 << 20).bandwidth, kUnlimited);
  });
  EXPECT_THAT(tally().faults, IsEmpty());
}

TEST(GpuSteps, EveryKindOfLinkIsMeasured) {
  on_fake_gpus(0, 2, 3, [](const BackendPtr& backend) {
    std::vector<std::tuple<LinkSpeed::Kind, int, int>> found;
    for (const LinkSpeed& link : measure_links(*backend, 4096)) {
      EXPECT_TRUE(link.bytes_per_second > 0 && link.bytes_per_second < kUnlimited);
      found.emplace_back(link.kind, link.from, link.to);
    }
    using enum LinkSpeed::Kind;
    const decltype(found) expected{{upload, -1, 0}, {copy, 1, 0},    {upload, -1, 1},    {copy, 0, 1},
                                   {upload, -1, 2}, {message, 0, 2}, {reduction, -1, -1}};
    EXPECT_EQ(found, expected);
  });
  EXPECT_THAT(tally().faults, IsEmpty());
}

TEST(GpuSteps, ImagesArriveAsBytesAndEachProcessLoadsOnlyItsOwn) {
  const Scratch folder;
  for (int i = 0; i < 8; ++i) {
    std::string pixels;
    for (int value = 0; value < 8 * 8 * 3; ++value) pixels += static_cast<char>(value * (i + 3));
    std::filesystem::create_directories(folder / std::to_string(i % 2));
    write_file(folder / fmt::format("{}/{}.ppm", i % 2, i), "P6 8 8 255\n" + pixels);
  }
  const Rig rig(open_job({"resnet20", {}, {.data = folder.path()}}, Purpose::train));
  Plan plan = rig.plain(2, 2);
  plan.batch = 8;
  plan.devices = 3;
  plan.stages[0].replicas = 2;
  const auto first_loss = [&](Engine& engine, const std::function<void(const Batch&)>& look) {
    const Batch batch = Loader(rig.data, engine.feeding({.batch = 8}, /*for_training=*/true)).next();
    look(batch);
    return engine.train(batch, 0, 0.01).loss;
  };
  const double expected = first_loss(*rig.engine(plan), [](const Batch& it) { EXPECT_FALSE(it.pixel_scale); });
  on_fake_gpus(0, 3, 3, [&](const BackendPtr& backend) {
    const auto look = [&](const Batch& batch) {
      ASSERT_EQ(batch.inputs[0].type.dtype, DType::uint8);
      std::string loaded;
      for (int i = 0; i < 8; ++i) loaded += batch.inputs[0].bytes[i * 8 * 8 * 3 + 1] != std::byte() ? 'x' : '.';
      EXPECT_EQ(loaded, (std::array{"xxxx....", "x.......", "x...xxxx"}[backend->cluster().rank()]));
    };
    EXPECT_NEAR(first_loss(*rig.engine(plan, backend), look), expected, 1e-4);
  });
  EXPECT_THAT(tally().faults, IsEmpty());
}

TEST(Graphs, ReplayAttentionsDropoutWithNewMasks) {
  GraphSketch net;
  const auto shaped = [&](ValueId id, const Shape& shape) {
    net.graph.values[id].type.shape = shape;
    net.graph.values[id].dynamic.resize(shape.size());
    return id;
  };
  const Argument last{std::int64_t{2}};
  const Argument tokens =
      net.ref(shaped(net.call("unsqueeze", {{"self", net.ref(net.linear(net.input()))}, {"dim", last}}), {2, 8, 1}));
  const ValueId mixed = shaped(net.call("scaled_dot_product_attention",
                                        {{"query", tokens}, {"key", tokens}, {"value", tokens}, {"dropout_p", {0.5}}}),
                               {2, 8, 1});
  const Rig rig(net.finish(net.linear(net.call("squeeze.dim", {{"self", net.ref(mixed)}, {"dim", last}}))), {},
                {.cuda_graphs = true});
  EXPECT_TRUE(rig.model->nodes.dag.capturable);
  Plan plan = rig.plain(1, 2);
  plan.batch = 8;
  Numbers got;
  on_fake_gpus(0, 1, 1, [&](const BackendPtr& backend) { got = rig.train_ahead(*rig.engine(plan, backend), 8); });
  EXPECT_THAT(tally().faults, IsEmpty());
  EXPECT_GT(tally().most_pool_bytes, 0U);
  EXPECT_LT(largest_difference(got, rig.expected(plan)), 1e-4);
}

TEST(Graphs, ReplaceAPassByAFewLaunches) {
  const Rig rig(chain_graph(30), {}, {.cuda_graphs = true});
  on_fake_gpus(0, 1, 1, [&](const BackendPtr& backend) {
    const auto engine = rig.engine(rig.plain(1, 2), backend);
    std::vector<int> launches;
    for (int step = 0; step < 4; ++step) {
      const int before = tally().launches;
      engine->train(rig.batch(step, 8), step, 0.001);
      launches.push_back(tally().launches - before);
    }
    EXPECT_GT(launches[1], 180);
    EXPECT_LT(launches[3], 30);
  });
}

TEST(Graphs, MemoryStaysFlatUnder1F1B) {
  const Rig rig(chain_graph(4), {}, {.cuda_graphs = true});
  const auto pool_bytes = [&](int micro_batches) {
    on_fake_gpus(0, 1, 2, [&](const BackendPtr& backend) {
      const auto engine = rig.engine(rig.plain(2, micro_batches), backend);
      for (int step = 0; step < 3; ++step) engine->train(rig.batch(step, 4 * micro_batches), step, 0.01);
    });
    return tally().most_pool_bytes;
  };
  EXPECT_GT(pool_bytes(4), 0U);
  EXPECT_EQ(pool_bytes(16), pool_bytes(4));
}

TEST(Graphs, AreNotCapturedOverWhatAnEvaluationHasCast) {
  const Rig rig(chain_graph(2), {}, {.cuda_graphs = true});
  Plan plan = rig.plain(1, 2);
  plan.precision = Precision::bf16;
  on_fake_gpus(0, 1, 1, [&](const BackendPtr& backend) {
    const auto engine = rig.engine(plan, backend);
    for (int step = 0; step < 6; ++step) {
      EXPECT_TRUE(std::isfinite(engine->train(rig.batch(step, 8), step, 0.01).loss));
      if (step == 1) engine->evaluate(rig.batch(9, 8));
    }
  });
  EXPECT_THAT(tally().faults, IsEmpty());
  EXPECT_GT(tally().most_pool_bytes, 0U);
}

TEST(Graphs, RefuseAModelThatTheyCannotRepeat) {
  GraphSketch net;
  const ValueId x = net.linear(net.input());
  const Rig rig(net.finish(net.binary("mul.Tensor", x, net.ref(net.unary("rand_like", x)))), {}, {.cuda_graphs = true});
  EXPECT_THAT([&] { on_fake_gpus(0, 1, 1, [&](const BackendPtr& backend) { rig.engine(rig.plain(1, 1), backend); }); },
              Rejects("draws random numbers"));
}

}  // namespace
}  // namespace stagecraft::testing
