#include "tests/gui/window.h"

#include <QAccessible>
#include <QComboBox>
#include <QCryptographicHash>
#include <QMimeData>
#include <QSplitter>
#include <QTcpServer>
#include <QTcpSocket>

#include "app/gui/pages/hub_dialog.h"
#include "app/gui/pages/monitor/runs_page.h"
#include "app/gui/pages/recipe/sample_view.h"
#include "app/gui/widgets/colors.h"
#include "app/gui/widgets/live_plot.h"
#include "core/api/open.h"
#include "core/api/snapshot.h"
#include "core/data/store/catalogue.h"
#include "core/planner/edits.h"
#include "tests/gui/stored_run.h"

namespace stagecraft::gui {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Page = MainWindow::Page;

class WindowTest : public WindowFixture {
 protected:
  Recipe recipe() {
    settle(document());
    return document().snapshot()->request.recipe;
  }
  void open_recipe() {
    open_branched();
    click("recipe_page");
  }
  void edit() {
    click("recipe_page");
    type("seed", "7");
    ASSERT_EQ(recipe().seed, 7);
  }
  void pick(const char* name, const QString& text) {
    auto& box = find<QComboBox>(name);
    box.setFocus();
    QTest::keyClicks(&box, text);
  }
  void drop(const std::filesystem::path& path) {
    QMimeData mime;
    mime.setUrls({QUrl::fromLocalFile(text_of(path))});
    QDragEnterEvent enter(QPointF(400, 200), Qt::CopyAction, &mime, Qt::LeftButton, {});
    QDropEvent event({400, 200}, Qt::CopyAction, &mime, Qt::LeftButton, {});
    QApplication::sendEvent(window.get(), &enter);
    QApplication::sendEvent(window.get(), &event);
    QTest::qWait(1);
    settle(document());
  }
};

TEST_F(WindowTest, AnExampleOpensFromTheStartPageAndCanBeCancelled) {
  ASSERT_NO_FATAL_FAILURE(open_branched());
  const SnapshotPtr before = document().snapshot();
  key(Qt::Key_1, Qt::ControlModifier);
  click_entry("examples", 0);
  ASSERT_TRUE(wait_for([&] { return document().opening(); }));
  EXPECT_EQ(window->page(), Page::plan);
  EXPECT_THAT(label("activity"), HasSubstr(kExampleModel));
  click("cancel");
  EXPECT_FALSE(document().busy());
  EXPECT_EQ(document().snapshot(), before);

  window->open_default();
  EXPECT_TRUE(document().opening());
  EXPECT_EQ(window->page(), Page::plan);
}

TEST_F(WindowTest, FilesOpenByDialogDropAndFromTheRecentOnes) {
  write_branched_profile(folder);
  answer_file_dialog(folder / "branched.json");
  choose({"File", "Open"});
  settle(document());
  EXPECT_EQ(document().title(), "branched.json");
  write_profile(folder / "dropped.json", branched_profile());
  drop(folder / "dropped.json");
  EXPECT_EQ(document().title(), "dropped.json");
  drop(store_run(folder / "run", {.state = RunState::stopped}));
  EXPECT_EQ(window->page(), Page::runs);

  ASSERT_NO_FATAL_FAILURE(reopen());
  ASSERT_EQ(find<QListWidget>("recent").count(), 3);
  click_entry("recent", 2);
  ASSERT_TRUE(wait_for([&] { return document().settled(); }));
  EXPECT_EQ(document().title(), "branched.json");
}

TEST_F(WindowTest, BadInputGetsABannerAndLosesNothing) {
  ASSERT_NO_FATAL_FAILURE(open_branched());
  edit();
  const SnapshotPtr edited = document().snapshot();
  write_file(folder / "truncated.json", read_file(folder / "branched.json").substr(0, 200));
  write_file(folder / "truncated.pt2", "PK\x03\x04 and no more");
  write_file(folder / "foreign.txt", "Dear reader,");
  for (const char* name : {"missing.pt2", "truncated.json", "truncated.pt2", "foreign.txt"}) {
    answer_question(QMessageBox::Discard);
    window->open(text_of(folder / name));
    settle(document());
    EXPECT_THAT(banner(), HasSubstr(name));
  }
  window->open(text_of(folder.path()));
  EXPECT_THAT(banner(), HasSubstr("holds no run"));

  EXPECT_EQ(document().snapshot(), edited);
  EXPECT_TRUE(window->isWindowModified());
  EXPECT_TRUE(document().undo_stack().canUndo());
  EXPECT_EQ(preference::recent.get().size(), 1);
}

TEST_F(WindowTest, AHuggingFaceModelIsAskedForWithItsData) {
  write_file(folder / "config.json", R"({"model_type": "unheard-of"})");
  on_dialog<HubDialog>([&](HubDialog& dialog) {
    QTest::keyClicks(dialog.findChild<QLineEdit*>("hub_model"), text_of(folder / "config.json") + " ");
    QTest::keyClicks(dialog.findChild<QLineEdit*>("hub_data"), "~/notes.txt");
    EXPECT_EQ(dialog.settings().model, folder / "config.json");
    EXPECT_EQ(dialog.settings().recipe.data, QDir::homePath().toStdString() + "/notes.txt");
    QTest::keyClick(&dialog, Qt::Key_Return);
  });
  key(Qt::Key_H, Qt::ControlModifier);
  settle(document());
  EXPECT_EQ(document().snapshot(), nullptr);
  EXPECT_NE(banner(), "");
}

TEST_F(WindowTest, ClosingAsksBeforeEditsAreLost) {
  ASSERT_NO_FATAL_FAILURE(open_branched());
  answer_file_dialog(folder / "plan");
  choose({"File", "Save Plan"});
  edit();
  answer_question(QMessageBox::Cancel);
  EXPECT_FALSE(window->close());
  answer_question(QMessageBox::Save);
  EXPECT_TRUE(window->close());
  EXPECT_EQ(read_plan(folder / "plan.json").recipe.seed, 7);
}

TEST_F(WindowTest, WhatACrashLeftIsOfferedAtTheNextStart) {
  ASSERT_NO_FATAL_FAILURE(open_branched());
  edit();
  const QString drafts = qEnvironmentVariable("XDG_DATA_HOME") + "/stagecraft/drafts/";
  ASSERT_TRUE(wait_for([&] { return !QDir(drafts).entryList({"*.json"}).isEmpty(); }));
  // A copy has no lock, like the draft of a window that died.
  ASSERT_TRUE(QFile::copy(drafts + QDir(drafts).entryList({"*.json"}).front(), drafts + "crashed.json"));
  answer_question(QMessageBox::Discard);
  ASSERT_NO_FATAL_FAILURE(reopen());
  window->open_default();
  EXPECT_EQ(window->page(), Page::start);
  click("restore");
  EXPECT_EQ(recipe().seed, 7);
  EXPECT_TRUE(window->isWindowModified());
}

TEST_F(WindowTest, TheRecipeShowsSamplesAndItsRateAndIsUndone) {
  ASSERT_NO_FATAL_FAILURE(open_recipe());
  const auto& samples = find<SampleView>();
  ASSERT_TRUE(wait_for([&] { return !samples.samples().images.isEmpty(); }));
  EXPECT_EQ(samples.samples().images.front().size(), QSize(32, 32));
  EXPECT_EQ(samples.samples().captions.size(), samples.samples().images.size());

  type("steps", " 1000 ");
  type("warmup_steps", "１３");
  type("lr", "2e-1");
  pick("lr_schedule", "Linear");
  type("freeze", "conv1.*, layer1.*");
  EXPECT_EQ(recipe().steps, 1000);
  EXPECT_EQ(recipe().lr_schedule, RateSchedule::linear);
  EXPECT_THAT(recipe().freeze, ElementsAre("conv1.*", "layer1.*"));
  const std::vector<QPointF> rates = find<LivePlot>("rate_curve").curves().front().series->points();
  EXPECT_EQ(std::ranges::max(rates, {}, &QPointF::y), QPointF(13, 0.2));
  EXPECT_EQ(rates.back().x(), 1000);

  click("shuffle");
  EXPECT_FALSE(recipe().shuffle);
  key(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_TRUE(recipe().shuffle);
  EXPECT_TRUE(find<QAbstractButton>("shuffle").isChecked());
}

TEST_F(WindowTest, ARefusedRecipeIsNotTrainedAndCanBeCompletedOrReverted) {
  document().open(even_plan(), branched_profile(), "even");
  settle(document());
  click("recipe_page");
  EXPECT_FALSE(find<QWidget>("nesterov").isVisible());
  type("momentum", "0.5");
  settle(document());
  click("nesterov");
  settle(document());
  type("momentum", "");
  settle(document());
  EXPECT_THAT(label("recipe_problem"), HasSubstr("with a “Momentum” above 0"));
  EXPECT_EQ(recipe().momentum, 0.5);
  type("momentum", "0.9");
  EXPECT_TRUE(recipe().nesterov);
  EXPECT_FALSE(find<QLabel>("recipe_problem").isVisible());

  for (const char* typed : {"0,05", "nan", "fast"}) {
    type("lr", typed, false);
    key(Qt::Key_R, Qt::ControlModifier);
    EXPECT_THAT(banner(), HasSubstr(typed));
  }
  EXPECT_THAT(window->runs().runs(), IsEmpty());
  click("revert");
  EXPECT_EQ(find<QLineEdit>("lr").text(), "");
  EXPECT_EQ(recipe().momentum, 0.9);
}

TEST_F(WindowTest, AMessagesFixIsAButton) {
  Settings smoothed = even_plan();
  smoothed.recipe.label_smoothing = 0.1;
  document().open(smoothed, branched_profile(), "even");
  settle(document());
  click("recipe_page");
  emit find<QComboBox>("loss").activated(static_cast<int>(Loss::mse));
  settle(document());
  EXPECT_EQ(find<QAbstractButton>("offer").text(), "Loss: Cross-entropy");
  click("offer");
  EXPECT_EQ(recipe().loss, Loss::cross_entropy);
  EXPECT_FALSE(find<QLabel>("recipe_problem").isVisible());
}

TEST_F(WindowTest, DataIsTakenOnceItHasBeenDownloaded) {
  const QByteArray archive = "stands in for the archive";
  QTcpServer server;
  ASSERT_TRUE(server.listen(QHostAddress::LocalHost));
  QObject::connect(&server, &QTcpServer::newConnection, [&] {
    QTcpSocket* socket = server.nextPendingConnection();
    QObject::connect(socket, &QTcpSocket::readyRead, [&archive, socket] {
      socket->readAll();
      socket->write("HTTP/1.1 200 OK\r\nContent-Length: " + QByteArray::number(archive.size()) + "\r\n\r\n" + archive);
      socket->disconnectFromHost();
    });
  });
  ASSERT_NO_FATAL_FAILURE(open_recipe());
  pick("data", "cifar10");
  EXPECT_THAT(label("recipe_problem"), HasSubstr("not been downloaded"));
  type("mirror", QString("http://127.0.0.1:%1").arg(server.serverPort()));
  const auto download = [&] {
    click("download");
    ASSERT_TRUE(wait_for([&] { return find<QAbstractButton>("download").text() == "Download"; }));
  };
  download();
  EXPECT_THAT(label("download_progress"), HasSubstr("MD5"));
  EXPECT_EQ(recipe().data, "shapes");

  type("checksum", QCryptographicHash::hash(archive, QCryptographicHash::Md5).toHex());
  download();
  EXPECT_EQ(recipe().data, "cifar10");
  EXPECT_TRUE(std::filesystem::remove(find_named_data("cifar10")->path()));
}

TEST_F(WindowTest, ThePlanExportsAsPicturesAndForOtherPrograms) {
  ASSERT_NO_FATAL_FAILURE(open_branched());
  const auto exported = [&](const char* entry, const char* name) {
    answer_file_dialog(folder / name);
    choose({"File", "Export", entry});
    EXPECT_TRUE(wait_for([&] { return banner().find(name) != std::string::npos; })) << banner();
    return read_file(folder / name);
  };
  EXPECT_THAT(exported("Graph for", "graph.dot"), HasSubstr("digraph"));
  EXPECT_THAT(exported("Schedule", "schedule.csv"), HasSubstr("1F0"));
  EXPECT_THAT(exported("Predicted Trace", "trace.json"), HasSubstr("traceEvents"));
  EXPECT_THAT(exported("Timeline", "timeline.svg"), HasSubstr("Device 1"));
}

TEST_F(WindowTest, ThemeLanguageAndLayoutChangeInPlaceAndAreRemembered) {
  ASSERT_NO_FATAL_FAILURE(open_branched());
  edit();
  click("runs_page");
  const auto splitter = [&] { return find<RunsPage>().findChild<QSplitter*>(); };
  lay_out();
  const QPoint grip = in_window(*splitter()->handle(1), {2, 200});
  QTest::mousePress(window->windowHandle(), Qt::LeftButton, {}, grip);
  QTest::mouseMove(window->windowHandle(), grip + QPoint(70, 0));
  QTest::mouseRelease(window->windowHandle(), Qt::LeftButton, {}, grip + QPoint(70, 0));
  const int width = splitter()->sizes().front();

  choose({"View", "Theme", "Dark"});
  choose({"View", "Language", "简体中文"});
  EXPECT_TRUE(window->isWindowModified());
  EXPECT_EQ(window->page(), Page::runs);
  key(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_EQ(recipe().seed, 0);

  ASSERT_NO_FATAL_FAILURE(reopen());
  click("runs_page");
  EXPECT_TRUE(is_dark(window->palette()));
  EXPECT_EQ(find<QAbstractButton>("train").text(), "训练");
  EXPECT_EQ(splitter()->sizes().front(), width);
}

TEST_F(WindowTest, EveryPageFitsASmallScreenAndNamesItsControls) {
  store_run(folder / "runs" / "run", {.state = RunState::stopped});
  for (const char* language : {"en", "zh_CN"}) {
    preference::language.set(language);
    ASSERT_NO_FATAL_FAILURE(reopen());
    click_entry("lessons", 0);  // the fullest that the window gets
    ASSERT_TRUE(wait_for([&] { return document().settled(); }));
    click("lesson_everything");
    for (const Page page : {Page::start, Page::plan, Page::recipe, Page::runs, Page::results}) {
      window->show_page(page);
      QApplication::processEvents();
    }
    // What a title bar and a panel leave of 1280x720.
    EXPECT_LE(window->minimumSizeHint().width(), 1280) << language;
    EXPECT_LE(window->minimumSizeHint().height(), 660) << language;
    window->show_page(Page::plan);
    lay_out();
    const auto& stages = find<QTableView>("stage_table");
    EXPECT_GT(stages.columnWidth(stages.model()->columnCount() - 1),
              stages.fontMetrics().horizontalAdvance("888 MiB") + 24)
        << language;

    int controls = 0;
    for (QWidget* widget : window->findChildren<QWidget*>()) {
      const bool is_part =
          widget->focusProxy() != nullptr || widget->window() != window.get() || widget->objectName().startsWith("qt_");
      if (is_part || (widget->focusPolicy() & Qt::TabFocus) == 0) continue;
      ++controls;
      const bool named = !widget->accessibleName().isEmpty() ||
                         !QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name).isEmpty();
      EXPECT_TRUE(named) << widget->metaObject()->className() << " '" << widget->objectName().toStdString() << "' in "
                         << widget->parent()->metaObject()->className();
    }
    EXPECT_GT(controls, 60);
  }
}

TEST_F(WindowTest, NoTwoActionsShareAShortcut) {
  QMap<QKeySequence, QString> taken;
  for (const QAction* action : window->findChildren<QAction*>()) {
    for (const QKeySequence& keys : action->shortcuts()) {
      EXPECT_FALSE(taken.contains(keys)) << action->text().toStdString() << " and " << taken[keys].toStdString();
      taken[keys] = action->text();
    }
  }
  for (const auto standard : {QKeySequence::Open, QKeySequence::Save, QKeySequence::Undo, QKeySequence::Redo}) {
    EXPECT_TRUE(taken.contains(QKeySequence(standard)));
  }
}

}  // namespace
}  // namespace stagecraft::gui
