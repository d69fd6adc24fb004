#include "core/settings/values.h"

#include <set>

#include "core/settings/loss_scale.h"
#include "tests/support/rejects.h"

namespace stagecraft::testing {
namespace {

TEST(Settings, ValuesOutOfRangeAreNamed) {
  const auto checking = [](const Recipe& recipe) { return [recipe] { check_recipe(recipe); }; };
  EXPECT_THAT(checking({.nesterov = true}), Rejects("--nesterov needs"));
  EXPECT_THAT(checking({.label_smoothing = 1.5}), Rejects("--label-smoothing is 1.5"));
  EXPECT_THAT(checking({.loss = Loss::mse, .label_smoothing = 0.1}), Rejects("only to --loss cross-entropy"));
  EXPECT_THAT(checking({.lr_switch = -1}), Rejects("--lr-switch is -1"));
  EXPECT_THAT(checking({.mean = {123.7, 116.3, 103.5}}), Rejects("--mean is 123.7. Give a number from 0 to 1"));
  EXPECT_THAT(checking({.deviation = {0}}), Rejects("--std is 0"));
  EXPECT_THAT(checking({.test_share = 1}), Rejects("--test-share is 1"));
  EXPECT_THAT([] { check_ranges({.checkpoint_every = 0}); }, Rejects("--checkpoint-every is 0"));
}

TEST(Settings, AListIsReadAsPeopleTypeIt) {
  for (const char* text : {"2,1", "2, 1", "[2, 1]", "(2,1)"})
    EXPECT_EQ(read_texts(*find_setting("replicas"), {text}), SettingValue({2, 1})) << text;
  EXPECT_THAT([] { read_texts(*find_setting("batch"), {"8", "16"}); }, Rejects("--batch is given twice"));
}

TEST(Settings, EachRowHasItsOwnNameKeyAndLabel) {
  std::set<std::string> names, keys, labels;
  for (const Setting& setting : all_settings()) {
    EXPECT_TRUE(names.emplace(setting.name).second && keys.insert(setting.key()).second) << setting.name;
    EXPECT_TRUE(labels.insert(setting.label).second) << setting.name;
    EXPECT_STRNE(setting.help, "") << setting.name;
  }
}

TEST(LossScale, HalvesOnOverflowAndDoublesAfterAQuietStretch) {
  LossScale state;
  for (int step = 0; step < 2099; ++step) state.after_step(step == 99);
  EXPECT_EQ(state, (LossScale{32'768, 1999, 1}));
  state.after_step(false);
  EXPECT_EQ(state, (LossScale{65'536, 0, 1}));
}

}  // namespace
}  // namespace stagecraft::testing
