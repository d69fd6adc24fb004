#include "app/gui/document/document.h"

#include <QDir>
#include <QStandardPaths>

#include "app/gui/document/recovery.h"
#include "core/api/open.h"
#include "core/api/snapshot.h"
#include "core/estimate/machine_file.h"
#include "core/planner/edits.h"
#include "core/schedule/placement.h"
#include "tests/gui/support.h"

namespace stagecraft::gui {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class DocumentTest : public ::testing::Test {
 protected:
  void SetUp() override {
    QObject::connect(&document, &Document::failed,
                     [this](const QString& text) { errors.push_back(text.toStdString()); });
    open(write_branched_profile(folder));
    ASSERT_THAT(errors, ElementsAre());
    move(0, 4);
    document.undo_stack().clear();
  }

  void open(const QString& source) {
    document.open(source);
    settle(document);
  }
  void open_plan(const PlanRequest& options) {
    write_plan(folder / "given.json", {(folder / "branched.json").string(), options, {}});
    open(text_of(folder / "given.json"));
  }
  void edit(const std::function<void(Settings&)>& change) {
    document.edit("Edit", change);
    settle(document);
  }
  void move(int boundary, int nodes_before, int gesture = -1) {
    ASSERT_TRUE(document.preview_boundary(boundary, first_nodes(nodes_before)));
    document.commit_preview(gesture);
  }
  Settings saved() {
    EXPECT_TRUE(document.save(text_of(folder / "saved.json")));
    return read_plan(folder / "saved.json");
  }
  Plan plan() const { return document.snapshot()->plan; }

  testing::Scratch folder;
  std::vector<std::string> errors;
  Document document;
};

TEST(Boundaries, StopAtTheirNeighboursAndNeverEmptyAStage) {
  const StageOf stage_of{0, 0, 1, 1, 1, 2, 2, 2};
  EXPECT_EQ(with_boundary_moved(stage_of, 0, first_nodes(4)), StageOf({0, 0, 0, 0, 1, 2, 2, 2}));
  EXPECT_EQ(with_boundary_moved(stage_of, 0, first_nodes(0)), std::nullopt);
  EXPECT_EQ(with_boundary_moved(stage_of, 0, first_nodes(5)), std::nullopt);
  EXPECT_EQ(with_boundary_moved(stage_of, 1, first_nodes(1)), std::nullopt);
  EXPECT_EQ(with_stage_split(stage_of, 1, first_nodes(3)), StageOf({0, 0, 1, 2, 2, 3, 3, 3}));
  EXPECT_EQ(with_stage_split(stage_of, 1, first_nodes(6)), std::nullopt);
  EXPECT_EQ(with_boundary_removed(stage_of, 0), StageOf({0, 0, 0, 0, 0, 1, 1, 1}));
}

TEST_F(DocumentTest, ADragIsPredictedAsItGoesAndUndoneAtOnce) {
  const double balanced = document.snapshot()->simulation.step_seconds;
  document.preview_boundary(0, first_nodes(3));
  document.preview_boundary(0, first_nodes(1));
  EXPECT_GT(document.snapshot()->simulation.step_seconds, balanced);
  EXPECT_FALSE(document.modified());

  document.commit_preview();
  EXPECT_TRUE(document.modified());
  document.undo_stack().undo();
  EXPECT_EQ(document.snapshot()->simulation.step_seconds, balanced);
  EXPECT_FALSE(document.modified());
  document.undo_stack().redo();
  EXPECT_THAT(plan().stage_of, ElementsAre(0, 1, 1, 1, 1, 1, 1, 1));
}

TEST_F(DocumentTest, MovesOfOneGestureMergeAndCanCancelOut) {
  move(0, 3, 0);
  move(0, 2, 0);
  EXPECT_EQ(document.undo_stack().count(), 1);
  move(0, 4, 0);
  EXPECT_EQ(document.undo_stack().count(), 0);
  EXPECT_FALSE(document.modified());
}

TEST_F(DocumentTest, BoundariesAreAddedRemovedAndBalanced) {
  move(0, 2);
  document.add_boundary();
  settle(document);
  EXPECT_THAT(plan().stage_of, ElementsAre(0, 0, 1, 1, 1, 2, 2, 2));
  EXPECT_EQ(plan().devices, 2);

  document.remove_boundary(0);
  settle(document);
  EXPECT_THAT(plan().stage_of, ElementsAre(0, 0, 0, 0, 0, 1, 1, 1));
  EXPECT_EQ(plan().stage_streams, 1);

  document.balance();
  settle(document);
  EXPECT_EQ(std::ranges::count(plan().stage_of, 0), 4);
  EXPECT_THAT(errors, ElementsAre());
}

TEST_F(DocumentTest, EditsInQuickSuccessionAllCountAndKeepTheCuts) {
  move(0, 1);
  document.edit("Batch", [](Settings& next) { next.recipe.batch = 48; });
  edit([](Settings& next) { next.options.micro_batches = 3; });
  EXPECT_EQ(plan().batch, 48);
  EXPECT_EQ(plan().micro_batches, 3);
  EXPECT_THAT(plan().stage_of, ElementsAre(0, 1, 1, 1, 1, 1, 1, 1));
}

TEST_F(DocumentTest, UndoDropsTheResultOfAnEditStillBeingPlanned) {
  move(0, 1);
  document.edit("Batch", [](Settings& next) { next.recipe.batch = 48; });
  document.undo_stack().undo();
  QTest::qWait(300);
  EXPECT_EQ(plan().batch, kDefaultBatch);
  EXPECT_FALSE(document.modified());
}

TEST_F(DocumentTest, EveryScheduleCanBeChosen) {
  for (const auto& [schedule, stages] :
       {std::pair{"gpipe", 2}, {"interleaved", 4}, {"zb-v", 4}, {"zb-h1", 2}, {"1f1b", 2}}) {
    edit([&](Settings& next) { set_schedule(next.options, schedule); });
    EXPECT_EQ(plan().schedule, schedule);
    EXPECT_EQ(count_of(plan().stages), stages) << schedule;
  }
  EXPECT_THAT(errors, ElementsAre());
}

TEST_F(DocumentTest, ASavedPlanOpensAsItWas) {
  move(0, 6);
  document.edit("Rate", [](Settings& next) { next.recipe.lr = 0.25; });
  EXPECT_EQ(saved().recipe.lr, 0.25);
  EXPECT_FALSE(document.modified());
  const Plan before = plan();

  move(0, 2);
  open(text_of(folder / "saved.json"));
  EXPECT_EQ(plan(), before);
  EXPECT_EQ(document.title(), "saved.json");
  EXPECT_FALSE(document.undo_stack().canUndo());
}

TEST_F(DocumentTest, OptionsWithoutAControlSurviveEdits) {
  open_plan({.devices = 4,
             .stage_nodes = {{"n0", "n1", "n2"}, {"n3", "n4", "n5", "n6", "n7"}},
             .replicas = {2, 1},
             .layer_streams = {1, 2},
             .recompute = {true, false},
             .micro_batches = 4,
             .sync_streams = 2,
             .bandwidth = 1e9});
  move(0, 2);
  edit([](Settings& next) { next.recipe.batch = 64; });
  document.add_boundary();

  const PlanRequest options = saved().options;
  EXPECT_THAT(errors, ElementsAre());
  EXPECT_THAT(options.replicas, ElementsAre(2, 1, 1));
  EXPECT_THAT(options.layer_streams, ElementsAre(1, 2, 2));
  EXPECT_THAT(options.recompute, ElementsAre(true, false, false));
  EXPECT_EQ(options.sync_streams, 2);
  EXPECT_EQ(options.bandwidth, 1e9);
}

TEST_F(DocumentTest, AScheduleFromAFileSurvivesEdits) {
  const std::string csv = "0F0,0F1,0B0,0B1\n1F0,1B0,1F1,1B1\n";
  open_plan({.schedule = kCsvSchedule, .schedule_csv = csv});
  move(0, 2);
  edit([](Settings& next) { next.recipe.batch = 64; });
  EXPECT_EQ(saved().options.schedule_csv, csv);
  EXPECT_THAT(errors, ElementsAre());
}

TEST_F(DocumentTest, APinHoldsThroughBalancingDraggingAndSaving) {
  move(0, 1);
  document.set_pinned(0, true);
  move(0, 2);
  edit([](Settings& next) {
    set_devices(next.options, 3);
    set_stages(next.options, 3);
  });
  EXPECT_EQ(cut_of(plan().stage_of, 0), first_nodes(2));
  EXPECT_EQ(std::ranges::count(plan().stage_of, 1), 3);
  EXPECT_THAT(saved().options.pinned, ElementsAre(ElementsAre("n1")));

  open(text_of(folder / "saved.json"));
  EXPECT_THAT(document.snapshot()->pinned, ElementsAre(true, false));
  document.remove_boundary(0);
  settle(document);
  EXPECT_THAT(document.snapshot()->pinned, ElementsAre(false));
  EXPECT_THAT(errors, ElementsAre());
}

TEST_F(DocumentTest, StageSettingsAddTheDevicesTheyNeedAndDevicesSwap) {
  edit([](Settings& next) { set_stage_settings(next.options, 1, {.replicas = 2, .recompute = true}); });
  EXPECT_EQ(plan().devices, 3);
  EXPECT_THAT(plan().stages, ElementsAre(StageSettings(), StageSettings{2, 1, true}));
  edit([](Settings& next) { swap_devices(next.options, 0, 2); });
  EXPECT_EQ(place(plan()).lanes[0][0].device, 2);
  edit([](Settings& next) { swap_devices(next.options, 2, 0); });
  EXPECT_THAT(plan().device_order, ElementsAre());
  EXPECT_THAT(errors, ElementsAre());
}

TEST_F(DocumentTest, APlanOverTheMemoryLimitIsShownAndReopens) {
  edit([](Settings& next) { next.options.memory = 100; });
  EXPECT_FALSE(document.snapshot()->fits());
  EXPECT_EQ(saved().options.memory, 100);
  open(text_of(folder / "saved.json"));
  EXPECT_EQ(plan().memory, 100);
  EXPECT_THAT(errors, ElementsAre());
}

TEST_F(DocumentTest, AMachineAppliesToAnOpenedProfileAndCanBeLeft) {
  const std::string machine = (folder / "machine.json").string();
  write_file(machine, format_machine({.name = "slow", .devices = 4, .memory = 1e9, .link = Link{.bandwidth = 1e5}}));
  const SnapshotPtr before = document.snapshot();
  edit([&](Settings& next) { set_machine(next.options, machine); });
  EXPECT_EQ(plan().devices, 4);
  EXPECT_EQ(document.snapshot()->memory_limit(), 1e9);
  EXPECT_EQ(document.snapshot()->profile().machine.bandwidth, 1e5);
  EXPECT_TRUE(is_data_parallel(plan())) << "planned anew for the slow link";

  edit([](Settings& next) { set_machine(next.options, {}); });
  EXPECT_EQ(document.snapshot()->measurement, before->measurement);
  EXPECT_EQ(document.snapshot()->memory_limit(), kUnlimited);
  edit([](Settings& next) { set_machine(next.options, "no-such-machine"); });
  EXPECT_THAT(errors, ElementsAre(HasSubstr("no-such-machine")));
}

TEST_F(DocumentTest, ACancelledRequestLeavesThePlanAsItWas) {
  const SnapshotPtr before = document.snapshot();
  for (const QString& source : {QString("resnet20"), text_of(folder / "branched.json")}) {
    document.open(source);
    EXPECT_TRUE(document.busy());
    document.cancel();
    QTest::qWait(100);
    EXPECT_FALSE(document.busy());
    EXPECT_EQ(document.snapshot(), before);
  }
  EXPECT_THAT(errors, ElementsAre());
}

TEST_F(DocumentTest, AnExerciseNeedsNoFileAndIsNeverModified) {
  document.open({.options = {.stages = 4, .micro_batches = 8, .schedule = "gpipe"}}, uniform_profile(4, {1, 1, 1}, 0),
                "Bubbles");
  settle(document);
  EXPECT_EQ(document.title(), "Bubbles");
  EXPECT_DOUBLE_EQ(document.snapshot()->simulation.step_seconds, 3 * (8 + 3));
  edit([](Settings& next) { next.options.micro_batches = 16; });
  EXPECT_DOUBLE_EQ(document.snapshot()->simulation.step_seconds, 3 * (16 + 3));
  EXPECT_FALSE(document.modified());
}

TEST_F(DocumentTest, UnsavedEditsSurviveACrash) {
  saved();
  const QDir drafts(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/stagecraft/drafts");
  Document next;
  Recovery later(next);
  {
    const Recovery recovery(document);
    move(0, 2);
    ASSERT_TRUE(QTest::qWaitFor([&] { return !QDir(drafts.path()).entryList({"*.json"}).isEmpty(); }, kPatience));
    EXPECT_TRUE(later.abandoned().empty());
    // What a crash leaves: the files, with no process that holds their lock.
    for (const QFileInfo& file : drafts.entryInfoList({"*.json", "*.ini"})) {
      QFile::copy(file.filePath(), drafts.filePath("crashed." + file.completeSuffix()));
    }
  }
  const std::vector<Draft> found = later.abandoned();
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].title, "saved.json");
  later.restore(found[0]);
  settle(next);
  EXPECT_EQ(next.snapshot()->plan, plan());
  EXPECT_EQ(next.path(), document.path());
  EXPECT_TRUE(next.modified());
  EXPECT_TRUE(later.abandoned().empty());
}

TEST_F(DocumentTest, ARejectedEditOrSaveChangesNothing) {
  move(0, 2);
  const SnapshotPtr before = document.snapshot();
  edit([](Settings& next) { set_stages(next.options, 9); });
  EXPECT_FALSE(document.save(text_of(folder / "missing" / "plan.json")));
  EXPECT_THAT(errors, ElementsAre(HasSubstr("at most 8 stages"), HasSubstr("cannot be written")));
  EXPECT_EQ(document.snapshot(), before);
  EXPECT_EQ(document.request().options.stages, 2);
  EXPECT_TRUE(document.modified());
}

}  // namespace
}  // namespace stagecraft::gui
