#include <QComboBox>
#include <QInputDialog>
#include <QProcess>
#include <QPushButton>
#include "app/gui/targets/askpass.h"
#include "app/gui/targets/remote_browser.h"
#include "app/gui/targets/targets_dialog.h"
#include "tests/gui/window.h"

namespace stagecraft::gui {
namespace {

class TargetsTest : public WindowFixture {
 protected:
  void SetUp() override {
    WindowFixture::SetUp();
    write_targets({});
    qputenv("XDG_RUNTIME_DIR", sockets.path().toUtf8());
    server.start(SOURCE_FOLDER "/.env/oracle/bin/python",
                 {"-B", SOURCE_FOLDER "/tests/cli/servers.py", text_of(folder / "ssh")});
    if (!server.waitForReadyRead(kPatience)) GTEST_SKIP() << server.readAllStandardError().toStdString();
    configuration = QString::fromUtf8(server.readLine()).trimmed();
  }

  void TearDown() override {
    for (const gui::Run* run : window->runs().runs())
      QProcess::execute(stagecraft_program(), {"stop", "--wait", run->folder()});
    window.reset();
    server.closeWriteChannel();
    server.waitForFinished(kPatience);
  }

  static void press(const QWidget& dialog, const char* name) {
    QTest::mouseClick(dialog.findChild<QPushButton*>(name), Qt::LeftButton);
  }

  void add_lab() {
    on_dialog<TargetsDialog>([&](TargetsDialog& dialog) {
      const auto enter = [&](const char* name, const QString& text) {
        QTest::keyClicks(dialog.findChild<QLineEdit*>(name), text);
      };
      const auto note = [&] { return dialog.findChild<QLabel*>("target_note")->text(); };
      press(dialog, "add_target");
      enter("target_name", "lab");
      enter("target_host", "lab");
      enter("target_ssh", "-F " + configuration);
      enter("target_program", stagecraft_program());
      press(dialog, "test_target");
      EXPECT_TRUE(wait_for([&] { return !note().startsWith("Connecting"); }));
      EXPECT_THAT(note().toStdString(), ::testing::HasSubstr("answers, with Stagecraft"));
      press(dialog, "save_targets");
    });
    choose({"File", "Targets"});
  }

  gui::Run& newest() { return *window->runs().runs().front(); }
  bool reaches(gui::Run::Phase phase) {
    return wait_for([&] { return newest().phase() == phase || !newest().active(); }) && newest().phase() == phase;
  }

  QTemporaryDir sockets{"/tmp/sc-XXXXXX"};
  QProcess server;
  QString configuration;
};

TEST_F(TargetsTest, ARunIsLaunchedThereFollowedByTheNextWindowAndFetched) {
  Settings settings{"resnet20", {.devices = 2, .stages = 2}, {.batch = 4}};
  settings.recipe.steps = 100'000;
  settings.recipe.evaluate = false;
  document().open(settings);
  settle(document());
  ASSERT_NO_FATAL_FAILURE(add_lab());
  key(Qt::Key_3, Qt::ControlModifier);
  ASSERT_TRUE(wait_for([&] { return find<QComboBox>("target").count() == 2; }));
  QTest::keyClick(&find<QComboBox>("target"), Qt::Key_Down);
  EXPECT_FALSE(find<QLineEdit>("launcher").isVisible());
  type("data_there", "nowhere/photos");
  key(Qt::Key_R, Qt::ControlModifier);
  confirm_training();
  ASSERT_TRUE(reaches(gui::Run::Phase::failed));
  EXPECT_THAT(label("run_error"), ::testing::HasSubstr("nowhere/photos: is not there"));

  key(Qt::Key_3, Qt::ControlModifier);
  type("data_there", "");
  key(Qt::Key_R, Qt::ControlModifier);
  confirm_training();
  ASSERT_TRUE(
      wait_for([&] { return window->runs().runs().size() == 2 && (newest().steps_done() > 0 || !newest().active()); }));
  EXPECT_THAT(label("run_state"), ::testing::EndsWith("on lab")) << label("run_error");
  const std::int64_t steps = newest().steps_done();
  ASSERT_NO_FATAL_FAILURE(reopen());
  click("active_run");
  ASSERT_TRUE(wait_for([&] { return newest().steps_done() > steps; }));
  click("pause");
  ASSERT_TRUE(reaches(gui::Run::Phase::paused)) << label("run_error");
  click("stop");
  ASSERT_TRUE(reaches(gui::Run::Phase::stopped)) << label("run_error");
  ASSERT_TRUE(wait_for([&] { return find<QPushButton>("remote").isEnabled(); }));
  click("remote");
  EXPECT_TRUE(wait_for([&] { return label("run_state").ends_with("fetched"); })) << label("run_error");
  EXPECT_TRUE(QDir(newest().folder()).exists(kWeightsFile));
}

TEST_F(TargetsTest, FoldersThereAreBrowsed) {
  ASSERT_NO_FATAL_FAILURE(add_lab());
  std::filesystem::create_directories(folder / "ssh/home/<b>sets/photos");
  RemoteBrowser browser("lab", window.get());
  browser.show();
  auto& entries = *browser.findChild<QListWidget*>();
  ASSERT_TRUE(wait_for([&] { return entries.count() > 0; }));
  entries.setCurrentRow(0);
  QTest::keyClick(&entries, Qt::Key_Return);
  ASSERT_TRUE(wait_for([&] { return entries.item(0)->text() == "photos"; }));
  QTest::mouseClick(entries.viewport(), Qt::LeftButton, {}, entries.visualItemRect(entries.item(0)).center());
  EXPECT_TRUE(browser.isVisible());
  EXPECT_THAT(browser.chosen().toStdString(), ::testing::EndsWith("/home/<b>sets/photos"));
}

class AskpassTest : public WindowFixture {};

TEST_F(AskpassTest, APasswordIsHiddenAndAHostKeyNeedsAYes) {
  on_dialog<QInputDialog>([](QInputDialog& dialog) {
    auto* line = dialog.findChild<QLineEdit*>();
    EXPECT_EQ(line->echoMode(), QLineEdit::Password);
    QTest::keyClicks(line, "123456");
    QTest::keyClick(line, Qt::Key_Return);
  });
  EXPECT_EQ(answer_for_ssh("Verification code:"), "123456");
  on_dialog<QMessageBox>([](QMessageBox& box) { QTest::keyClick(&box, Qt::Key_Return); });
  EXPECT_EQ(answer_for_ssh("Are you sure you want to continue connecting (yes/no/[fingerprint])?"), std::nullopt);
}

}  // namespace

}  // namespace stagecraft::gui
