#include <gmock/gmock.h>

#include "core/io/json.h"
#include "tests/data/data_folder.h"

namespace stagecraft::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

class TokenFolder : public DataFolder {
 protected:
  /// Rows of at most `longest` tokens, which are ragged if `ends` are given.
  void write(const std::vector<std::int32_t>& tokens, int longest, const Integers& ends = {},
             const Json& more = Json::object()) const {
    const Json column{
        {"name", "input_ids"}, {"type", "int32"}, {"shape", {longest}}, {"ragged", !ends.empty()}, {"pad", 1}};
    Json json{{"format", "stagecraft-tokens"},
              {"version", 1},
              {"content", "a"},
              {"train", ends.empty() ? tokens.size() / longest : ends.size()},
              {"test", 0},
              {"vocabulary", 1000},
              {"packed", false},
              {"columns", Json::array({column})}};
    json.update(more);
    add("text/tokens.json", json.dump());
    add("text/train.input_ids", bytes_of(tokens));
    if (!ends.empty()) add("text/train.input_ids.ends", bytes_of(ends));
  }

  std::shared_ptr<const Dataset> open_with(const std::string& second_input) const {
    return open("text", {.inputs = {{"input_ids"}, {second_input}}, .needs_targets = false});
  }
};

TEST_F(TokenFolder, ShortRowsArePaddedAndMaskedAndKeepTheirLengths) {
  write({5, 6, 7, 8, 1, 9}, 3, {1, 4, 6});
  const auto data = open_with("attention_mask");
  const Batch batch = data->load(Split::train, Integers{2, 0, 1}, std::nullopt);
  EXPECT_THAT(values_of<std::int64_t>(batch.inputs[0]), ElementsAre(1, 9, 1, 5, 1, 1, 6, 7, 8));
  EXPECT_THAT(values_of<std::int64_t>(batch.inputs[1]), ElementsAre(1, 1, 0, 1, 0, 0, 1, 1, 1));
  EXPECT_THAT(batch.inputs[0].lengths, ElementsAre(2, 1, 3));
  EXPECT_EQ(tokens_in(batch, data->spec()), 6);
}

TEST_F(TokenFolder, TheEndOfPackedTextIsItsTestData) {
  std::vector<std::int32_t> tokens(40);
  std::iota(tokens.begin(), tokens.end(), 0);
  write(tokens, 2, {}, {{"packed", true}});
  const auto data = open_with("labels");
  EXPECT_EQ(data->spec().train_samples, 18);
  EXPECT_THAT(values_of<std::int64_t>(all_of(*data, Split::test).inputs[1]), ElementsAre(36, 37, 38, 39));
}

TEST_F(TokenFolder, MaskingHasTheSharesOfBertAndSparesSpecialTokens) {
  constexpr int kWord = 500, kMask = 3, kSpecial = 2, kWords = 100'000;
  std::vector<std::int32_t> tokens(kWords, kWord);
  tokens.resize(kWords + 1000, kSpecial);
  write(tokens, 100, {}, {{"masking", {{"token", kMask}, {"special", {kSpecial}}}}});
  const auto data = open_with("labels");
  const Batch batch = all_of(*data, Split::train, 7);
  const Integers inputs = values_of<std::int64_t>(batch.inputs[0]), labels = values_of<std::int64_t>(batch.inputs[1]);
  double asked = 0, hidden = 0, left = 0;
  for (int i = 0; i < kWords; ++i) {
    ASSERT_TRUE(labels[i] == kWord || (labels[i] == -100 && inputs[i] == kWord));
    asked += labels[i] == kWord ? 1 : 0;
    hidden += inputs[i] == kMask ? 1 : 0;
    left += labels[i] == kWord && inputs[i] == kWord ? 1 : 0;
  }
  EXPECT_NEAR(asked / kWords, 0.15, 0.005);
  EXPECT_NEAR(hidden / asked, 0.8, 0.02);
  EXPECT_NEAR(left / asked, 0.1, 0.02);
  EXPECT_THAT(Integers(inputs.begin() + kWords, inputs.end()), Each(kSpecial));
  EXPECT_THAT(Integers(labels.begin() + kWords, labels.end()), Each(-100));
  EXPECT_EQ(all_of(*data, Split::train, 7).inputs[0].bytes, batch.inputs[0].bytes);
  EXPECT_NE(all_of(*data, Split::train, 8).inputs[0].bytes, batch.inputs[0].bytes);
}

TEST_F(TokenFolder, DamageIsRefusedWithTheFilesName) {
  const auto reading = [&] { all_of(*open_with("labels"), Split::train); };
  for (const Integers& ends : {Integers{2, 1}, Integers{4, 5}, Integers{-1, 2}, Integers{3, 6}}) {
    write({5, 6, 7, 8, 9}, 3, ends);
    EXPECT_THAT(reading, Rejects("train.input_ids"));
  }
  write({5, 6, 7, 8}, 2, {}, {{"train", 3}});
  EXPECT_THAT(reading, Rejects("train.input_ids"));
}

}  // namespace
}  // namespace stagecraft::testing
