#include <QLibrary>
#include "app/gui/pages/recipe/launch_dialog.h"
#include "tests/gui/stored_run.h"
#include "tests/gui/window.h"

namespace stagecraft::gui {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

class LaunchTest : public WindowFixture {
 protected:
  void open(const Settings& settings, const Profile& profile = branched_profile()) {
    document().open(settings, profile, "even");
    settle(document());
    QApplication::processEvents();
  }
  bool can_start() { return find<QAbstractButton>("start_training").isEnabled(); }
};

TEST_F(LaunchTest, ADoubleClickStartsOneRunAfterASummary) {
  Settings settings = even_plan();
  settings.recipe.steps = 1000;
  open(settings);
  preference::launcher.set("true");
  lay_out();
  QTest::mouseDClick(window->windowHandle(), Qt::LeftButton, {}, in_window(find<QAbstractButton>("train"), {9, 9}));
  EXPECT_EQ(window->findChildren<LaunchDialog*>().size(), 1);
  EXPECT_THAT(window->runs().runs(), IsEmpty());
  EXPECT_THAT(label("launch_time"), HasSubstr("108 ms a step, predicted"));
  EXPECT_THAT(label("launch_devices"), HasSubstr("2 of 2 busy"));
  confirm_training();
  EXPECT_EQ(window->runs().runs().size(), 1);
}

TEST_F(LaunchTest, APlanOverItsMemoryStartsOnlyAfterItsFix) {
  Settings settings = even_plan();
  settings.options.memory = 7000;
  settings.options.recompute = {false};
  open(settings);
  click("train");
  EXPECT_THAT(label("launch_problem_text"), HasSubstr("over the limit"));
  EXPECT_FALSE(can_start());
  take_offer("");
  ASSERT_TRUE(wait_for([&] { return can_start(); }));
  EXPECT_TRUE(document().snapshot()->fits());
}

TEST_F(LaunchTest, APlanForGpusThatAreNotHereLeadsToTheTargets) {
  Profile profile = branched_profile();
  profile.machine = {.backend = "cuda", .device = "NVIDIA H100 SXM"};
  Settings settings = even_plan();
  settings.options.devices = 64;
  open(settings, profile);
  click("train");
  EXPECT_THAT(label("launch_problem_text"), HasSubstr("64 × NVIDIA H100 SXM"));
  EXPECT_FALSE(can_start());
  take_offer("Choose a Target");
  activate();
  EXPECT_TRUE(wait_for([&] { return find<QComboBox>("target").hasFocus(); }));
}

TEST_F(LaunchTest, BusyGpusAndOtherRunsAreNamed) {
  ASSERT_TRUE(QLibrary(FAKE_NVML).load());
  open(even_plan());
  click("train");
  EXPECT_THAT(label("launch_where"), HasSubstr("4 GPU"));
  EXPECT_EQ(label("launch_problem_text"), "Other programs are using 4 of the 4 GPUs.");
  find<LaunchDialog>().reject();
  activate();

  const std::filesystem::path run = store_run(folder / "other", {});
  const RunLock trainer(run);
  window->open(text_of(run));
  click("train");
  EXPECT_THAT(label("launch_problem_text"), HasSubstr("other is training"));
  EXPECT_TRUE(can_start());
  take_offer("Stop It");
  EXPECT_EQ(pending_request(run), RunRequest::stop);
}

TEST_F(LaunchTest, AFailedRunNamesTheFieldAndLeadsToIt) {
  Settings settings = read_plan(write_tiny_plan(folder).toStdString());
  settings.recipe.lr = 1e30;
  const gui::Run& run = window->runs().start(settings);
  click("runs_page");
  ASSERT_TRUE(wait_for([&] { return !run.active(); }));
  EXPECT_THAT(label("run_error"), HasSubstr("Lower “Learning rate”"));
  take_offer("Learning rate");
  EXPECT_TRUE(wait_for([&] { return find<QWidget>("lr").hasFocus(); }));
}

TEST_F(LaunchTest, AnExportThatCannotBeMadeAsksForNoName) {
  open(even_plan());
  choose({"File", "Export", "Split Points"});
  ASSERT_TRUE(wait_for([&] { return !banner().empty() || QApplication::activeModalWidget() != nullptr; }));
  EXPECT_EQ(QApplication::activeModalWidget(), nullptr);
}

}  // namespace
}  // namespace stagecraft::gui
