#include <gtest/gtest.h>

#include <numeric>

#include "core/io/json.h"
#include "core/io/json_size.h"
#include "core/model/nodes.h"
#include "core/model/pt2/pt2_types.h"
#include "core/plan/plan_file.h"
#include "core/plan/profile_file.h"
#include "core/plan/validity.h"
#include "core/run/run_files.h"
#include "tests/support/graph_sketch.h"
#include "tests/support/rejects.h"

namespace stagecraft::testing {
namespace {

TEST(Limits, JsonIsMeasuredBeforeItIsParsed) {
  const auto nested = [](int depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_NO_THROW(parse_json(nested(kMaxJsonDepth), "p.json"));
  EXPECT_THAT([&] { parse_json(nested(kMaxJsonDepth + 1), "p.json"); }, Rejects("nested over the limit of 200"));
  // Neither is valid, so a parser would have said something else.
  EXPECT_THAT([] { parse_json(std::string(999, '{'), "p.json"); }, Rejects("nested over the limit"));
  EXPECT_THAT([] { parse_json(std::string(kMaxJsonValues + 1, ','), "p.json"); }, Rejects("20 million values"));
}

TEST(Limits, StringsAndCommentsNeitherAddNorHideNesting) {
  EXPECT_EQ(measure_json(R"(["[[\"[", /* [[ " */ [1, 2]] // [[[)").depth, 2);
  EXPECT_EQ(measure_json("// \"\n[[/*/ ]] */[\"\\\\\", [").depth, 4);
}

TEST(Limits, NodesOfAProfile) {
  Json json = Json::parse(format_profile(uniform_profile(1, {}, 0)));
  json["nodes"] = Json::array_t(kMaxNodes + 1, Json::object());
  EXPECT_THAT([&] { parse_profile(json.dump(), "p.json"); }, Rejects("has 100001 nodes"));
}

TEST(Limits, NodesOfAModel) {
  GraphSketch sketch;
  ValueId last = sketch.input();
  for (int i = 0; i <= kMaxNodes; ++i) last = sketch.unary("tanh", last);
  EXPECT_THAT([&] { find_nodes(sketch.graph, last); }, Rejects("more than 100000 nodes"));
}

TEST(Limits, TensorsOfAModel) {
  const Json large{{"as_int", 100'000'000}};
  const Json meta{{"dtype", 7}, {"sizes", {large, large}}, {"strides", {large, large}}};
  EXPECT_THAT([&] { pt2::read_tensor("w", meta); }, Rejects("'w' has over 1000000000000000 elements"));
}

TEST(Limits, NumbersOfAPlan) {
  for (const auto& [key, limit] :
       {std::pair("devices", 4096), {"stage_streams", 64}, {"micro_batches", 65'536}, {"batch", 1 << 24}}) {
    const Json json{{"format", "stagecraft-plan"}, {"version", 1}, {"model", "resnet20"}, {key, limit + 1}};
    EXPECT_THAT([&] { parse_plan(json.dump(), "p.json"); }, Rejects(fmt::format("from 1 to {}", limit)));
  }
  Plan plan{.stage_of = std::vector<int>(100),
            .stages = std::vector<StageSettings>(100),
            .batch = 65'536,
            .micro_batches = 65'536};
  std::iota(plan.stage_of.begin(), plan.stage_of.end(), 0);
  EXPECT_THAT([&] { check_plan(plan, uniform_profile(100, {}, 0)); }, Rejects("limit of 4200000 passes"));
}

TEST(NewerVersion, IsSaidBeforeAnyUnknownKey) {
  const auto newer = [](const char* kind) {
    return fmt::format(R"({{"new_key": 1, "format": "stagecraft-{}", "version": 99}})", kind);
  };
  const auto says_so = Rejects("has format version 99, but this Stagecraft reads up to");
  EXPECT_THAT([&] { parse_plan(newer("plan"), "p.json"); }, says_so);
  EXPECT_THAT([&] { parse_profile(newer("profile"), "p.json"); }, says_so);
  EXPECT_THAT([&] { parse_status(newer("status")); }, says_so);
}

TEST(EditedPlan, IsTheSamePlan) {
  const Settings plan{"resnet20", {.devices = 2}, example_recipe()};
  const std::string saved = format_plan(plan, "p.json");
  std::string edited = "\xEF\xBB\xBF";
  // Json sorts the keys, which OrderedJson wrote in another order.
  for (const char c : Json::parse(saved).dump(1, '\t')) edited += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_EQ(format_plan(parse_plan(edited, "p.json"), "p.json"), saved);

  edited.replace(edited.find("momentum"), 8, "momentun");
  EXPECT_THAT([&] { parse_plan(edited, "p.json"); }, Rejects("training: \"momentun\" is not a key here"));
}

}  // namespace
}  // namespace stagecraft::testing
