#include "core/schedule/generators.h"

#include <fmt/format.h>

#include "core/schedule/schedule_csv.h"
#include "tests/support/rejects.h"

namespace stagecraft::testing {
namespace {

using ::testing::ElementsAre;

std::vector<std::string> picture(const Schedule& schedule) {
  std::vector<std::string> rows;
  for (const auto& row : schedule.rows) {
    std::string& text = rows.emplace_back();
    for (const Pass& it : row)
      text += fmt::format("{}{}{}{}", text.empty() ? "" : " ", it.stage, "FBIW"[static_cast<int>(it.action)],
                          it.micro_batch);
  }
  return rows;
}

Schedule generate(const char* name, int rows, int stages, int micro_batches) {
  return find_generator(name).generate(
      {rows, micro_batches, std::vector<int>(stages, 1), std::vector<PassCosts>(stages)});
}

TEST(Generators, GPipe) {
  EXPECT_THAT(picture(generate("gpipe", 2, 2, 3)), ElementsAre("0F0 0F1 0F2 0B0 0B1 0B2",  //
                                                               "1F0 1F1 1F2 1B0 1B1 1B2"));
}

TEST(Generators, OneForwardOneBackward) {
  EXPECT_THAT(picture(generate("1f1b", 3, 3, 4)), ElementsAre("0F0 0F1 0F2 0B0 0F3 0B1 0B2 0B3",  //
                                                              "1F0 1F1 1B0 1F2 1B1 1F3 1B2 1B3",  //
                                                              "2F0 2B0 2F1 2B1 2F2 2B2 2F3 2B3"));
  EXPECT_THAT(picture(generate("1f1b", 3, 3, 1)), ElementsAre("0F0 0B0", "1F0 1B0", "2F0 2B0"));
}

TEST(Generators, ZeroBubbleH1PutsOffLaterStagesWeightGradients) {
  EXPECT_THAT(picture(generate("zb-h1", 2, 2, 3)), ElementsAre("0F0 0F1 0I0 0W0 0F2 0I1 0W1 0I2 0W2",  //
                                                               "1F0 1I0 1F1 1I1 1W0 1F2 1I2 1W1 1W2"));
}

TEST(Generators, InterleavedTakesARoundThroughEachStage) {
  EXPECT_THAT(picture(generate("interleaved", 2, 4, 2)), ElementsAre("0F0 0F1 2F0 2F1 2B0 2B1 0B0 0B1",  //
                                                                     "1F0 1F1 3F0 3B0 3F1 3B1 1B0 1B1"));
}

TEST(Generators, ZeroBubbleVHoldsNoMoreThanOneForwardOneBackwardDoes) {
  // 1F1B's first device holds 4 micro-batches of a stage twice as large; one more half lets the V turn.
  for (const auto& row : generate("zb-v", 4, 8, 32).rows) {
    int held = 0, most = 0;
    for (const Pass& pass : row)
      most = std::max(most, held += static_cast<int>(pass.action == Action::forward) -
                                    static_cast<int>(pass.action == Action::weight_grad));
    EXPECT_LE(most, 9);
    EXPECT_EQ(row.size(), 2U * 3 * 32);
  }
}

TEST(ScheduleCsv, KeepsPassesAndPassesOverTheRest) {
  const Schedule schedule = parse_schedule_csv(
      "0UNSHARD,0F0,0SEND_F0,,0RECV_B0,(0F1;0B0)OVERLAP_F_B,0B1,0REDUCE_GRAD,0WAIT_SEND_F0,0WAIT_REDUCE_GRAD\n"
      ",1F0,1I0,1W0,1F1,1B1,1WAIT_SEND_B0,1RESHARD\n",
      "s.csv");
  EXPECT_THAT(picture(schedule), ElementsAre("0F0 0F1 0B0 0B1", "1F0 1I0 1W0 1F1 1B1"));
  EXPECT_EQ(schedule.stages, 2);
  EXPECT_EQ(schedule.micro_batches, 2);
}

TEST(ScheduleCsv, ReadsWhatSpreadsheetsSave) {
  for (const char* text : {"\xEF\xBB\xBF"
                           "0F0;0B0\r\n;1F0;1B0\r\n;;\r\n",
                           "\"0F0\", \"0B0\"\n\n1f0\t1b0", "0F0,0B0\r1F0,1B0\r"}) {
    EXPECT_THAT(picture(parse_schedule_csv(text, "")), ElementsAre("0F0 0B0", "1F0 1B0")) << text;
  }
}

TEST(ScheduleCsv, NamesWhatIsWrong) {
  const auto reading = [](const char* text) { return [text] { parse_schedule_csv(text, "s.csv"); }; };
  EXPECT_THAT(reading("0F0,0B0\n1F0,1X0"), Rejects("s.csv: line 2, cell 2: \"1X0\""));
  EXPECT_THAT(reading("0F0,0I0"), Rejects("stage 0 has the actions FI for micro-batch 0"));
  EXPECT_THAT(reading("0B0,0F0"), Rejects("the actions BF"));
  EXPECT_THAT(reading("0F0,0B0\n2F0,2B0"), Rejects("stage 1 has no action"));
  EXPECT_THAT(reading("0F0\n0B0"), Rejects("stage 0 is in the rows of both"));
  EXPECT_THAT(reading(",,\n"), Rejects("no forward or backward pass"));
}

}  // namespace
}  // namespace stagecraft::testing
