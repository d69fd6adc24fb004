#include <QHeaderView>
#include "app/gui/pages/monitor/all_runs.h"
#include "app/gui/widgets/live_plot.h"
#include "tests/gui/stored_run.h"
#include "tests/gui/window.h"

namespace stagecraft::gui {
namespace {

using ::testing::ElementsAre;
using ::testing::StartsWith;

using MonitorTest = WindowFixture;

TEST(Smoothing, IsAnAverageWithoutBiasThatKeepsGaps) {
  Series series;
  Smoothing smoothing(0.5);
  for (const double value : {4.0, 1.0, qQNaN(), 9.0}) {
    series.append(count_of(series.points()), value);
    smoothing.catch_up(series);
  }
  const std::vector<QPointF>& points = smoothing.series().points();
  EXPECT_DOUBLE_EQ(points[0].y(), 4);
  EXPECT_DOUBLE_EQ(points[1].y(), (4 * 0.5 + 1) / 1.5);
  EXPECT_TRUE(std::isnan(points[2].y()));
  EXPECT_DOUBLE_EQ(points[3].y(), (4 * 0.25 + 0.5 + 9) / 1.75);
}

TEST_F(MonitorTest, CurvesAreSmoothedAndReadByEpochOrTimeWithTheirMarks) {
  const std::filesystem::path run = store_run(folder / "run", {.state = RunState::stopped, .epoch_steps = 2});
  StepMetrics next{
      .step = 5, .epoch = 3, .loss = 1, .step_seconds = 0.5, .elapsed_seconds = 30, .checkpoint_seconds = 0.1};
  next.replanned = true;
  std::ofstream(run / kMetricsFile, std::ios::app) << format_metrics(next);
  window->open(text_of(run));
  auto& loss = find<LivePlot>("loss");
  ASSERT_TRUE(wait_for([&] { return loss.marks().size() == 2; }));
  EXPECT_EQ(loss.reading(), "training 1");
  EXPECT_EQ(find<LivePlot>("heat").curves().size(), 2);
  const auto read_at_end = [&] {
    window->repaint();
    QTest::mouseMove(window->windowHandle(), in_window(loss, {loss.width() - 40, 50}));
    QTest::mouseMove(window->windowHandle(), in_window(loss, {loss.width() - 30, 50}));
    return find<LivePlot>("throughput").position();
  };
  EXPECT_EQ(read_at_end(), "at step 5");
  pick_entry("axis", "Epochs");
  EXPECT_EQ(read_at_end(), "at epoch 2.50");
  EXPECT_EQ(loss.marks().front().x, 2);
  pick_entry("axis", "Time");
  EXPECT_EQ(read_at_end(), "after 30 s");

  find<QWidget>("smoothing").setFocus();
  for (int page = 0; page < 5; ++page) key(Qt::Key_PageUp);
  EXPECT_THAT(loss.reading().toStdString(), StartsWith("training 1.89"));  // (8/16 + 4/8 + 8/12 + 2/2 + 1) / (31/16)
  const QImage linear = loss.grab().toImage();
  click("log_scale");
  EXPECT_NE(loss.grab().toImage(), linear);
}

TEST_F(MonitorTest, TheTableOfRunsSortsFiltersAndKeepsNamesAndNotes) {
  for (const auto& [name, loss] : {std::pair("a", 36), {"b", 40}, {"c", 8}})
    window->open(text_of(store_run(folder / name, {.state = RunState::stopped}, even_plan(), loss)));
  click("as_table");
  const auto names = [&] {
    const auto& table = find<QTableWidget>("all_runs");
    std::vector<QString> shown;
    for (int row = 0; row < table.rowCount(); ++row) {
      if (!table.isRowHidden(row)) shown.push_back(table.item(row, AllRuns::kName)->text());
    }
    return shown;
  };
  lay_out();
  auto& table = find<QTableWidget>("all_runs");
  click_at(*table.horizontalHeader(), {table.columnViewportPosition(AllRuns::kLoss) + 15, 8});
  EXPECT_THAT(names(), ElementsAre("c", "a", "b"));
  for (const auto& [column, text] : {std::pair(AllRuns::kName, "<b>best"), {AllRuns::kNote, "with warm-up"}}) {
    click_at(*table.viewport(), table.visualItemRect(table.item(0, column)).center());
    key(Qt::Key_F2);
    QTest::keyClicks(QApplication::focusWidget(), text);
    key(Qt::Key_Return);
  }
  EXPECT_EQ(read_run_label(folder / "c"), (RunLabel{"<b>best", "with warm-up"}));

  ASSERT_NO_FATAL_FAILURE(reopen());
  click("runs_page");
  click("as_table");
  type("run_filter", "WARM resnet", false);
  EXPECT_THAT(names(), ElementsAre("<b>best"));
}

}  // namespace
}  // namespace stagecraft::gui
