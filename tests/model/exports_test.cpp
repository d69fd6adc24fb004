#include <gmock/gmock.h>

#include <random>
#include <string>
#include <vector>

#include "core/export/graph_export.h"
#include "core/export/pytorch_export.h"
#include "core/partition/module_cuts.h"
#include "core/schedule/schedule_csv.h"
#include "core/simulate/simulator.h"
#include "tests/support/random_dag.h"
#include "tests/support/random_plan.h"
#include "tests/support/rejects.h"
#include "tests/support/texts.h"

namespace stagecraft::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// A chain with a node in each of these modules.
Dag chain_in(const std::vector<std::string>& modules) {
  Dag dag = chain_dag(count_of(modules));
  for (int node = 0; node < count_of(modules); ++node) dag.nodes[node].module = modules[node];
  return dag;
}

TEST(ModuleCuts, LeaveOutModulesThatAreCalledAgain) {
  EXPECT_THAT(module_boundaries(chain_in({"a", "relu", "", "relu", "b"})), ElementsAre(1, 4));
  EXPECT_THAT(module_boundaries(chain_in({"", "loop.a", "loop", "loop.a", "loop", ""})), IsEmpty());
  EXPECT_THAT(module_boundaries(chain_dag(4)), IsEmpty());
}

TEST(ModuleCuts, NameTheOutermostModuleThatIsKnownToBeCalled) {
  const Dag dag = chain_in({"stem", "list.0.a", "list.0", "list.1.a", "list.1", ""});
  EXPECT_THAT(split_points(dag, {1, 5}), ElementsAre(SplitPoint{"list.0"}, SplitPoint{"list.1", true}));
}

TEST(ModuleCuts, OneModuleServesOneCut) {
  const Dag dag = chain_in({"", "a", ""});
  EXPECT_THAT(module_boundaries(dag), ElementsAre(1));
  EXPECT_THAT(split_points(dag, {2}), ElementsAre(SplitPoint{"a", true}));
  EXPECT_THAT(split_points(dag, {1, 2}), ElementsAre(SplitPoint{"a"}, std::nullopt));
}

TEST(ModuleCuts, AnyChoiceOfBoundariesCanBeMadeTogether) {
  const std::vector<std::string> paths{"", "a", "a.x", "a.y", "b", "b.x", "b.x.y", "c", "d"};
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::vector<std::string> modules(7);
    for (std::string& module : modules) module = paths[random() % paths.size()];
    const Dag dag = chain_in(modules);
    std::vector<int> chosen = module_boundaries(dag);
    std::erase_if(chosen, [&](int) { return random() % 4 == 0; });
    std::vector<std::string> named;
    for (const auto& point : split_points(dag, chosen)) named.push_back(point.value_or(SplitPoint{}).module);
    sort_unique(named);
    std::erase(named, "");
    ASSERT_EQ(named.size(), chosen.size()) << round;
  }
}

TEST(SplitSpec, KeepsNamesAsText) {
  EXPECT_THAT(split_spec(chain_in({"a", "it's \"größer\"\\\n"}), plain_plan(2, 2, 4)),
              HasSubstr(R"(    "it's \"größer\"\\\n": SplitPoint.BEGINNING,)"));
}

TEST(SplitSpec, RefusesStagesThatDoNotRunInOrder) {
  Plan plan = plain_plan(3, 2, 4);
  plan.stage_of = {0, 1, 0};
  EXPECT_THAT([&] { split_spec(chain_in({"a", "b", "c"}), plan); },
              Rejects("'n1' in 'b' of stage 1 runs before 'n2' in 'c' of stage 0"));
}

TEST(SplitSpec, WarnsOfWhatPyTorchDoesNotDo) {
  Dag dag = chain_dag(4);
  dag.state = {{.name = "near", .readers = {0, 1}}};
  Plan plan = plain_plan(4, 2, 4);
  EXPECT_THAT(english(pytorch_warnings(dag, plan)), IsEmpty());
  dag.state.push_back({.name = "tied", .readers = {0, 3}});
  plan.stages[0].replicas = 2;
  EXPECT_THAT(english(pytorch_warnings(dag, plan)), ElementsAre(HasSubstr("replicas"), HasSubstr("'tied'")));
  EXPECT_THAT(english(pytorch_warnings(dag_of(4, {{0, 1}, {0, 3}, {2, 3}}), plain_plan(4, 4, 4))),
              ElementsAre(HasSubstr("the output of 'n0'"), HasSubstr("'n2' reads the model's inputs")));
}

TEST(ScheduleCsv, HoldsOneCopyOfThePipelineAndEveryBackwardPass) {
  Profile profile = uniform_profile(2, {1, 1, 1}, 0);
  profile.dag.nodes[0].backward = false;
  Plan plan = plain_plan(2, 2, 6);
  plan.stages[0].replicas = plan.stages[1].replicas = 2;
  plan.devices = 4;
  EXPECT_EQ(schedule_csv(profile, plan),
            "0F0,0F1,0B0,0F2,0B1,0B2\n"
            "1F0,1B0,1F1,1B1,1F2,1B2\n");
}

TEST(ScheduleCsv, ReadsBackToTheSameStep) {
  std::mt19937 random(2);
  for (int round = 0; round < 300; ++round) {
    Profile profile = uniform_profile(8, {}, 0.1);
    for (int node = 0; node < 8; ++node) {
      const auto time = [&] { return static_cast<double>(1 + random() % 9); };
      profile.costs[0].nodes[node] = {time(), time(), time()};
      profile.dag.state.push_back({.elements = 100, .bytes = 400, .readers = {node}});
    }
    profile.machine.bandwidth = 1000;
    const Plan plan = random_plan(random, profile.dag);
    Plan read_back = plan;
    read_back.schedule = kCsvSchedule;
    read_back.schedule_csv = schedule_csv(profile, plan);
    ASSERT_DOUBLE_EQ(simulate(profile, read_back).step_seconds, simulate(profile, plan).step_seconds) << round;
    ASSERT_EQ(schedule_csv(profile, read_back), read_back.schedule_csv) << round;
  }
}

TEST(GraphExport, MarksStagesAndWhatCrossesBetweenThem) {
  const std::string dot = graph_dot(dag_of(3, {{0, 1}, {0, 2}}), {0, 0, 1});
  EXPECT_THAT(dot, HasSubstr(R"(2 [label="n2\nstage 1" fillcolor="#f5d999"];)"));
  EXPECT_THAT(dot, HasSubstr("  0 -> 1;\n  0 -> 2 [penwidth=3];\n"));
}

TEST(GraphExport, KeepsNamesAsText) {
  const std::string svg = graph_svg(chain_in({R"(\N &lt; <b> "];größer\)", "not UTF-8: \xff"}));
  EXPECT_THAT(svg, HasSubstr(R"(>\N &amp;lt; &lt;b&gt; &quot;];größer\</text>)"));
}

TEST(GraphExport, RefusesToDrawPastItsLimit) {
  Dag dag = chain_dag(1000);
  for (int reader = 2; reader < 1000; ++reader) dag.tensors[0].readers.push_back(reader);
  EXPECT_THAT([&] { graph_svg(dag); }, Rejects("its edges pass 498501 rows"));
  EXPECT_THAT([] { graph_svg(chain_dag(kMaxDrawnNodes + 1)); }, Rejects("it has 5001 nodes"));
}

}  // namespace
}  // namespace stagecraft::testing
