#include "core/api/file_kind.h"
#include "core/base/files.h"
#include "core/io/json.h"
#include "core/plan/plan_file.h"
#include "core/plan/profile_file.h"
#include "core/run/run_files.h"
#include "tests/support/rejects.h"
#include "tests/support/scratch.h"

namespace stagecraft::testing {
namespace {

using ::testing::ElementsAre;

Settings plan_from(const std::string& members) {
  return parse_plan(R"({"format": "stagecraft-plan", "version": 1, "model": "resnet20", )" + members + "}", "p.json");
}

TEST(PlanFile, KeepsEverySetting) {
  const Scratch folder;
  const Profile profile = uniform_profile(3, {}, 0);
  const Plan plan{
      {0, 1, 1}, {{2, 3, true}, {1, 1, false}}, 3, 24, 4, kCsvSchedule, "0F0,0B0\n", 2, 3, false, Precision::bf16, 1e9,
      2e9};
  const Settings saved = settled({.model = "resnet18", .recipe = {.steps = 7, .seed = ~0ULL}}, plan, profile.dag);
  write_plan(folder / "p.json", saved);
  const Settings read = read_plan(folder / "p.json");
  EXPECT_EQ(kind_of(folder / "p.json"), FileKind::plan);
  EXPECT_EQ(read.recipe, saved.recipe);
  EXPECT_EQ(format_plan(read, folder / "p.json"), read_file(folder / "p.json"));
  EXPECT_THAT(read.options.stage_nodes, ElementsAre(ElementsAre("stage0"), ElementsAre("stage1", "stage2")));
  EXPECT_EQ(settings_for_stage(read.options, 0), plan.stages[0]);
  EXPECT_EQ(read.options.schedule_csv, plan.schedule_csv);
  EXPECT_EQ(read.recipe.precision, Precision::bf16);
  EXPECT_EQ(read.options.overlap, false);
}

TEST(PlanFile, MovesWithTheFilesBesideIt) {
  const Scratch folder;
  std::filesystem::create_directories(folder / "a");
  write_file(folder / "a/m.pt2", "");
  write_file(folder / "data", "");
  write_plan(folder / "a/p.json", {.model = folder / "a/m.pt2", .recipe = {.data = folder / "data"}});
  std::filesystem::rename(folder / "a", folder / "b");
  EXPECT_EQ(read_plan(folder / "b/p.json").model, folder / "b/m.pt2");
  EXPECT_EQ(read_plan(folder / "b/p.json").recipe.data, folder / "data");
}

TEST(PlanFile, ARunsFolderIsNeitherAModelNorData) {
  const Scratch folder;
  for (const char* run : {"resnet20", "shapes/first"}) {
    std::filesystem::create_directories(folder / run / kCheckpointFolder);
    write_file(folder / run / kLockFile, "");
  }
  write_plan(folder / "p.json", {.model = "resnet20"});
  EXPECT_EQ(read_plan(folder / "p.json").model, "resnet20");
  EXPECT_EQ(read_plan(folder / "p.json").recipe.data, "shapes");
  write_file(folder / "shapes/1.png", "");
  EXPECT_EQ(read_plan(folder / "p.json").recipe.data, folder / "shapes");
}

TEST(PlanFile, OpensAsEditorsSaveIt) {
  const auto plan = parse_plan(
      "\xEF\xBB\xBF{\r\n\"model\": \"vgg16\", // mine\r\n\"version\": 1, \"format\": \"stagecraft-plan\"}\r\n",
      "p.json");
  EXPECT_EQ(plan.model, "vgg16");
}

TEST(PlanFile, NamesWhatIsWrong) {
  EXPECT_THAT([] { plan_from(R"("micro_batchs": 2)"); }, Rejects("p.json: \"micro_batchs\" is not a key here"));
  EXPECT_THAT([] { plan_from(R"("batch": 2.5)"); }, Rejects("\"batch\" is 2.5"));
  EXPECT_THAT([] { plan_from(R"("batch": 4294967298)"); }, Rejects("out of range"));
  EXPECT_THAT([] { plan_from(R"("training": {"optimizer": "lion"})"); }, Rejects("Use one of: sgd, adamw"));
  EXPECT_THAT([] { plan_from(R"("stages": [{"replicas": 1}])"); }, Rejects("stages[0]: the key \"nodes\" is missing"));
  EXPECT_THAT([] { parse_plan(R"({"format": "stagecraft-plan", "version": 99})", "p.json"); },
              Rejects("Use a newer Stagecraft"));
  EXPECT_THAT([] { plan_from(R"("batch": )"); }, Rejects("p.json: is not valid JSON"));
  EXPECT_THAT([] { parse_json(std::string(9999, '[') + std::string(9999, ']'), "p.json"); },
              Rejects("nested over the limit"));
}

TEST(ProfileFile, KeepsCostsAndUnlimitedRates) {
  Profile profile = uniform_profile(3, {0.25, 0.5, 0.125, 64}, 0.001);
  profile.dag.state.push_back({"w", 4, 16, {0, 2}});
  const Profile read = parse_profile(format_profile(profile), "");
  EXPECT_EQ(format_profile(read), format_profile(profile));
  EXPECT_EQ(read.machine.bandwidth, kUnlimited);
  EXPECT_EQ(read.costs[0].nodes[2].weight_grad, 0.125);
  EXPECT_THAT(read.dag.state[0].readers, ElementsAre(0, 2));
}

TEST(ProfileFile, RefusesWhatWouldMisleadThePlanner) {
  const auto changed = [](const char* pointer, const Json& value) {
    Json json = Json::parse(format_profile(uniform_profile(3, {}, 0)));
    json[Json::json_pointer(pointer)] = value;
    return [text = json.dump()] { parse_profile(text, "p.json"); };
  };
  EXPECT_THAT(changed("/tensors/1/readers/0", 0), Rejects("tensors[1]: \"readers\" must be nodes from 2 to 2"));
  EXPECT_THAT(changed("/costs/0/forward_seconds/1", -1), Rejects("none negative"));
  EXPECT_THAT(changed("/nodes/1/name", "stage0"), Rejects("its name is taken"));
  EXPECT_THAT(changed("/machine/cores", 4), Rejects("\"device_cores\" is 0"));
}

TEST(KindOfFile, NamesWhatIsWrong) {
  const Scratch folder;
  std::filesystem::create_symlink("loop", folder / "loop");
  EXPECT_THAT([&] { kind_of(folder / "loop"); }, Rejects("loop: cannot be read"));
  write_file(folder / "wide", "\xFF\xFE{");
  EXPECT_THAT([&] { kind_of(folder / "wide"); }, Rejects("wide: is in UTF-16"));
}

TEST(RunFiles, MetricsAndStatusComeBack) {
  const StepMetrics read =
      parse_metrics(format_metrics({.step = 3, .loss = std::nan(""), .utilization = {0.5, 1}, .test_accuracy = 0.75}));
  EXPECT_EQ(read.step, 3);
  EXPECT_TRUE(std::isnan(read.loss));
  EXPECT_THAT(read.utilization, ElementsAre(0.5, 1));
  EXPECT_EQ(read.test_accuracy, 0.75);
  const RunStatus status = parse_status(format_status({RunState::failed, 9, 0.5, "disk \"full\""}));
  EXPECT_EQ(status.state, RunState::failed);
  EXPECT_EQ(status.error, "disk \"full\"");
}

}  // namespace
}  // namespace stagecraft::testing
