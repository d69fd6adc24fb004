#include "kernels/cpu/fused.h"

#include "tests/kernels/fused_problems.h"

namespace stagecraft::kernels::cpu {
namespace {

TEST(FusedKernels, MatchFloat64) {
  for (const reference::FusedProblem& problem : reference::fused_problems(61)) {
    int threads = 0;
    for (const Routines& routines : supported_routines()) {
      SCOPED_TRACE(routines.name);
      std::vector<float> memory = problem.memory;
      ++threads;
      for (const Fused& pass : problem.passes(memory.data())) run({threads, &routines}, pass);
      problem.check(memory);
    }
  }
}

TEST(FusedKernels, ActivationsHoldFarFromZeroAndKeepNaN) {
  for (const Activation kind : {Activation::gelu, Activation::tanh_gelu, Activation::silu}) {
    std::vector<float> input{-1e10F, -200, 0, 200, 1e10F, reference::kPoison}, ones(input.size(), 1),
        output(input.size());
    const auto in = [](std::vector<float>& values) { return Elements{values.data()}; };
    run({}, Activate{kind, std::ssize(input), in(input), {}, in(output)});
    EXPECT_EQ(std::vector(output.begin(), output.end() - 1), (std::vector<float>{0, 0, 0, 200, 1e10F}));
    EXPECT_TRUE(std::isnan(output.back()));
    run({}, Activate{kind, std::ssize(input), in(input), {}, {}, in(ones), in(output)});
    const std::vector<double> slopes{0, 0, 0.5, 1, 1};
    EXPECT_LE(reference::relative_error(std::span(output).first(slopes.size()), slopes), 1e-6);
  }
}

TEST(FusedKernels, CrossEntropyTakesHiddenClassesAndShowsNaNAndStrayTargets) {
  constexpr float kHidden = -std::numeric_limits<float>::infinity();
  std::vector<float> logits{0, kHidden, 0, 0, reference::kPoison, 0, 0, 0, 0}, losses(3), log_sums(6);
  const std::vector<std::int64_t> targets{0, 0, 3};
  run({}, CrossEntropyRows{3, 3, {logits.data()}, targets.data(), -100, 0, losses.data(), log_sums.data()});
  EXPECT_FLOAT_EQ(losses[0], std::numbers::ln2_v<float>);
  EXPECT_TRUE(std::isnan(losses[1]));
  EXPECT_TRUE(std::isnan(losses[2]));
}

}  // namespace
}  // namespace stagecraft::kernels::cpu
