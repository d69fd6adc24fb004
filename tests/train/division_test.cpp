#include <gmock/gmock.h>
#include "tests/support/random_division.h"
#include "tests/support/rig.h"

namespace stagecraft::testing {
namespace {

/// STAGECRAFT_PLANS asks for a longer search.
void check_divided_plans(unsigned usually, const std::function<Rig(std::mt19937&, Recipe)>& make_rig) {
  const char* wish = std::getenv("STAGECRAFT_PLANS");
  for (unsigned seed = 0; seed < (wish != nullptr ? std::stoul(wish) : usually); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Recipe recipe{.momentum = 0.9, .weight_decay = 0.01, .seed = seed};
    if (seed % 3 == 0) recipe.clip_norm = 0.5;
    const Rig rig = make_rig(random, recipe);
    const Plan plan = random_divided_plan(random, rig.model->nodes.dag);
    Plan single = rig.plain(1, plan.micro_batches);
    single.batch = plan.batch;
    EXPECT_NO_THROW(EXPECT_LT(largest_difference(rig.train(plan), rig.train(single)), 5e-5));
  }
}

TEST(Division, NoPlanChangesWhatARandomGraphLearns) {
  check_divided_plans(60, [](std::mt19937& random, const Recipe& recipe) { return Rig(random_graph(random), recipe); });
}

TEST(Division, NorWhatADecoderLearnsWithItsDropoutAndAdapters) {
  check_divided_plans(24, [](std::mt19937& random, Recipe recipe) {
    recipe.loss = Loss::model;
    if (recipe.seed % 4 == 1) recipe.lora = 2;
    return Rig(random_decoder(random), recipe);
  });
}

}  // namespace

}  // namespace stagecraft::testing
