#include <QProcess>
#include <cmath>

#include "app/gui/common/command.h"
#include "app/gui/runs/command_line.h"
#include "app/gui/runs/history.h"
#include "app/gui/runs/nvml.h"
#include "core/api/command_line.h"
#include "core/planner/correction.h"
#include "tests/gui/stored_run.h"

namespace stagecraft::gui {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Series, AnOutlineKeepsEachColumnsExtremes) {
  Series series;
  const auto value = [](int step) { return step % 977 == 0 ? qQNaN() : std::sin(step * 0.37) * (step % 1013); };
  for (int step = 0; step < 100'000; ++step) series.append(step, value(step));
  const std::vector<QPointF> outline = series.outline(10'000, 90'000, 100);
  ASSERT_EQ(outline.size(), 202);
  EXPECT_EQ(outline.front().x(), 9'999);
  EXPECT_EQ(outline.back().x(), 90'000);
  for (int column = 0; column < 100; ++column) {
    double low = qInf();
    double high = -qInf();
    for (int step = 10'000 + 800 * column; step < 10'800 + 800 * column; ++step) {
      low = std::fmin(low, value(step));
      high = std::fmax(high, value(step));
    }
    EXPECT_EQ(std::fmin(outline[1 + 2 * column].y(), outline[2 + 2 * column].y()), low);
    EXPECT_EQ(std::fmax(outline[1 + 2 * column].y(), outline[2 + 2 * column].y()), high);
  }
}

TEST(History, ReadsOnlyWholeLinesAndLeavesOutADamagedOne) {
  const testing::Scratch folder;
  const std::string lines = format_metrics({.step = 1, .loss = 2}) + format_metrics({.step = 2, .loss = 1});
  History history(text_of(folder / kMetricsFile));
  write_file(folder / kMetricsFile, lines.substr(0, lines.size() - 9));
  history.read();
  EXPECT_THAT(history.loss.points(), ElementsAre(QPointF(1, 2)));
  write_file(folder / kMetricsFile, lines + "{\"step\": \n" + format_metrics({.step = 4, .loss = 3}));
  history.read();
  EXPECT_THAT(history.loss.points(), ElementsAre(QPointF(1, 2), QPointF(2, 1), QPointF(4, 3)));
  EXPECT_THAT(history.damage().toStdString(), HasSubstr("metrics.jsonl:3"));
}

TEST(History, ExportsARunsNameAsText) {
  const testing::Scratch folder;
  const auto run = folder / "=a,\"b\"";
  std::filesystem::create_directory(run);
  write_file(run / kMetricsFile, R"({"step":1,"epoch":1,"loss":null,"utilization":[0.5,1],"version":1})"
                                 "\n"
                                 R"({"step":2,"epoch":1,"loss":0.125,"test_accuracy":0.75})"
                                 "\n");
  write_metrics_csv({text_of(run)}, text_of(folder / "out.csv"));
  EXPECT_EQ(read_file(folder / "out.csv"), R"(run,step,epoch,loss,utilization_0,utilization_1,test_accuracy
"'=a,""b""",1,1,,0.5,1,
"'=a,""b""",2,1,0.125,,,0.75
)");
}

/// Eight steps under the real costs, of which the first two and one other are slow.
Trace measured_steps(const Profile& real, const Plan& plan) {
  const Trace one = simulate(real, plan).trace;
  Trace trace{one.lanes};
  for (int step = 0; step < 8; ++step) {
    const double stretch = step < 2 || step == 6 ? 5 : 1;
    for (Span span : one.spans) {
      span.step = step;
      span.start = 100 * step + stretch * span.start;
      span.end = 100 * step + stretch * span.end;
      trace.spans.push_back(span);
    }
  }
  return trace;
}

TEST(Correction, RecoversEachStagesPassesWhateverTheSchedule) {
  for (const std::string schedule : {"gpipe", "1f1b", "zb-h1"}) {
    for (const bool recompute : {false, true}) {
      SCOPED_TRACE(schedule + (recompute ? " with recomputation" : ""));
      PlanRequest options = even_plan().options;
      options.schedule = schedule;
      options.recompute = {recompute};
      // Only a zero-bubble schedule times the two gradients apart.
      const Profile real = slowed_profile(2, 3, schedule == "zb-h1" ? 0.5 : 3);
      const Plan plan = make_plan(branched_profile(), options).plan;
      const Profile corrected = corrected_profile(branched_profile(), plan, {}, measured_steps(real, plan));
      for (int node = 0; node < 8; ++node) {
        for (const auto pass : {&NodeCost::forward, &NodeCost::input_grad, &NodeCost::weight_grad}) {
          EXPECT_NEAR(corrected.costs[0].nodes[node].*pass, real.costs[0].nodes[node].*pass, 1e-9) << node;
        }
      }
    }
  }
}

TEST(Correction, GivesAFasterPlanWithTheSameMaths) {
  const Profile real = slowed_profile(3, 3, 3);
  const PlanResult ran = make_plan(real, even_plan().options, even_plan().recipe);
  const Replanning result = replan(even_plan(), branched_profile(), measured_steps(real, ran.plan));
  EXPECT_NEAR(result.current_seconds, ran.simulation.step_seconds, 1e-9);
  EXPECT_LT(simulate(real, result.best.plan).step_seconds, 0.9 * ran.simulation.step_seconds);
  EXPECT_EQ(result.file.recipe.batch, 256);
  EXPECT_EQ(result.file.options.micro_batches, 8);
  EXPECT_EQ(result.file.options.devices, 2);
}

TEST(Nvml, ReadsAGpuByItsUuidFromAFakeLibrary) {
  Nvml nvml(FAKE_NVML);
  const GpuReading reading = nvml.read("GPU-fake-a");
  EXPECT_EQ(reading.utilization, 0.35);
  ASSERT_TRUE(reading.memory);
  EXPECT_EQ(reading.memory->used_bytes, 1 << 30);
  EXPECT_EQ(reading.memory->total_bytes, 16.0 * (1 << 30));
  for (const GpuReading& none : {nvml.read("GPU-elsewhere"), Nvml("libno-such-library.so").read("GPU-fake-a")}) {
    EXPECT_FALSE(none.utilization || none.memory);
  }
}

TEST(Nvml, KeepsOneFigureWhenTheOtherFails) {
  Nvml nvml(FAKE_NVML);
  EXPECT_FALSE(nvml.read("GPU-fake-mig").utilization);
  EXPECT_TRUE(nvml.read("GPU-fake-mig").memory);
  EXPECT_EQ(nvml.read("GPU-fake-closed").utilization, 0.5);
  EXPECT_FALSE(nvml.read("GPU-fake-closed").memory);
}

TEST(CommandLine, SaysAllThatThePlanFileDoes) {
  const testing::Scratch folder;
  Settings file = even_plan();
  file.model = write_branched_profile(folder).toStdString();
  file.options.stage_nodes = {{"n0", "n1", "n2", "n4"}, {"n3"}, {"n5", "n6", "n7"}};
  file.options.devices = 4;
  file.options.replicas = {2, 1, 1};
  file.options.recompute = {false, true, false};
  file.options.overlap = false;
  file.options.bandwidth = 1.25e10;
  file.recipe = {.data = "it's $HOME; `data`", .lr = 1.0 / 3, .weights = "my weights", .freeze = {"a.*", "b?"}};
  const Profile profile = branched_profile();
  const Plan plan = make_plan(profile, file.options, file.recipe).plan;
  file = settled(file, plan, profile.dag);

  const std::vector<std::string> words = plan_arguments(file, plan, profile.dag).value();
  QStringList arguments;
  for (const std::string& word : words) arguments << QString::fromStdString(word);
  EXPECT_THAT(arguments, Contains("n2,n4"));
  const QString command =
      shell_text(QStringList{stagecraft_program(), "plan"} + arguments + QStringList{"-o", "out.json"});
  QProcess shell;
  shell.setWorkingDirectory(text_of(folder.path()));
  shell.start("sh", {"-c", command});
  ASSERT_TRUE(shell.waitForFinished(kPatience));
  ASSERT_EQ(shell.exitCode(), 0) << shell.readAllStandardError().toStdString();
  EXPECT_EQ(read_file(folder / "out.json"), format_plan(file, folder / "out.json"));
}

TEST(CommandLine, NeedsAFileWhereNamesWouldMeanAnotherCut) {
  Profile profile = branched_profile();
  const Plan plan = make_plan(profile, even_plan().options).plan;
  EXPECT_TRUE(plan_arguments(even_plan(), plan, profile.dag));
  profile.dag.nodes[6].module = "n3";
  EXPECT_FALSE(plan_arguments(even_plan(), plan, profile.dag));
}

}  // namespace
}  // namespace stagecraft::gui
