#include "core/train/agreement.h"

#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/random_plan.h"

namespace stagecraft::testing {
namespace {

/// After one step of AdamW from 0.
TrainedTensor stepped(const std::vector<double>& got, const std::vector<double>& wanted) {
  TrainedTensor tensor{.start = std::vector<double>(got.size()), .got_mean = got, .wanted_mean = wanted};
  for (std::size_t i = 0; i < got.size(); ++i) {
    tensor.got.push_back(-got[i] / (std::abs(got[i]) + 1e-8));
    tensor.wanted.push_back(-wanted[i] / (std::abs(wanted[i]) + 1e-8));
    tensor.wanted_square.push_back(wanted[i] * wanted[i]);
  }
  return tensor;
}

/// Two stages: a layer's weight and bias, then a bias alone.
std::vector<StageDifference> compared(const std::vector<TrainedTensor>& tensors) {
  const Dag dag{.nodes = {{}, {}},
                .state = {{.name = "weight", .readers = {0}}, {.name = "bias", .readers = {0}}, {.readers = {1}}}};
  return compare_runs(dag, plain_plan(2, 2, 1), [&](int index) { return tensors[index]; });
}

TEST(Agreement, RoundingThatAdamWScalesUpIsNoFault) {
  const TrainedTensor weight = stepped({1, -2}, {1, -2}), noise = stepped({1e-7, -2e-7}, {-1e-7, 3e-8});
  for (const StageDifference& stage : compared({weight, noise, noise})) EXPECT_LT(stage.relative, 1e-3);
}

TEST(Agreement, RealFaultsShowUnderAdamW) {
  const TrainedTensor weight = stepped({1, -2}, {1, -2}), noise = stepped({1e-7, -2e-7}, {-1e-7, 3e-8});
  const auto relative = [&](const TrainedTensor& first, const TrainedTensor& second) {
    return compared({first, second, noise})[0].relative;
  };
  EXPECT_GT(relative(stepped({2, -4}, {1, -2}), noise), 0.1) << "doubled, which AdamW's step does not show";
  EXPECT_GT(relative(weight, stepped({0, 0}, {0.01, 0.02})), 0.1) << "a small gradient that is lost";
  EXPECT_GT(relative(weight, stepped({1, 1}, {1e-7, 1e-7})), 0.1) << "a gradient where there should be none";
  EXPECT_GT(compared({weight, noise, stepped({0, 0}, {1e-4, 1e-4})})[1].relative, 0.1) << "in a faint stage";
  TrainedTensor unmoved = weight, broken = noise;
  unmoved.got = unmoved.start;
  broken.got[0] = std::nan("");
  EXPECT_GT(relative(unmoved, noise), 0.1);
  EXPECT_EQ(relative(weight, broken), kUnlimited);
}

}  // namespace
}  // namespace stagecraft::testing
