
#include <QSplitter>

#include "app/gui/lessons/lesson_panel.h"
#include "core/api/open.h"
#include "core/api/snapshot.h"
#include "core/base/error.h"
#include "core/planner/edits.h"
#include "tests/gui/window.h"

namespace stagecraft::gui {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using Edit = std::function<void(PlanRequest&)>;

const Lesson& lesson_named(const char* id) {
  const auto found = std::ranges::find(lessons(), std::string(id), &Lesson::id);
  if (found == lessons().end()) throw std::logic_error(std::string("no such lesson: ") + id);
  return *found;
}

Snapshot planned(const Lesson& lesson, const Settings& request) {
  return plan_request(request, std::make_shared<Measurement>(lesson.profile));
}

/// The start after one edit, made as the editor makes it.
Snapshot edited(const Lesson& lesson, const Edit& edit) {
  Settings request = request_of(planned(lesson, lesson.start));
  edit(request.options);
  return planned(lesson, request);
}

Edit stages(int count) {
  return [count](PlanRequest& it) { set_stages(it, count); };
}
Edit micro_batches(int count) {
  return [count](PlanRequest& it) { it.micro_batches = count; };
}
Edit schedule(const char* name) {
  return [name](PlanRequest& it) { set_schedule(it, name); };
}
Edit every_stage(StageSettings settings, bool overlap = false) {
  return [=](PlanRequest& it) {
    for (int stage = 0; stage < it.stages; ++stage) set_stage_settings(it, stage, settings);
    if (overlap) it.overlap = true;
  };
}
Edit cuts(const std::vector<std::vector<std::string>>& after) {
  return [after](PlanRequest& it) {
    open_cuts(it);
    it.cut_after = after;
  };
}

TEST(Lessons, EachStartsUnsolvedAndItsSolutionSolvesIt) {
  ASSERT_GE(lessons().size(), 8U);
  for (const Lesson& lesson : lessons()) {
    SCOPED_TRACE(lesson.id);
    const Snapshot start = planned(lesson, lesson.start), solution = planned(lesson, lesson.solution);

    EXPECT_THAT(lesson.broken_rules(start), IsEmpty());
    EXPECT_FALSE(lesson.solved_by(start));
    EXPECT_TRUE(lesson.solved_by(solution));
    EXPECT_THAT(lesson.hints, Not(IsEmpty()));
    for (const Snapshot* snapshot : {&start, &solution}) {
      const auto comparison = lesson.compare(*snapshot);
      ASSERT_TRUE(comparison);
      EXPECT_TRUE(comparison->agrees()) << comparison->working.value << " against " << comparison->simulated;
      EXPECT_EQ(lesson.figure->text_of(comparison->working.value), lesson.figure->text_of(comparison->simulated));
    }
  }
}

TEST(Lessons, WhatTheirTextsSayHolds) {
  constexpr double kGiB = 1 << 30;
  struct Case {
    const char* lesson;
    Edit edit;
    double simulated;  ///< worked out without the simulator
    bool agrees;
    bool solves;
  };
  const Case cases[] = {{"why-split", stages(2), 12.5 * kGiB, true, false},
                        {"why-split", stages(3), 9.375 * kGiB, false, false},
                        {"why-split", stages(4), 6.25 * kGiB, true, true},
                        {"bubble", micro_batches(10), 3.0 / 13, true, false},
                        {"bubble", micro_batches(24), 3.0 / 27, true, true},
                        {"bubble", micro_batches(120), 3.0 / 123, true, false},
                        {"memory", micro_batches(6), 13 * kGiB, true, false},
                        {"memory", every_stage({.recompute = true}), 2.006 * kGiB, false, false},
                        {"memory", schedule("1f1b"), 5 * kGiB, true, true},
                        {"memory", schedule("zb-h1"), 5 * kGiB, true, true},
                        {"balance", cuts({{"layer2"}, {"layer5"}}), 0.222, true, false},
                        {"balance", open_cuts, 0.18, true, true},
                        {"antichains", cuts({{"add"}}), 16 * 8.0 / 2048, true, false},
                        {"antichains", cuts({{"upper2"}}), 16 * 10.0 / 2048, true, false},
                        {"antichains", open_cuts, 16 * 11.0 / 2048, true, true},
                        {"zero-bubble", schedule("gpipe"), 0.036, true, false},
                        {"zero-bubble", schedule("interleaved"), 0.018, true, false},
                        {"zero-bubble", schedule("zb-h1"), 0.012, true, false},
                        {"zero-bubble", schedule("zb-v"), 0.006, true, true},
                        {"replicas", every_stage({.replicas = 4}), 0.048 + 1.5 / 64, true, false},
                        {"replicas", every_stage({.replicas = 2}, true), 0.096 + 0.25 / 64, true, false},
                        {"replicas", every_stage({.replicas = 3}), 0.096 + 4.0 / 3 / 64, false, false},
                        {"stage-streams", stages(2), 0.108, true, false},
                        {"stage-streams", stages(4), 0.066, true, true},
                        {"stage-streams", stages(8), 0.057, false, true},
                        {"layer-streams", every_stage({.layer_streams = 3}), 0.03776, true, false},
                        {"layer-streams", every_stage({.layer_streams = 5}), 0.0336, true, false}};
  for (const Case& it : cases) {
    SCOPED_TRACE(fmt::format("case {} of {}", &it - cases, it.lesson));
    const Lesson& lesson = lesson_named(it.lesson);
    const Snapshot snapshot = edited(lesson, it.edit);
    const auto comparison = lesson.compare(snapshot);
    ASSERT_TRUE(comparison);
    EXPECT_NEAR(comparison->simulated, it.simulated, it.simulated * 2e-3);
    EXPECT_EQ(comparison->agrees(), it.agrees) << comparison->working.value;
    EXPECT_THAT(lesson.broken_rules(snapshot), IsEmpty());
    EXPECT_EQ(lesson.solved_by(snapshot), it.solves);
  }
  EXPECT_FALSE(lesson_named("memory").compare(edited(lesson_named("memory"), schedule("zb-v"))));
}

TEST(Lessons, ChangingTheQuestionIsNoAnswer) {
  const Lesson& lesson = lesson_named("balance");
  const std::pair<const char*, Edit> shortcuts[] = {
      {"Speeds", [](PlanRequest& it) { it.speeds = {2, 2, 2}; }},
      {"Micro-batches", [](PlanRequest& it) { cuts({{"layer2"}, {"layer4"}})(it), it.micro_batches = 16; }}};
  for (const auto& [setting, edit] : shortcuts) {
    const Snapshot snapshot = edited(lesson, edit);
    EXPECT_TRUE(lesson.goals.front().met_by(snapshot)) << setting;
    EXPECT_THAT(lesson.broken_rules(snapshot), ElementsAre(setting));
    EXPECT_FALSE(lesson.solved_by(snapshot)) << setting;
  }
  Settings smaller = request_of(planned(lesson, lesson.start));
  smaller.recipe.batch = 8;
  EXPECT_THAT(lesson.broken_rules(planned(lesson, smaller)), ElementsAre("Batch"));
}

TEST(Lessons, FormulasShowTheirWorking) {
  const Lesson& lesson = lesson_named("balance");
  const Snapshot start = planned(lesson, lesson.start);
  const Working working =
      work_out({"d = t − L − L / 3 / 3", "T = max(d, L) + (M − 1) × min(d, L)"}, *lesson.figure, start);
  EXPECT_NEAR(working.value, 0.027 + 7 * 0.024, 1e-12);
  EXPECT_EQ(working.lines.back().numbers.simplified(), "max(24.0 ms, 27.0 ms) + (8 − 1) × min(24.0 ms, 27.0 ms)");
  EXPECT_EQ(working.symbols.size(), 3U);
  for (const char* bad : {"T = (M", "T = M M", "T = q", "M + 1", "T = max(M)", "T = M - 1", "T ="})
    EXPECT_THROW(work_out({bad}, *lesson.figure, start), InputError) << bad;
}

TEST(Course, NeverCountsOneLessonsHintsForTheNext) {
  Document document;
  Course course(document);
  course.open(0);
  settle(document);
  course.help();
  ASSERT_EQ(course.hints_shown(), 1);
  QObject::connect(&course, &Course::changed, &course,
                   [&course] { EXPECT_EQ(course.hints_shown(), course.current() == 0 ? 1 : 0); });
  course.open(1);
  settle(document);
  EXPECT_EQ(course.current(), 1);
}

class LessonWindow : public WindowFixture {
 protected:
  void begin(int index) {
    click_entry("lessons", index);
    ASSERT_TRUE(wait_for([&] { return find<LessonPanel>().isVisible() && document().settled(); })) << banner();
  }
  void press(const char* button) {
    click(button);
    settle(document());
  }
  void set(const char* field, const QString& value) {
    type(field, value);
    settle(document());
  }
};

TEST_F(LessonWindow, OneIsFinishedAndRemembered) {
  begin(1);
  EXPECT_EQ(label("lesson_title"), "Micro-batches and the bubble");
  EXPECT_EQ(label("lesson_formula"), "75%");
  EXPECT_EQ(label("lesson_simulated"), "75%");
  press("lesson_help");
  EXPECT_THAT(label("lesson_advice"), HasSubstr("Hint 1"));

  set("micro_batches", "7");
  EXPECT_EQ(label("lesson_sign"), "≠");
  EXPECT_TRUE(find<QLabel>("lesson_remark").isVisible());
  set("batch", "24");
  set("micro_batches", "12");
  EXPECT_THAT(label("lesson_advice"), HasSubstr("as they were: Batch."));
  EXPECT_THAT(label("lesson_place"), Not(HasSubstr("Done")));
  set("batch", "120");
  EXPECT_THAT(label("lesson_state"), HasSubstr("Solved"));
  EXPECT_THAT(label("lesson_working"), HasSubstr("(4 − 1) / (12 + 4 − 1)"));
  EXPECT_EQ(label("lesson_simulated"), "20%");

  press("lesson_again");
  EXPECT_EQ(document().snapshot()->plan.micro_batches, 1);
  EXPECT_THAT(label("lesson_state"), HasSubstr("Your task"));
  EXPECT_FALSE(find<QLabel>("lesson_advice").isVisible());
  press("lesson_next");
  EXPECT_EQ(label("lesson_title"), "GPipe against 1F1B");
  press("lesson_previous");
  EXPECT_THAT(label("lesson_place"), HasSubstr("Done"));

  reopen();
  EXPECT_EQ(label("lesson_progress"), fmt::format("1 of {} done", lessons().size()));
  click("forget_progress");
  EXPECT_THAT(label("lesson_progress"), Not(HasSubstr("done")));
}

TEST_F(LessonWindow, TheUsersOwnLayoutComesBack) {
  open_branched();
  const QList<int> own = find<QSplitter>("views").sizes();
  key(Qt::Key_F1);
  begin(0);
  EXPECT_GT(find<QSplitter>("views").sizes()[1], own[1]);
  open_branched();
  EXPECT_FALSE(find<LessonPanel>().isVisible());
  EXPECT_EQ(find<QSplitter>("views").sizes(), own);
}

TEST_F(LessonWindow, HelpEndsInASolutionThatCanBeUndone) {
  begin(count_of(lessons()) - 1);
  for (const Lesson::Text& hint : lessons().back().hints) {
    press("lesson_help");
    EXPECT_THAT(label("lesson_advice"), HasSubstr(hint.english));
  }
  press("lesson_help");
  EXPECT_THAT(label("lesson_state"), HasSubstr("Solved"));
  EXPECT_TRUE(find<QWidget>("lesson_next").hasFocus());
  key(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_THAT(label("lesson_state"), HasSubstr("Your task"));
  press("lesson_next");
  EXPECT_EQ(window->page(), MainWindow::Page::start);
}

TEST_F(LessonWindow, ARefusedFileDoesNotBecomeRecentWithTheNextLesson) {
  begin(0);
  window->open(text_of(folder / "missing.pt2"));
  settle(document());
  press("lesson_next");
  EXPECT_EQ(document().title(), "Lesson 2");
  EXPECT_TRUE(preference::recent.get().isEmpty());
}

TEST_F(LessonWindow, ALessonGoesOnInChinese) {
  begin(0);
  press("lesson_help");
  choose({"View", "Language", "简体中文"});
  ASSERT_TRUE(wait_for([&] { return label("lesson_title") == "为什么要切分模型"; }));
  EXPECT_TRUE(find<LessonPanel>().isVisible());
  EXPECT_THAT(label("lesson_advice"), HasSubstr("提示 1"));
  preference::language.set("en");
  reopen();
}

}  // namespace
}  // namespace stagecraft::gui
