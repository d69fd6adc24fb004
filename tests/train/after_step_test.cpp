#include "core/train/loop/after_step.h"

#include <gmock/gmock.h>

#include <algorithm>
#include "core/train/loop/data_wait.h"

namespace stagecraft::testing {
namespace {

using ::testing::ElementsAre;

TEST(AfterStep, TheUsualCases) {
  using enum Chore;
  EXPECT_THAT(chores_after({}), ElementsAre(record));
  EXPECT_THAT(chores_after({.agenda = {.checkpoint = true}, .evaluation_due = true, .has_test_data = true}),
              ElementsAre(take_snapshot, write_snapshot, evaluate, record));
  EXPECT_THAT(chores_after({.is_last = true, .has_test_data = true}),
              ElementsAre(save, wait_until_saved, evaluate, record));
  EXPECT_THAT(chores_after({.is_last = true, .has_test_data = true, .evaluation_changes_state = true}),
              ElementsAre(evaluate, record, save, wait_until_saved));
  EXPECT_THAT(chores_after({.agenda = {.pause = true}}), ElementsAre(take_snapshot, record, write_snapshot, pause));
  EXPECT_THAT(chores_after({.agenda = {.stop = true, .pause = true}, .evaluation_due = true, .has_test_data = true}),
              ElementsAre(record));
}

TEST(AfterStep, NoCombinationLosesAStepOrRunsAheadOfTheWeightsThatItNeeds) {
  using enum Chore;
  for (unsigned bits = 0; bits < 1U << 10; ++bits) {
    SCOPED_TRACE(bits);
    const auto bit = [bits](int index) { return (bits >> index & 1) != 0; };
    const StepFacts facts{{bit(0), bit(1), bit(2), bit(3), bit(4)}, bit(5), bit(6), bit(7), bit(8), bit(9)};
    const std::vector<Chore> chores = chores_after(facts);
    const auto place = [&](Chore chore) { return std::ranges::find(chores, chore) - chores.begin(); };
    const auto has = [&](Chore chore) { return place(chore) < std::ssize(chores); };
    const bool ends = facts.is_last || facts.agenda.stop;

    EXPECT_EQ(std::ranges::count(chores, record), 1);
    EXPECT_TRUE(!facts.is_last || has(save));
    EXPECT_TRUE(!has(pause) || (!ends && place(write_snapshot) < place(pause)));
    EXPECT_TRUE(!has(evaluate) || place(evaluate) < place(record)) << "its line holds the test figures";
    EXPECT_TRUE(!has(evaluate) || !facts.evaluation_changes_state ||
                place(evaluate) < std::min(place(take_snapshot), place(save)));
    EXPECT_TRUE(!may_run_ahead(facts) || (!ends && !has(evaluate) && !has(take_snapshot) && !has(fail_on_data)));
  }
}

TEST(DataWait, TellsOnceOfASteadyWaitAndNotOfAHiccup) {
  DataWait wait;
  std::vector<double> told;
  for (int step = 0; step < 100; ++step) {
    if (const auto share = wait.add(step == 3 || step >= 50 ? 0.5 : 0, 1)) told.push_back(*share);
  }
  EXPECT_THAT(told, ElementsAre(0.5));
}

}  // namespace
}  // namespace stagecraft::testing
