// The source of the GPU's fused BatchNorm, run by the harness, which finds races and stray accesses too.

#include "kernels/cpu/batch_norm.h"
#include "tests/gpu/norm_problem.h"
#include "tests/kernels/cuda/harness.h"

namespace stagecraft::kernels::cuda {
namespace {

void check_in_harness(const NormCase& form, int multiprocessors) {
  const NormProblem problem(form, multiprocessors);
  std::vector<float> memory = problem.memory;
  Harness harness({}, {memory});
  const auto launch = [&]<class K>(K, Dimensions grid, const typename K::Arguments& arguments) {
    harness.launch(grid, K::kThreads, K::kSharedFloats, [&](Harness::Thread& thread) { K::run(arguments, thread); });
  };
  ASSERT_TRUE(can_run(problem.forward(memory.data()).pass));
  launch_norm(problem.forward(memory.data()), launch);
  launch_norm(problem.backward(memory.data()), launch);
  problem.check(memory);
}

TEST(CudaBatchNorm, MatchesFloat64) {
  for (const NormCase& form : norm_cases({{5, 8}, {700, 24}, {333, 136}})) check_in_harness(form, 2);
}

TEST(CpuBatchNorm, WithSiluMatchesFloat64) {
  for (const NormCase& form : norm_cases({{5, 8}, {333, 136}})) {
    if (!form.silu) continue;
    const NormProblem problem(form, 1);
    std::vector<float> memory = problem.memory;
    const NormForward forward = problem.forward(memory.data()).pass;
    cpu::run_forward({2}, forward.norm, forward.residual, forward.output, forward.log);
    cpu::run_backward({2}, forward.norm, problem.backward(memory.data()).pass.gradients);
    problem.check(memory);
  }
}

TEST(CudaBatchNorm, AddsUpMorePartsThanItHasThreadsFor) {
  check_in_harness({300 * 64 + 1, 36, false, true, false, 0, reference::kPoison}, 160);
}

TEST(CudaBatchNorm, LeavesToTheLibraryWhatIsNotInWholeWords) {
  alignas(16) const std::array<float, 2> data{};
  EXPECT_TRUE(can_run({{.rows = 2, .channels = 12, .input = data.data()}}));
  EXPECT_FALSE(can_run({{.rows = 2, .channels = 12, .input = data.data(), .bf16 = true}}));
  EXPECT_FALSE(can_run({{.rows = 2, .channels = 12, .input = &data[1]}}));
  EXPECT_FALSE(can_run({{.rows = std::int64_t{1} << 28, .channels = 12, .input = data.data()}}));
}

}  // namespace
}  // namespace stagecraft::kernels::cuda
