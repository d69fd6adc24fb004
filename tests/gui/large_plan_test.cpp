#include <QSpinBox>
#include "app/gui/pages/plan/alternatives_panel.h"
#include "app/gui/pages/plan/inspector.h"
#include "app/gui/pages/plan/plan_for_panel.h"
#include "app/gui/widgets/diagrams/device_map.h"
#include "app/gui/widgets/diagrams/graph_view.h"
#include "app/gui/widgets/diagrams/timeline_view.h"
#include "app/gui/widgets/tables.h"
#include "core/planner/edits.h"
#include "tests/gui/stored_run.h"
#include "tests/gui/window.h"

namespace stagecraft::gui {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class LargePlanTest : public WindowFixture {
 protected:
  bool is_asked() {
    return wait_for([&] { return document().question() && find<GraphView>().picture() != nullptr; });
  }
  void set(const char* field, const QString& text) {
    type(field, text);
    settle(document());
  }
  const Plan& plan() { return document().snapshot()->plan; }
};

TEST_F(LargePlanTest, SeventyBillionParametersArePlannedForSixtyFourGpus) {
  choose({"File", "Open from the Zoo", "llama3-70b"});
  ASSERT_TRUE(is_asked()) << banner();
  auto& graph = find<GraphView>();
  EXPECT_EQ(std::ranges::count(graph.picture()->layout().boxes, 80, &GraphLayout::Box::repeats), 80);
  EXPECT_EQ(find<QComboBox>("plan_for").currentText(), "8 × H100, 80 GB");
  pick_entry("plan_for", "This machine");
  EXPECT_THAT(label("plan_for_note"), HasSubstr("Training needs at least"));
  pick_entry("plan_for", "8 × H100");
  type("plan_for_devices", "64", false);
  type("plan_for_batch", "128", false);
  type("plan_for_size", "4096");
  settle(document());
  ASSERT_NE(document().snapshot(), nullptr) << banner();
  EXPECT_EQ(std::tuple(plan().devices, plan().batch, document().snapshot()->dag().tokens), std::tuple(64, 128, 4096));
  EXPECT_TRUE(document().snapshot()->fits());
  EXPECT_THAT(find<Inspector>().toPlainText().toStdString(), HasSubstr("beats the next plan that fits"));
  ASSERT_TRUE(wait_for([&] { return label("predicted_batch") != "…"; }));
  EXPECT_GE(QLocale().toInt(find<QLabel>("predicted_batch").text()), 128);

  // Every device is in a row, and all rows are in view.
  auto& timeline = find<TimelineView>();
  std::size_t devices = 0;
  for (const TimelineRows::Row& row : timeline.content().rows.front().rows()) devices += row.devices.size();
  EXPECT_EQ(devices, 64);
  EXPECT_EQ(timeline.picture().overflow(), 0);
  EXPECT_LE(timeline.picture().memory().bottom(), timeline.height());

  key(Qt::Key_D, Qt::ControlModifier);
  key(Qt::Key_5, Qt::AltModifier);
  ASSERT_TRUE(wait_for([&] { return find<AlternativesPanel>().up_to_date(); }));
  auto& table = find<OfferTable>("alternatives");
  const SnapshotPtr chosen = document().snapshot();
  for (int row = 0; row < table.rowCount(); ++row) key(Qt::Key_Down);
  ASSERT_TRUE(wait_for([&] { return document().previewed() == "Plain pipeline"; }));
  EXPECT_EQ(document().committed(), chosen);
  EXPECT_EQ(timeline.content().tracks.size(), 2);
  EXPECT_THAT(label("predicted_step_unit"), HasSubstr("+"));
  key(Qt::Key_Return);
  ASSERT_TRUE(wait_for([&] { return document().settled() && plan().stages.size() == 64; })) << table.currentRow();
  key(Qt::Key_D, Qt::ControlModifier);
  for (int boundary = 1; boundary < 63; ++boundary)
    EXPECT_FALSE(graph.picture()->handle(boundary).intersects(graph.picture()->handle(boundary - 1))) << boundary;

  key(Qt::Key_2, Qt::ControlModifier);
  const int low = timeline.height();
  lay_out();
  click_at(*timeline.parentWidget()->parentWidget()->findChild<QAbstractButton*>("fill"), {5, 5});
  lay_out();
  EXPECT_GT(timeline.height(), 2 * low);
  key(Qt::Key_Escape);
  EXPECT_TRUE(graph.isVisible());

  set("devices", "80");
  EXPECT_THAT(find<DeviceMap>().summary().toStdString(), AllOf(HasSubstr("10 nodes"), HasSubstr("16 idle")));
  EXPECT_EQ(timeline.content().rows.front().rows().back().name, "16 idle");

  // Too large to be measured here, so it asks.
  pick_entry("machine", "This machine");
  ASSERT_TRUE(is_asked());
  key(Qt::Key_Escape);
  EXPECT_EQ(plan().devices, 80);

  answer_question(QMessageBox::Discard);
  window->open("llama3-70b");
  settle(document());
  EXPECT_EQ(std::tuple(plan().devices, plan().batch), std::tuple(64, 128));
}

TEST_F(LargePlanTest, ADragRunsAheadOfItsSimulationAndEndsWithIt) {
  Settings settings{"gpt", {.devices = 2, .stages = 2, .micro_batches = 512, .machine = "h100"}, {.batch = 512}};
  settings.recipe.data = "tokens";
  window->show_page(MainWindow::Page::plan);
  document().open(settings);
  settle(document());
  auto& graph = find<GraphView>();
  ASSERT_TRUE(wait_for([&] { return graph.picture() != nullptr; }));
  lay_out();
  const SnapshotPtr before = document().snapshot();
  const auto at = [&](QPointF point) { return in_window(graph, point.toPoint()); };
  QTest::mousePress(window->windowHandle(), Qt::LeftButton, {}, at(graph.picture()->handle(0).center()));
  QTest::mouseMove(window->windowHandle(), at(graph.picture()->gap_position(3)));
  const StageOf first = document().stage_of();
  EXPECT_NE(first, before->plan.stage_of);
  ASSERT_TRUE(wait_for([&] { return plan().stage_of == first; }));
  QTest::mouseMove(window->windowHandle(), at(graph.picture()->gap_position(2)));
  const StageOf last = document().stage_of();
  QTest::mouseRelease(window->windowHandle(), Qt::LeftButton, {}, at(graph.picture()->gap_position(2)));
  settle(document());
  EXPECT_NE(last, first);
  EXPECT_EQ(document().committed()->plan.stage_of, last);
  EXPECT_EQ(document().committed()->simulation.step_seconds,
            simulate(before->profile(), plan(), settings.recipe).step_seconds);

  // A machine and then its devices are one wish, however quickly they follow.
  pick_entry("machine", "8 × A100, 80");
  set("devices", "4");
  EXPECT_EQ(document().snapshot()->request.options.machine, "a100-80gb");
  EXPECT_EQ(plan().devices, 4);
}

TEST_F(LargePlanTest, AModelIsMeasuredAgainOrTakesAProfile) {
  window->open(write_tiny_plan(folder));
  settle(document());
  const SnapshotPtr first = document().snapshot();
  const auto seconds = [&] { return document().snapshot()->costs().nodes.front().forward; };
  const double measured = seconds();
  choose({"Edit", "Measure Again"});
  settle(document());
  EXPECT_NE(seconds(), measured);
  EXPECT_EQ(plan().stage_of, first->plan.stage_of);

  Profile slow = first->profile();
  for (Costs& costs : slow.costs) costs.nodes.front().forward = 7;
  write_profile(folder / "slow.json", slow);
  for (const QString& file : {write_branched_profile(folder), text_of(folder / "slow.json")}) {
    key(Qt::Key_L, Qt::ControlModifier);
    answer_file_dialog(file.toStdString());
    pick_entry("plan_for", "Profile");
    click("plan_for_go");
    settle(document());
    EXPECT_EQ(banner().find("not of this model") == std::string::npos, file.endsWith("slow.json"));
  }
  EXPECT_EQ(seconds(), 7);
}

}  // namespace
}  // namespace stagecraft::gui
