#include <gtest/gtest.h>

#include "core/device/cuda/cuda_backend.h"
#include "tests/support/rig.h"

namespace stagecraft::testing {
namespace {

/// Random plans, as far as there are GPUs for them.
void hold_gpus_against_the_cpu(bool graphs) {
  int tried = 0;
  for (unsigned seed = 0; seed < 2000 && tried < 30; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Recipe recipe{.momentum = 0.9, .weight_decay = 0.01, .seed = seed};
    if (seed % 3 == 0) recipe.clip_norm = 0.5;
    // A GPU's generator draws other numbers than the CPU's.
    const Rig rig(random_graph(random, /*capturable=*/true), recipe, {.cuda_graphs = graphs});
    const Plan plan = rig.any_plan(random);
    if (plan.devices > gpu_count()) continue;
    const auto engine = rig.engine(plan, make_backend("cuda", single_process(), plan.devices));
    ASSERT_LT(largest_difference(rig.train_ahead(*engine, plan.batch), rig.expected(plan)), 1e-4);
    ++tried;
  }
  EXPECT_GT(tried, 0);
}

TEST(RealGpus, NoPlanChangesTheMaths) {
  if (gpu_count() == 0) GTEST_SKIP() << why_no_gpu();
  hold_gpus_against_the_cpu(false);
}

TEST(RealGpus, NorDoGraphs) {
  if (gpu_count() == 0) GTEST_SKIP() << why_no_gpu();
  hold_gpus_against_the_cpu(true);
}

}  // namespace
}  // namespace stagecraft::testing
