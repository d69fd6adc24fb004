#include <QClipboard>
#include <QLibrary>
#include <QPlainTextEdit>

#include "app/gui/pages/recipe/training.h"
#include "app/gui/widgets/live_plot.h"
#include "core/api/open.h"
#include "core/api/snapshot.h"
#include "core/planner/edits.h"
#include "tests/gui/stored_run.h"
#include "tests/gui/window.h"

namespace stagecraft::gui {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using Phase = Run::Phase;

enum Tab { kMetrics, kTimeline, kDevices, kSettings, kLog };

class RunsPageTest : public WindowFixture {
 protected:
  gui::Run& newest() { return *window->runs().runs().front(); }
  std::vector<QPointF> points(const char* plot, int curve = 0) {
    const auto& curves = find<LivePlot>(plot).curves();
    return curve < count_of(curves) ? curves[curve].series->points() : std::vector<QPointF>();
  }
  /// Gives up once the run has ended in another way.
  bool reaches(Phase phase) {
    return wait_for([&] { return newest().phase() == phase || !newest().active(); }) && newest().phase() == phase;
  }
  /// Metrics are read in slices of time, of which a busy machine may need several for a few lines.
  bool reads_all_metrics() {
    const auto is_read = [](const gui::Run* run) { return run->history() && run->history()->complete(); };
    return wait_for([&] { return std::ranges::all_of(window->runs().runs(), is_read); });
  }
  bool trains_past(std::int64_t step) {
    return wait_for([&] { return newest().steps_done() > step || !newest().active(); }) && newest().active();
  }

  void open_tiny_model(bool recompute = false) { window->open(write_tiny_plan(folder, recompute)); }
};

TEST_F(RunsPageTest, ARunIsPausedOutlivesItsWindowAndGoesOnUnderABetterPlan) {
  open_tiny_model(/*recompute=*/true);
  click("train");  // while the model is still being profiled
  confirm_training();
  ASSERT_TRUE(wait_for([&] { return !window->runs().runs().isEmpty() || !banner().empty(); }));
  ASSERT_EQ(window->page(), MainWindow::Page::runs) << banner();
  ASSERT_TRUE(trains_past(12)) << label("run_error");
  const auto planned = plan_file_of(*document().snapshot()).options.stage_nodes;
  EXPECT_EQ(newest().plan()->options.stage_nodes, planned);

  click("pause");
  ASSERT_TRUE(reaches(Phase::paused)) << label("run_error");
  ASSERT_TRUE(reads_all_metrics());
  const std::vector<QPointF> loss = points("loss");
  EXPECT_LT(loss.back().y(), loss.front().y());
  EXPECT_EQ(find<LivePlot>("utilization").curves().size(), 2);
  EXPECT_GT(points("memory").back().y(), 0);
  EXPECT_THAT(label("run_accuracy"), HasSubstr("%"));

  ASSERT_NO_FATAL_FAILURE(reopen());
  click("active_run");
  EXPECT_THAT(label("run_state"), StartsWith("Paused"));
  ASSERT_TRUE(wait_for([&] { return points("loss") == loss; }));

  // A busy machine can make any cut look as good as another, but needless recomputation always costs time.
  key(Qt::Key_R, Qt::ControlModifier | Qt::ShiftModifier);
  ASSERT_TRUE(wait_for([&] { return find<QAbstractButton>("edit_replanned").isVisible(); })) << label("verdict");
  EXPECT_EQ(rows("stage_errors").size(), 3);
  ASSERT_NO_FATAL_FAILURE(click("adopt")) << label("verdict");
  ASSERT_TRUE(trains_past(count_of(loss) + 2)) << label("run_error");
  EXPECT_EQ(newest().status().attempt, 2);
  EXPECT_THAT(newest().plan()->options.recompute, ::testing::Contains(false));
  EXPECT_EQ(newest().plan()->options.micro_batches, 4);

  key(Qt::Key_Period, Qt::ControlModifier);
  ASSERT_TRUE(reaches(Phase::stopped)) << label("run_error");
  EXPECT_TRUE(fs::exists(fs::path(newest().folder().toStdString()) / kWeightsFile));
  ASSERT_TRUE(wait_for([&] { return count_of(points("loss")) == newest().steps_done(); }));
  EXPECT_TRUE(std::ranges::equal(loss, std::span<const QPointF>(points("loss")).first(loss.size())));

  EXPECT_EQ(std::ranges::count(newest().history()->events, History::Event::Kind::new_plan, &History::Event::kind), 1);
  EXPECT_EQ(points("throughput", 1).size(), 4);

  const std::int64_t stopped_at = newest().steps_done();
  click("pause");  // which now resumes
  ASSERT_TRUE(trains_past(stopped_at)) << label("run_error");
  click("stop");
  ASSERT_TRUE(reaches(Phase::stopped)) << label("run_error");

  // The data moves away, and is found again.
  fs::rename(folder / "tiny.safetensors", folder / "moved.safetensors");
  const std::int64_t moved_at = newest().steps_done();
  on_dialog<QMessageBox>([this](QMessageBox& box) {
    answer_file_dialog(folder / "moved.safetensors");
    const QList<QAbstractButton*> buttons = box.buttons();
    QTest::mouseClick(*std::ranges::find(buttons, QString("File…"), &QAbstractButton::text), Qt::LeftButton);
  });
  click("pause");
  ASSERT_TRUE(trains_past(moved_at)) << label("run_error");
  activate();
  click("stop");
  ASSERT_TRUE(reaches(Phase::stopped)) << label("run_error");
}

TEST_F(RunsPageTest, APlanIsVerifiedAgainstOneDevice) {
  open_tiny_model();
  settle(document());
  click("recipe_page");
  click("verify");
  ASSERT_TRUE(wait_for([&] { return banner() != "Verifying the plan…"; }));
  EXPECT_THAT(banner(), StartsWith("The plan trains the same weights"));
}

TEST_F(RunsPageTest, AVerificationIsCancelledDespiteATypoAndEndsWithItsPlan) {
  const auto open = [&] {
    document().open(even_plan(), branched_profile(), "even");
    settle(document());
    QApplication::processEvents();
  };
  open();
  QAction& verify = *window->findChild<Training*>()->verify;
  RecipeDraft& draft = *window->findChild<RecipeDraft*>();
  verify.trigger();
  draft.refuse(*find_setting("seed"), "A typo.");
  verify.trigger();
  EXPECT_EQ(banner(), "The verification was cancelled.");

  draft.revert();
  verify.trigger();
  EXPECT_EQ(verify.text(), "Cancel &Verifying");
  open();
  EXPECT_EQ(verify.text(), "&Verify");
}

TEST_F(RunsPageTest, TurningTheKernelsOffProfilesTheModelAgain) {
  open_tiny_model();
  settle(document());
  const auto choices = [&] { return document().snapshot()->profile().costs.front().kernels.size(); };
  ASSERT_NE(document().snapshot(), nullptr) << banner();
  EXPECT_GT(choices(), 0);
  click("recipe_page");
  click("kernels");
  settle(document());
  EXPECT_EQ(choices(), 0);
  click("copy_command");
  EXPECT_THAT(QApplication::clipboard()->text().toStdString(), HasSubstr(" --no-kernels "));
}

TEST_F(RunsPageTest, TheLauncherIsUsedAndItsFailureShown) {
  document().open(even_plan(), branched_profile(), "even");
  settle(document());
  key(Qt::Key_3, Qt::ControlModifier);
  type("launcher", "no-such-launcher -n 2", false);
  click("train");
  confirm_training();
  EXPECT_THAT(banner(), HasSubstr("no-such-launcher cannot be started"));
  EXPECT_TRUE(window->runs().runs().isEmpty());

  type("launcher", R"(sh -c 'echo "no nodes are free for $1" >&2; exit 1')");
  click("copy_command");
  EXPECT_THAT(QApplication::clipboard()->text().toStdString(), StartsWith("sh -c 'echo"));
  click("train");
  confirm_training();
  ASSERT_TRUE(reaches(Phase::failed));
  EXPECT_EQ(label("run_error"), "no nodes are free for train");
  EXPECT_TRUE(find<QPlainTextEdit>("run_log").isVisible());

  // A launcher that waits in a queue: the run is starting, also for the next window, and can be stopped.
  preference::launcher.set("sh -c 'exec sleep 600'");
  click("pause");  // which now tries again
  ASSERT_NO_FATAL_FAILURE(reopen());
  click("active_run");
  EXPECT_EQ(newest().phase(), Phase::starting);
  click("stop");
  EXPECT_TRUE(reaches(Phase::stopped));
}

TEST_F(RunsPageTest, ARunFromATerminalIsFollowedSteeredAndRemembered) {
  const fs::path run = store_run(folder / "elsewhere", {});
  auto trainer = std::make_unique<RunLock>(run);
  answer_file_dialog(run);
  choose({"File", "Open Run"});
  EXPECT_EQ(label("run_state"), "Training · step 4 of 20");
  EXPECT_EQ(label("run_throughput"), "512  (−20%)");
  EXPECT_EQ(label("run_time"), "8 s");
  EXPECT_EQ(points("throughput", 1).back().y(), 640);

  add_steps(run, 5, 8);
  ASSERT_TRUE(wait_for([&] { return points("loss").size() == 8 && label("run_loss") == "1"; }));
  click("pause");
  EXPECT_EQ(pending_request(run), RunRequest::pause);
  click("pause");
  EXPECT_EQ(pending_request(run), RunRequest::proceed);

  trainer.reset();
  EXPECT_TRUE(reaches(Phase::killed));
  EXPECT_THAT(label("run_error"), HasSubstr("killed"));

  // Resumed from a checkpoint at step 4, by someone else.
  trainer = std::make_unique<RunLock>(run);
  fs::remove(run / kMetricsFile);
  add_steps(run, 1, 9, 16);
  write_file(run / kStatusFile, format_status({.total_steps = 20, .attempt = 2, .resumed_step = 4}));
  ASSERT_TRUE(wait_for([&] { return points("loss").size() == 9; }));
  EXPECT_EQ(points("loss")[7], QPointF(8, 2));

  ASSERT_NO_FATAL_FAILURE(reopen());
  ASSERT_EQ(window->runs().runs().size(), 1);
  click("runs_page");
  choose({"Run", "Take It Off"});
  EXPECT_TRUE(window->runs().runs().isEmpty());
  EXPECT_TRUE(fs::exists(run / kStatusFile));
}

TEST_F(RunsPageTest, AFailedRunShowsItsCauseAndLog) {
  const fs::path run = store_run(folder / "failed", {.state = RunState::failed, .error = "The loss is <b>nan</b>."});
  write_file(run / kLogFile, "started\nfailed in step 5\n");
  window->open(text_of(run / kMetricsFile));
  EXPECT_EQ(label("run_error"), "The loss is <b>nan</b>.");
  EXPECT_EQ(find<QLabel>("run_error").textFormat(), Qt::PlainText);
  click_tab("run_tabs", kLog);
  EXPECT_EQ(find<QPlainTextEdit>("run_log").toPlainText(), "started\nfailed in step 5\n");
  click("pause");
  EXPECT_THAT(banner(), HasSubstr("has no checkpoint"));
}

TEST_F(RunsPageTest, TickedRunsAreOverlaidWithWhatDiffers) {
  Settings other = even_plan();
  other.options.schedule = "gpipe";
  other.recipe.lr = 0.5;
  window->open(text_of(store_run(folder / "first", {.state = RunState::stopped})));
  QTest::qSleep(20);  // runs are listed by age
  window->open(text_of(store_run(folder / "second", {.state = RunState::stopped}, other, 4)));
  click_entry("runs", 1, true);
  click_entry("runs", 0);
  ASSERT_TRUE(reads_all_metrics());
  EXPECT_THAT(rows("comparison"), ElementsAre("Run|Schedule|Learning rate|Steps|Loss|Test accuracy|Step time",
                                              "A  first|1f1b|0.01|4|2|–|500 ms", "B  second|gpipe|0.5|4|1|–|500 ms"));
  EXPECT_EQ(points("loss", 0).front(), QPointF(1, 8));
  EXPECT_EQ(points("loss", 1).front(), QPointF(1, 4));

  answer_file_dialog(folder / "both");
  choose({"File", "Export", "Metrics"});
  ASSERT_TRUE(wait_for([&] { return !banner().empty(); }));
  EXPECT_THAT(read_file(folder / "both.csv"),
              ::testing::AllOf(HasSubstr("\nfirst,4,1,2,"), HasSubstr("\nsecond,4,1,1,")));
}

TEST_F(RunsPageTest, TheErrorPerStageLeadsToAPlanInTheEditor) {
  window->open(text_of(store_run(folder / "run", {.state = RunState::stopped})));
  click_tab("run_tabs", kTimeline);
  ASSERT_TRUE(wait_for([&] { return find<QAbstractButton>("replan").isEnabled(); }));
  EXPECT_THAT(rows("stage_errors"), ElementsAre("Stage|Predicted|Measured|Error|Forward|Backward",
                                                "0|96.0 ms|96.0 ms|+0%|+0%|+0%", "1|96.0 ms|288 ms|+200%|+200%|+200%"));
  click("replan");
  ASSERT_TRUE(wait_for([&] { return find<QAbstractButton>("adopt").isVisible(); })) << label("verdict");
  EXPECT_TRUE(find<QAbstractButton>("adopt").hasFocus());
  click("edit_replanned");
  settle(document());
  EXPECT_EQ(window->page(), MainWindow::Page::plan);
  EXPECT_NEAR(document().snapshot()->profile().costs[0].nodes[7].forward, 0.003, 1e-6);
  EXPECT_EQ(plan_file_of(*document().snapshot()).model, "resnet20");
}

TEST_F(RunsPageTest, AFakeNvmlsFiguresStandBesideTheTrainers) {
  ASSERT_TRUE(QLibrary(FAKE_NVML).load());
  const fs::path run = store_run(folder / "run", {.gpus = {"GPU-fake-b", "GPU-of-another-machine"}});
  const RunLock trainer(run);
  window->open(text_of(run));
  click_tab("run_tabs", kDevices);
  EXPECT_THAT(rows("run_devices"), ElementsAre(HasSubstr("NVML"), "0|25%|1.00 MiB|100%|12.0 GiB of 16.0 GiB|GPU-fake-b",
                                               "1|75%|2.00 MiB|–|–|GPU-of-another-machine"));
}

TEST_F(RunsPageTest, PlotsFollowTheRunUntilTheyAreZoomed) {
  const fs::path run = store_run(folder / "run", {});
  add_steps(run, 5, 100);
  const RunLock trainer(run);
  window->open(text_of(run));
  ASSERT_TRUE(wait_for([&] { return points("loss").size() == 100; }));
  lay_out();
  window->repaint();
  auto& loss = find<LivePlot>("loss");
  QWindow* screen = window->windowHandle();
  const QPoint at = in_window(loss, {loss.width() / 3, loss.height() / 2});
  QTest::mouseMove(screen, at);
  const QString pointed = loss.reading();
  EXPECT_TRUE(pointed.contains("at step"));
  EXPECT_TRUE(find<LivePlot>("memory").reading().endsWith(pointed.section(' ', -3)));

  QTest::wheelEvent(screen, at, {0, 360}, {}, Qt::ControlModifier);
  ASSERT_TRUE(loss.zoom());
  const StepRange zoomed = *loss.zoom();
  EXPECT_LT(zoomed.last - zoomed.first, 50);
  EXPECT_EQ(find<LivePlot>("throughput").zoom(), zoomed);
  QTest::mousePress(screen, Qt::LeftButton, {}, at);
  QTest::mouseMove(screen, at + QPoint(1, 0));
  EXPECT_NEAR(loss.reading().section(' ', -1).toInt(), pointed.section(' ', -1).toInt(), 1);
  QTest::mouseMove(screen, at - QPoint(40, 0));
  EXPECT_GT(loss.zoom()->first, zoomed.first);
  key(Qt::Key_Escape);
  QTest::mouseRelease(screen, Qt::LeftButton, {}, at);

  add_steps(run, 101, 200);
  ASSERT_TRUE(wait_for([&] { return points("loss").size() == 200; }));
  EXPECT_EQ(loss.zoom(), zoomed);
  key(Qt::Key_F);
  EXPECT_FALSE(loss.zoom());
}

TEST_F(RunsPageTest, PlotsExportAsPngSvgAndPdf) {
  window->open(text_of(store_run(folder / "run", {.state = RunState::stopped})));
  ASSERT_TRUE(reads_all_metrics());
  for (const char* name : {"loss", "loss.svg", "loss.pdf"}) {
    answer_file_dialog(folder / name);
    choose({"File", "Export", "Loss"});
    EXPECT_THAT(banner(), StartsWith("Wrote"));
  }
  const QImage picture = QImage(text_of(folder / "loss.png")).convertToFormat(QImage::Format_RGB32);
  EXPECT_EQ(picture.size(), QSize(1280, 800));
  const std::span pixels(reinterpret_cast<const QRgb*>(picture.constBits()), picture.sizeInBytes() / sizeof(QRgb));
  EXPECT_GT(std::ranges::count(pixels, 0xff0072b2), 500);
  EXPECT_THAT(read_file(folder / "loss.svg"), ::testing::AllOf(HasSubstr(">Loss by step<"), HasSubstr("#0072b2")));
  EXPECT_THAT(read_file(folder / "loss.pdf"), StartsWith("%PDF"));
}

}  // namespace
}  // namespace stagecraft::gui
