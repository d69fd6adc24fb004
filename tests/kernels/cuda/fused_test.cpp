#include "kernels/cuda/fused.h"

#include "tests/kernels/cuda/harness.h"
#include "tests/kernels/fused_problems.h"

namespace stagecraft::kernels::cuda {
namespace {

TEST(CudaFusedKernels, MatchFloat64) {
  for (const reference::FusedProblem& problem : reference::fused_problems(5)) {
    std::vector<float> memory = problem.memory;
    Harness harness({}, {memory});
    const auto launch = [&]<class K>(K, Dimensions grid, const typename K::Arguments& arguments) {
      harness.launch(grid, K::kThreads, K::kSharedFloats, [&](Harness::Thread& thread) { K::run(arguments, thread); });
    };
    for (const Fused& pass : problem.passes(memory.data())) launch_fused(pass, launch);
    problem.check(memory);
  }
}

}  // namespace
}  // namespace stagecraft::kernels::cuda
