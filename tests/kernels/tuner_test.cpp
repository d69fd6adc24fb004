#include "kernels/tuner.h"

#include <gmock/gmock.h>

#include <map>

#include "kernels/cpu/convolver.h"

namespace stagecraft::kernels {
namespace {

Tiling matrix_with(int rows) { return {Algorithm::matrix, {rows, 1, 1}}; }

/// Each tiling takes the listed seconds in turn, and then the last of them.
Choice choice_among(std::map<Tiling, std::vector<double>> seconds, std::map<Tiling, int>& runs) {
  std::vector<Tiling> tilings;
  for (const auto& entry : seconds) tilings.push_back(entry.first);
  return choose_fastest(tilings, [&](const Tiling& tiling) -> Trial {
    return [&, tiling] { return seconds[tiling][std::min<std::size_t>(runs[tiling]++, seconds[tiling].size() - 1)]; };
  });
}

TEST(Tuner, MeasurementDecidesAndASlowFirstRunDoesNot) {
  std::map<Tiling, int> runs;
  const Choice choice =
      choice_among({{{}, {0.004}}, {matrix_with(1), {0.00105}}, {matrix_with(2), {0.5, 0.001}}}, runs);
  EXPECT_EQ(choice.tiling, matrix_with(2));
  EXPECT_EQ(choice.seconds, 0.001);
  EXPECT_EQ(choice.library_seconds, 0.004);
  EXPECT_LT(runs[Tiling{}], runs[matrix_with(1)]);
}

TEST(Tuner, TheLibraryStaysUnlessItIsBeaten) {
  std::map<Tiling, int> runs;
  EXPECT_EQ(choice_among({{{}, {1}}, {matrix_with(1), {1}}, {matrix_with(2), {3}}}, runs).tiling, Tiling{});
}

TEST(Tuner, TheCostModelLeavesAFewAndAlwaysTheLibrary) {
  std::vector<Candidate> candidates{{{Algorithm::winograd_2}, 130}, {{Algorithm::winograd_4}, 900}};
  for (int rows = 1; rows < 20; ++rows) candidates.push_back({matrix_with(rows), 100.0 + rows});
  EXPECT_THAT(shortlist(candidates), ::testing::ElementsAre(Tiling{}, matrix_with(1), matrix_with(2), matrix_with(3),
                                                            matrix_with(4), Tiling{Algorithm::winograd_2}));
}

TEST(Tuner, TheCostModelPrefersWinogradOnlyWhereChannelsPayForIt) {
  const auto convolver = cpu::make_convolver("test", {});
  const auto cheapest = [&](int inputs) {
    const Axis side{32, 3, 1, 1};
    return shortlist(convolver->candidates({16, side, side, inputs, 64}, Product::forward)).at(1).algorithm;
  };
  EXPECT_EQ(cheapest(64), Algorithm::winograd_4);
  EXPECT_EQ(cheapest(1), Algorithm::matrix);
}

TEST(Tuner, MicroBatchesOfSimilarSizeShareAChoice) {
  const Axis side{32, 3, 1, 1};
  for (const int samples : {16, 21, 128}) EXPECT_EQ(timed_shape({samples, side, side, 64, 64}).samples, 4);
  EXPECT_EQ(timed_shape({130, side, side, 64, 64}, true).samples, 128);
  EXPECT_EQ(timed_shape({7, side, side, 64, 64}).samples, 4);
  EXPECT_EQ(timed_shape({64, {1024, 3}, {1024, 3}, 64, 64}).samples, 1);
}

}  // namespace
}  // namespace stagecraft::kernels
