#include <QAbstractButton>
#include <QAction>
#include <QApplication>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QPainter>
#include <QSpinBox>
#include <QToolBar>

#include "app/gui/pages/plan/alternatives_panel.h"
#include "app/gui/pages/plan/cut_diagram.h"
#include "app/gui/pages/plan/cuts_panel.h"
#include "app/gui/pages/plan/editor_page.h"
#include "app/gui/pages/plan/inspector.h"
#include "app/gui/pages/plan/problems_panel.h"
#include "app/gui/pages/plan/stage_table.h"
#include "app/gui/pages/plan/sweep_panel.h"
#include "app/gui/widgets/diagrams/cost_strip.h"
#include "app/gui/widgets/diagrams/graph_view.h"
#include "app/gui/widgets/diagrams/timeline_view.h"
#include "app/gui/widgets/plan_text.h"
#include "app/gui/widgets/tables.h"
#include "tests/gui/support.h"

namespace stagecraft::gui {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

/// `branched_profile` with n1 to n5 in the block "body", cut after n3 unless a test says otherwise.
class EditorTest : public ::testing::Test {
 protected:
  void SetUp() override {
    const auto note = [this](const QString& text) { errors.push_back(text.toStdString()); };
    QObject::connect(&document, &Document::failed, note);
    QObject::connect(&page, &EditorPage::failed, note);
    page.resize(880, 640);
    page.show();
    ASSERT_TRUE(QTest::qWaitForWindowActive(&page, kPatience));
    for (int node = 1; node <= 5; ++node) profile.dag.nodes[node].module = "body.part" + std::to_string(node);
    profile.dag.nodes[4].op = "shortcut";
    profile.dag.nodes[4].arguments = "stride=[2, 2]";
    profile.costs[0].nodes[4].saved_bytes = 3072;
    open();
    page.setFocus();
  }
  void TearDown() override { EXPECT_THAT(errors, ElementsAre()); }

  void open() {
    const PlanRequest options{
        .devices = 2, .cut_after = {{"n3"}}, .recompute = {false}, .micro_batches = 4, .schedule = "1f1b"};
    document.open({"model.pt2", options}, profile, "branched");
    wait_for([&] { return document.settled() && graph.picture() != nullptr; });
  }
  static void wait_for(const std::function<bool()>& condition) { ASSERT_TRUE(QTest::qWaitFor(condition, kPatience)); }

  template <typename Widget>
  Widget& find(const char* name = nullptr) {
    return *page.findChild<Widget*>(name);
  }
  const GraphPicture& picture() { return *graph.picture(); }
  QPointF node(int index) { return picture().rect_of(picture().layout().box_of[index]).center(); }
  Plan plan() {
    settle(document);
    return document.snapshot()->plan;
  }
  StageOf stage_of() { return plan().stage_of; }
  std::string status() { return find<QLabel>("graph_status").text().toStdString(); }
  std::string inspected() { return find<Inspector>().toPlainText().toStdString(); }
  template <typename Panel>
  Panel& show(int tab) {
    key(static_cast<Qt::Key>(Qt::Key_0 + tab), Qt::AltModifier);
    auto& panel = find<Panel>();
    wait_for([&] { return panel.up_to_date(); });
    return panel;
  }

  /// Events go in through the window, as the windowing system's do.
  QPoint at(const QWidget& view, QPointF point) { return view.mapTo(&page, point.toPoint()); }
  void press(const QWidget& view, QPointF point) {
    QTest::mousePress(page.windowHandle(), Qt::LeftButton, {}, at(view, point));
  }
  void move(const QWidget& view, QPointF point) { QTest::mouseMove(page.windowHandle(), at(view, point)); }
  void release(const QWidget& view, QPointF point) {
    QTest::mouseRelease(page.windowHandle(), Qt::LeftButton, {}, at(view, point));
  }
  void click(const QWidget& view, QPointF point) {
    QTest::mouseClick(page.windowHandle(), Qt::LeftButton, {}, at(view, point));
  }
  void click(const QWidget& button) { click(button, button.rect().center()); }
  void double_click(const QWidget& view, QPointF point) {
    QTest::mouseDClick(page.windowHandle(), Qt::LeftButton, {}, at(view, point));
  }
  void drag(const QWidget& view, QPointF from, QPointF to) {
    press(view, from);
    move(view, to + QPointF(40, 0));
    move(view, to);
    release(view, to);
  }
  void zoom(const QWidget& view, QPointF point, int notches) {
    QTest::wheelEvent(page.windowHandle(), at(view, point), {0, 120 * notches}, {}, Qt::ControlModifier);
  }
  void key(Qt::Key code, Qt::KeyboardModifiers modifiers = {}) {
    QTest::keyClick(page.windowHandle(), code, modifiers);
  }
  void type(const std::string& text) {
    key(Qt::Key_A, Qt::ControlModifier);
    for (const char letter : text) QTest::keyClick(page.windowHandle(), letter);
  }
  void enter(const char* field, const std::string& text) {
    find<QWidget>(field).setFocus();
    type(text);
    key(Qt::Key_Return);
    settle(document);
  }
  void click_cell(const QTableView& table, int row, int column) {
    click(*table.viewport(), QPointF(table.visualRect(table.model()->index(row, column)).topLeft()) + QPointF(9, 11));
  }

  Profile profile = branched_profile();
  std::vector<std::string> errors;
  Document document;
  EditorPage page{document};
  GraphView& graph = find<GraphView>();
  TimelineView& timeline = find<TimelineView>();
};

TEST_F(EditorTest, ADragShowsTheCutsWhatCrossesAndTheChangeAndEscapeCancelsIt) {
  const double seconds = timeline.seconds();
  press(graph, picture().handle(0).center());
  move(graph, picture().gap_position(2));
  move(graph, picture().gap_position(4));
  EXPECT_THAT(stage_of(), ElementsAre(0, 0, 0, 0, 0, 1, 1, 1));
  EXPECT_THAT(graph.marks().targets, ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_TRUE(graph.marks().boxes[3].ringed && graph.marks().boxes[4].ringed && !graph.marks().boxes[2].ringed);
  EXPECT_THAT(status(), HasSubstr("Cut after body.part3, body.part4 · 2 tensor(s) of 2.00 KiB"));
  EXPECT_THAT(inspected(), AllOf(HasSubstr("Antichain"), HasSubstr("B×8, 1.00 KiB")));

  move(graph, picture().gap_position(0) - QPointF(8, 0));
  EXPECT_THAT(status(), HasSubstr("step 60.0 ms → 87.0 ms"));
  EXPECT_GT(timeline.seconds(), seconds);
  key(Qt::Key_Escape);
  release(graph, picture().gap_position(0));
  EXPECT_THAT(stage_of(), ElementsAre(0, 0, 0, 0, 1, 1, 1, 1));
  EXPECT_EQ(timeline.seconds(), seconds);
  EXPECT_FALSE(document.modified());
}

TEST_F(EditorTest, BoundariesAreMovedSplitPinnedAndMergedAndAllOfItUndone) {
  const StageOf planned = stage_of();
  drag(graph, picture().handle(0).center(), picture().gap_position(1));
  EXPECT_EQ(document.undo_stack().count(), 1);
  key(Qt::Key_P);
  double_click(graph, picture().gap_position(2));
  EXPECT_THAT(stage_of(), ElementsAre(0, 1, 2, 2, 2, 2, 2, 2));
  enter("devices", "3");
  key(Qt::Key_B, Qt::ControlModifier);
  EXPECT_EQ(cut_of(stage_of(), 0), first_nodes(1));
  EXPECT_GE(std::ranges::count(stage_of(), 1), 3);

  click(graph, picture().handle(0).center());
  key(Qt::Key_Delete);
  EXPECT_EQ(plan().stages.size(), 2);
  EXPECT_THAT(document.snapshot()->pinned, ElementsAre(false));
  for (int edit = 0; edit < 6; ++edit) key(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_EQ(stage_of(), planned);
  EXPECT_FALSE(document.modified());
}

TEST_F(EditorTest, ADraggedNodeTakesAlongWhatItMust) {
  drag(graph, node(2), node(6));
  EXPECT_THAT(stage_of(), ElementsAre(0, 0, 1, 1, 1, 1, 1, 1));
  EXPECT_THAT(status(), HasSubstr("2 node(s) moved"));
  drag(graph, node(4), node(0));
  EXPECT_THAT(stage_of(), ElementsAre(0, 0, 1, 1, 0, 1, 1, 1));
}

TEST_F(EditorTest, TheKeyboardAloneEditsThePartition) {
  key(Qt::Key_N);
  EXPECT_EQ(page.selection().selected(), Subject::of_nodes(3, 4));
  key(Qt::Key_Left);
  key(Qt::Key_Right, Qt::ShiftModifier);
  EXPECT_THAT(stage_of(), ElementsAre(0, 0, 1, 1, 1, 1, 1, 1));
  key(Qt::Key_B);
  key(Qt::Key_Left);
  EXPECT_THAT(stage_of(), ElementsAre(0, 1, 1, 1, 1, 1, 1, 1));
  key(Qt::Key_N);
  key(Qt::Key_Right);
  key(Qt::Key_Insert);
  EXPECT_THAT(stage_of(), ElementsAre(0, 1, 2, 2, 2, 2, 2, 2));

  key(Qt::Key_Left, Qt::ShiftModifier);
  EXPECT_THAT(std::exchange(errors, {}), ElementsAre(HasSubstr("every node of a stage")));
}

TEST_F(EditorTest, BlocksCollapseAndExpandWithoutChangingThePlan) {
  const auto wait_for_boxes = [&](int count) { wait_for([&] { return count_of(picture().layout().boxes) == count; }); };
  const GraphLayout::Bracket bracket = picture().layout().brackets.at(0);
  click(graph, picture().to_view({picture().layout().gaps[bracket.first] + 12, picture().layout().height + 8}));
  wait_for_boxes(4);
  EXPECT_EQ(picture().layout().boxes[1].label, "body");
  EXPECT_NEAR(picture().handle(0).center().x(), picture().rect_of(1).left() + 0.6 * picture().rect_of(1).width(), 0.01);
  click(graph, node(1));
  EXPECT_THAT(inspected(), AllOf(HasSubstr("body"), HasSubstr("0–1")));
  double_click(graph, node(1));
  wait_for_boxes(8);
  EXPECT_FALSE(document.modified());

  key(Qt::Key_BracketLeft);
  wait_for_boxes(4);
  key(Qt::Key_Right);
  EXPECT_THAT(stage_of(), ElementsAre(0, 0, 0, 0, 0, 0, 1, 1));
}

TEST_F(EditorTest, ASelectedBoundaryOpensTheBlockThatItDividesUntilItIsLeft) {
  key(Qt::Key_BracketLeft);
  wait_for([&] { return picture().layout().boxes.size() == 4; });
  click(graph, picture().handle(0).center());
  wait_for([&] { return picture().layout().boxes.size() == 8; });
  key(Qt::Key_Escape);
  wait_for([&] { return picture().layout().boxes.size() == 4; });
}

TEST_F(EditorTest, AnotherPlanOpensWithNothingLit) {
  click_cell(find<StageTable>(), 1, StageModel::kNodes);
  move(timeline, timeline.picture().box_of(document.snapshot()->simulation.trace.spans.front()).center());
  ASSERT_GE(graph.marks().lit_stage, 0);
  open();
  EXPECT_EQ(graph.marks().lit_stage, -1);
  EXPECT_EQ(timeline.marks().stage, -1);
}

TEST_F(EditorTest, ThePagesKeysWorkAfterTypingInAField) {
  click(find<QAbstractButton>("more_options"));
  for (const auto& [field, text] : {std::pair("micro_batches", "8"), {"memory", "40"}}) {
    enter(field, text);
    key(Qt::Key_K);
    EXPECT_TRUE(page.playback().playing()) << field;
    page.playback().stop();
  }
  EXPECT_EQ(plan().memory, 40.0 * (1 << 30));
  enter("bandwidth", "40");
  EXPECT_THAT(std::exchange(errors, {}), ElementsAre(HasSubstr("gigabytes or gigabits")));
  EXPECT_FALSE(plan().bandwidth);
}

TEST_F(EditorTest, TheStripHasTheBytesOfEachCutAndSelectsANode) {
  auto& strip = find<CostStrip>();
  EXPECT_THAT(strip.crossing_bytes(), ElementsAre(1024, 1024, 2048, 2048, 2048, 1024, 1024, 0));
  click(strip, {strip.x_of(6), 5});
  EXPECT_EQ(page.selection().selected(), Subject::of_nodes(6, 7));
}

TEST_F(EditorTest, ViewsFoldIntoTheirSourceAndManyReadersShareATrunk) {
  profile.dag.nodes[7].op = "reshape";
  profile.dag.nodes[2].module = profile.dag.nodes[3].module = "body.relu";
  profile.dag.nodes[2].op = profile.dag.nodes[3].op = "relu_";
  profile.dag.tensors[0].readers = {1, 2, 3, 5, 6};
  open();
  wait_for([&] { return graph.picture() != nullptr && picture().layout().boxes.size() == 7; });
  const GraphLayout& layout = picture().layout();
  EXPECT_EQ(std::ranges::count_if(layout.edges, [](const GraphLayout::Edge& it) { return it.trunk >= 0; }), 3);
  for (const GraphLayout::Edge& edge : layout.edges) {
    EXPECT_LT(layout.boxes[edge.from].column, layout.boxes[edge.to].column);
    EXPECT_NEAR(edge.path.currentPosition().x(), layout.boxes[edge.to].rect.left(), 20);
  }
  EXPECT_EQ(node_name(profile.dag, 2), "body.relu");
  EXPECT_EQ(node_name(profile.dag, 3), "body.relu #2");
}

TEST_F(EditorTest, SearchDimsTheRestTellsTheShareAndOpensTheBlock) {
  key(Qt::Key_BracketLeft);
  wait_for([&] { return picture().layout().boxes.size() == 4; });
  key(Qt::Key_F, Qt::ControlModifier);
  type("SHORT");
  EXPECT_THAT(status(), HasSubstr("1 match(es) · 12.5% of the time · 30.0% of the activation memory"));
  EXPECT_TRUE(graph.marks().boxes[0].dimmed && !graph.marks().boxes[1].dimmed);
  key(Qt::Key_Return);
  wait_for([&] { return picture().layout().boxes.size() == 8; });
  EXPECT_THAT(inspected(),
              AllOf(HasSubstr("shortcut"), HasSubstr("stride=[2, 2]"), HasSubstr("B×8"), HasSubstr("1.00 ms")));
  key(Qt::Key_Escape);
  EXPECT_FALSE(graph.marks().boxes[0].dimmed);
}

TEST_F(EditorTest, TheOverlayShowsMemoryAndEdgesShowShapes) {
  find<QComboBox>("overlay").setFocus();
  key(Qt::Key_End);
  EXPECT_EQ(graph.marks().boxes[4].heat, 1);
  EXPECT_DOUBLE_EQ(graph.marks().boxes[0].heat, 1.0 / 3);
  EXPECT_EQ(graph.marks().boxes[0].output, "B×8");
}

TEST_F(EditorTest, TheGraphZoomsAtThePointerPansByDragAndMinimapAndFits) {
  const QPointF fitted = picture().gap_position(1);
  EXPECT_TRUE(graph.minimap().isEmpty());
  zoom(graph, fitted, 5);
  EXPECT_LT((picture().gap_position(1) - fitted).manhattanLength(), 3);
  const QPointF zoomed = picture().gap_position(1);
  drag(graph, {3, 3}, {33, 23});
  EXPECT_LT((picture().gap_position(1) - zoomed - QPointF(30, 20)).manhattanLength(), 1);

  click(graph, graph.minimap().center());
  EXPECT_LT((picture().page().center() - graph.rect().center()).manhattanLength(), 15);
  key(Qt::Key_F);
  EXPECT_EQ(picture().gap_position(1), fitted);
}

TEST_F(EditorTest, TheTimelineLightsAStageMeasuresAndZooms) {
  const std::vector<Span>& spans = document.snapshot()->simulation.trace.spans;
  const Span span =
      *std::ranges::find_if(spans, [](const Span& it) { return it.stage == 1 && it.action == Action::backward; });
  const QRectF box = timeline.picture().box_of(span);
  move(timeline, box.center());
  EXPECT_EQ(graph.marks().lit_stage, 1);
  move(graph, node(0));
  EXPECT_EQ(timeline.marks().stage, 0);
  EXPECT_THAT(timeline.picture().tooltip_at(box.center()).toStdString(), HasSubstr("critical path"));
  EXPECT_THAT(timeline.picture().tooltip_at({timeline.picture().x_of(0.001), box.center().y()}).toStdString(),
              AllOf(HasSubstr("Bubble"), HasSubstr("4.00 ms")));

  drag(timeline, {box.left() + 2, box.center().y()}, {box.right() - 2, box.center().y()});
  EXPECT_EQ(timeline.marks().ruler, std::pair(span.start, span.end));
  zoom(timeline, box.center(), 2);
  EXPECT_NEAR(timeline.picture().box_of(span).center().x(), box.center().x(), 1);
  EXPECT_GT(timeline.picture().box_of(span).width(), 1.5 * box.width());
  key(Qt::Key_F);
  EXPECT_EQ(timeline.picture().box_of(span), box);
}

TEST_F(EditorTest, PlaybackMovesMicroBatchesOverTheGraph) {
  key(Qt::Key_Period);
  ASSERT_EQ(graph.marks().tokens.size(), 1);
  EXPECT_EQ(graph.marks().tokens[0].box, 2);
  key(Qt::Key_Period);
  std::vector<QString> tokens;
  for (const GraphMarks::Token& token : graph.marks().tokens)
    tokens.push_back(QString::number(token.stage) + token.text);
  EXPECT_THAT(tokens, ::testing::UnorderedElementsAre("0F1", "1F0"));
  key(Qt::Key_Comma);
  EXPECT_NEAR(timeline.marks().cursor.value(), 0.002, 1e-9);

  key(Qt::Key_Space);
  wait_for([&] { return timeline.marks().cursor > 0.0021; });
  key(Qt::Key_Space);
  EXPECT_FALSE(page.playback().playing());
  key(Qt::Key_Escape);
  EXPECT_FALSE(timeline.marks().cursor);
}

TEST_F(EditorTest, TheStageTableEditsAStage) {
  const auto& table = find<StageTable>();
  for (const auto& [column, text] :
       {std::pair(StageModel::kReplicas, "2"), {StageModel::kStreams, "3"}, {StageModel::kDevice, "0"}}) {
    click_cell(table, 1, column);
    type(text);
    key(Qt::Key_Return);
    QCoreApplication::processEvents();
    settle(document);
  }
  click_cell(table, 1, StageModel::kRecompute);
  EXPECT_THAT(plan().stages, ElementsAre(StageSettings(), StageSettings{2, 3, true}));
  EXPECT_EQ(table.model()->index(0, StageModel::kDevice).data().toString(), "1");
  EXPECT_EQ(table.model()->index(1, StageModel::kDevice).data().toString(), "0, 2");
  EXPECT_EQ(graph.marks().lit_stage, 1);
}

TEST_F(EditorTest, ASettingIsUndoneWhileItsFieldHasTheFocusAndABadOneIsRefused) {
  enter("stages", "3");
  EXPECT_EQ(plan().stages.size(), 3);
  key(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_EQ(find<QSpinBox>("stages").value(), 2);

  click(find<QAbstractButton>("more_options"));
  enter("speeds", "1; 0.5");
  EXPECT_THAT(plan().speeds, ElementsAre(1, 0.5));
  enter("bandwidth", "fast");
  EXPECT_THAT(std::exchange(errors, {}), ElementsAre(HasSubstr("Bandwidth")));
  EXPECT_EQ(find<QLineEdit>("bandwidth").text(), "");
}

TEST_F(EditorTest, AProblemSelectsItsCauseAndItsButtonFixesIt) {
  drag(graph, picture().handle(0).center(), picture().gap_position(1));
  show<ProblemsPanel>(6);
  const auto& table = find<OfferTable>("problems");
  click_cell(table, 0, 0);
  EXPECT_EQ(page.selection().selected(), Subject::of_stage(1));
  click(*table.cellWidget(0, 1));
  wait_for([&] { return std::ranges::count(document.snapshot()->plan.stage_of, 0) == 4; });

  click(find<QAbstractButton>("more_options"));
  enter("memory", "5 KiB");
  EXPECT_GT(find<StageModel>().index(0, StageModel::kMemory).data(StageModel::kShareRole).toDouble(), 1);
  EXPECT_THAT(table.item(0, 0)->text().toStdString(), HasSubstr("over the limit of 5.00 KiB"));
  show<ProblemsPanel>(6);
  key(Qt::Key_Home, Qt::ControlModifier);
  key(Qt::Key_Return);
  wait_for([&] { return document.snapshot()->fits(); });
}

TEST_F(EditorTest, AnAlternativeAndASweepsPointAreAdoptedByOneClick) {
  const double before = timeline.seconds();
  show<AlternativesPanel>(5);
  const auto& table = find<OfferTable>("alternatives");
  ASSERT_GT(table.rowCount(), 1);
  click(*table.cellWidget(0, table.columnCount() - 1));
  wait_for([&] { return timeline.seconds() < before; });
  EXPECT_FALSE(table.cellWidget(0, table.columnCount() - 1)->isEnabled());

  key(Qt::Key_Z, Qt::ControlModifier);
  const auto& sweeps = show<SweepPanel>(3);
  const auto point = std::ranges::find(sweeps.points(), 16, &SweepPoint::value);
  click(sweeps, sweeps.position(static_cast<int>(point - sweeps.points().begin())));
  EXPECT_EQ(plan().micro_batches, 16);
}

TEST_F(EditorTest, TheDagOfCutsIsLinkedToTheGraph) {
  const auto& cuts = show<CutsPanel>(2);
  const auto& table = find<QTableView>("cut_table");
  EXPECT_EQ(table.model()->rowCount(), 11);
  EXPECT_EQ(table.model()->index(10, 2).data().toString(), "12.0 ms ● ◆");
  click(graph, node(2));
  EXPECT_EQ(table.currentIndex().siblingAtColumn(0).data().toString(), "body.part2");

  const Cut cut = cut_through(profile.dag, {4});
  const QPointF state = cuts.diagram().position(cuts.table()->find(cut)).value();
  click(cuts.diagram(), state);
  EXPECT_EQ(graph.marks().ghost, cut);
  key(Qt::Key_Return);
  EXPECT_EQ(cut_of(stage_of(), 0), cut);
}

TEST_F(EditorTest, NamesFromAFileStayText) {
  profile.dag.nodes[0] = {.name = "<img src=x>", .op = "\"] -> <b>\\N {", .arguments = "<i>a</i>"};
  profile.dag.nodes[3].module = "a.0.\n\"..";
  open();
  EXPECT_EQ(picture().layout().boxes[0].label, "\"] -> <b>\\N {");
  EXPECT_EQ(picture().layout().edges.size(), 8);
  click(graph, node(0));
  EXPECT_THAT(inspected(), AllOf(HasSubstr("<img src=x>"), HasSubstr("<i>a</i>")));
}

TEST_F(EditorTest, ALayerShowsItsKernelsAndDrawsTheirTiles) {
  const KernelChoice tiled{2, "forward", "tiled", {512, 1, 128}, {64, 1, 128}, {8, 1, 16}, 1, 32, 0.001, 0.0025};
  KernelChoice virtual_threads = tiled;
  virtual_threads.product = "input-gradient";
  virtual_threads.virtual_threads = 8;
  profile.costs[0].kernels = {
      tiled, virtual_threads, {2, "weight-gradient", "library", {}, {}, {}, 1, 32, 0.004, 0.004}};
  profile.costs.push_back(costs_at(profile, 128));
  profile.costs[1].kernels = {
      {2, "forward", "winograd-4", {256, 1, 16}, {64, 1, 16}, {4, 1, 16}, 1, 128, 0.001, 0.003}};
  open();
  EXPECT_THAT(inspected(), HasSubstr("body.part2 1.50×"));
  click(graph, node(2));
  EXPECT_THAT(inspected(), AllOf(HasSubstr("Direct convolution"), HasSubstr("2.50×"), HasSubstr("64×1×128"),
                                 HasSubstr("8×1×16"), HasSubstr("Virtual threads"), HasSubstr("none was faster")));

  // The separate patches of the thread's colour, counted by their upper left corners.
  const auto pieces = [&](int kernel) {
    const QUrl name(QString::number(kernel));
    const auto image = find<QTextBrowser>().document()->resource(QTextDocument::ImageResource, name).value<QImage>();
    const auto is_thread = [&](int x, int y) { return image.pixelColor(x, y).hue() / 10 == 4; };
    std::vector<QPoint> corners;
    for (int y = 0; y < image.height(); ++y) {
      for (int x = 0; x < image.width(); ++x) {
        const auto is_near = [&](QPoint corner) { return std::abs(corner.x() - x) < 12 && y - corner.y() < 12; };
        if (is_thread(x, y) && std::ranges::none_of(corners, is_near)) corners.emplace_back(x, y);
      }
    }
    return corners.size();
  };
  EXPECT_EQ(pieces(0), 1);
  EXPECT_EQ(pieces(1), 8);

  enter("micro_batches", "1");
  EXPECT_THAT(inspected(), AllOf(HasSubstr("Winograd F(4×4, 3×3)"), HasSubstr("3.00×"), Not(HasSubstr("Direct"))));
  click(graph, node(3));
  EXPECT_THAT(inspected(), Not(HasSubstr("kernel")));
}

TEST_F(EditorTest, AnEstimateIsLabelledAsOne) {
  EXPECT_THAT(inspected(), Not(HasSubstr("Estimated")));
  profile.machine.estimated = true;
  open();
  EXPECT_THAT(find<QLabel>("prediction").text().toStdString(), HasSubstr("Estimated"));
  EXPECT_THAT(inspected(), HasSubstr("Estimated costs"));
}

TEST_F(EditorTest, ANewPageTakesOverTheDocumentAndTheLayoutAndPaintsItsFigures) {
  show<CutsPanel>(2);
  EditorPage next(document);
  next.restore_layout("not a layout");
  next.restore_layout(page.save_layout());
  next.show();
  wait_for([&] { return next.findChild<GraphView*>()->picture() != nullptr && next.figures().size() == 4; });
  EXPECT_LE(next.minimumSizeHint().width(), 860);
  EXPECT_LE(next.minimumSizeHint().height(), 560);
  for (const Figure& figure : next.figures()) {
    QImage image(figure.size(), QImage::Format_RGB32);
    QPainter painter(&image);
    figure.paint(painter, image.rect());
    const std::span pixels(reinterpret_cast<const QRgb*>(image.constBits()), image.sizeInBytes() / 4);
    EXPECT_GT(std::ranges::count_if(pixels, [](QRgb it) { return QColor(it).saturation() > 40; }), 200)
        << figure.name.toStdString();
  }
}

}  // namespace
}  // namespace stagecraft::gui
