#include "kernels/cpu/kernels.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <vector>

namespace stagecraft::kernels {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::FloatEq;

TEST(Update, ClipsThenDecaysThenStepsWithMomentumAndClears) {
  std::vector<float> weights{1, 2}, gradients{3, 4}, momentum{10, 0};
  const float squared_norm = 25;
  cpu::run({weights.data(), gradients.data(), momentum.data(), nullptr, 2, &squared_norm, 1, 0.5F, 0.1F, 0.9F, 1, 1,
            false, Rule::sgd_with_momentum},
           0, 2);
  EXPECT_THAT(momentum, ElementsAre(FloatEq(9 + 0.6F + 0.1F), FloatEq(0.8F + 0.2F)));
  EXPECT_THAT(weights, ElementsAre(FloatEq(1 - 4.85F), FloatEq(1.5F)));
  EXPECT_THAT(gradients, Each(0));
}

TEST(Update, AdamWsFirstStepIsTheRateWhateverTheGradient) {
  std::vector<float> weights{1, 1}, gradients{100, -0.01F}, first(2), second(2);
  cpu::run({weights.data(), gradients.data(), first.data(), second.data(), 2, nullptr, 0, 0.5F, 0.1F, 0, 0.1F, 0.001F,
            false, Rule::adamw},
           0, 2);
  EXPECT_NEAR(weights[0], 1 - 0.05 - 0.5, 1e-5);
  EXPECT_NEAR(weights[1], 1 - 0.05 + 0.5, 1e-5);
}

TEST(DropoutMask, DropsItsShareAndIsTheSameInAnyPieces) {
  constexpr int kCount = 40'000;
  std::vector<float> whole(kCount), pieces(kCount), other(kCount);
  cpu::run({whole.data(), kCount, 7, 0.2F}, 0, kCount);
  cpu::run({pieces.data(), kCount, 7, 0.2F}, 13, kCount);
  cpu::run({pieces.data(), kCount, 7, 0.2F}, 0, 13);
  cpu::run({other.data(), kCount, 8, 0.2F}, 0, kCount);
  EXPECT_EQ(whole, pieces);
  EXPECT_NE(whole, other);
  EXPECT_NEAR(std::ranges::count(whole, 0), 0.2 * kCount, 300);
  EXPECT_EQ(std::ranges::count(whole, 0) + std::ranges::count(whole, 1.25F), kCount);
}

}  // namespace
}  // namespace stagecraft::kernels
