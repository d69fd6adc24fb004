
#include <QSplitter>

#include <QTextBrowser>
#include "app/gui/lessons/lesson_panel.h"
#include "app/gui/widgets/diagrams/graph_view.h"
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
    EXPECT_GE(lesson.choices.size(), 2);
    for (const Lesson::Goal& goal : lesson.goals) EXPECT_NE(goal.miss.english, "");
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
                        {"antichains", cuts({{"add"}}), 16 * 32.0 / 2048, true, false},
                        {"antichains", cuts({{"upper3"}}), 16 * 10.0 / 2048, true, false},
                        {"antichains", open_cuts, 16 * 11.0 / 2048, true, true},
                        {"sharding", [](PlanRequest& it) { it.shard_optimizer = true; }, 9.5 * kGiB, true, false},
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
  for (const char* bad : {"T = (M", "T = M M", "T = q", "M + 1", "T = max(M)", "T = M ^ 1", "T ="})
    EXPECT_THROW(work_out({bad}, *lesson.figure, start), InputError) << bad;
}

TEST(Course, NeverCountsOneLessonsHintsForTheNext) {
  Document document;
  Course course(document);
  course.open(0);
  settle(document);
  course.help();
  ASSERT_EQ(course.attempt().hints, 1);
  QObject::connect(&course, &Course::changed, &course,
                   [&course] { EXPECT_EQ(course.attempt().hints, course.current() == 0 ? 1 : 0); });
  course.open(1);
  settle(document);
  EXPECT_EQ(course.current(), 1);
}

class LessonWindow : public WindowFixture {
 protected:
  void begin(int index, bool predicts = true) {
    click_entry("lessons", index);
    ASSERT_TRUE(wait_for([&] { return find<LessonPanel>().isVisible() && document().settled(); })) << banner();
    if (predicts) click("lesson_choice_0");
  }
  void push(const char* button) {
    click(button);
    settle(document());
  }
  void set(const char* field, const QString& value) {
    type(field, value);
    settle(document());
  }
};

TEST_F(LessonWindow, OneIsFinishedAndRemembered) {
  begin(1, /*predicts=*/false);
  EXPECT_EQ(label("lesson_title"), "Micro-batches and the bubble");
  EXPECT_FALSE(find<QLabel>("lesson_task").isVisible() || find<QLabel>("lesson_formula").isVisible());
  click("lesson_choice_1");
  EXPECT_THAT(label("lesson_reply"), HasSubstr("waits for three, not for one"));
  EXPECT_TRUE(find<QWidget>("micro_batches").isVisible());
  EXPECT_FALSE(find<QWidget>("batch").isVisible());
  EXPECT_EQ(label("lesson_formula"), "75%");
  EXPECT_EQ(label("lesson_simulated"), "75%");
  push("lesson_help");
  EXPECT_THAT(label("lesson_advice"), HasSubstr("Hint 1"));

  set("micro_batches", "7");
  EXPECT_EQ(label("lesson_sign"), "≠");
  EXPECT_TRUE(find<QLabel>("lesson_remark").isVisible());
  EXPECT_THAT(label("lesson_advice"), HasSubstr("filling and draining"));
  click("lesson_everything");
  set("batch", "24");
  set("micro_batches", "12");
  EXPECT_THAT(label("lesson_advice"), HasSubstr("as they were: Batch."));
  EXPECT_THAT(label("lesson_place"), Not(HasSubstr("Done")));
  set("batch", "120");
  EXPECT_THAT(label("lesson_state"), HasSubstr("Solved"));
  EXPECT_THAT(label("lesson_working"), HasSubstr("(4 − 1) / (12 + 4 − 1)"));
  EXPECT_EQ(label("lesson_simulated"), "20%");

  set("micro_batches", "120");  // as its takeaway says
  EXPECT_THAT(label("lesson_state"), HasSubstr("Solved"));
  EXPECT_THAT(label("lesson_goals"), Not(HasSubstr("✗")));

  push("lesson_again");
  EXPECT_EQ(document().snapshot()->plan.micro_batches, 1);
  EXPECT_THAT(label("lesson_state"), HasSubstr("Your task"));
  EXPECT_FALSE(find<QLabel>("lesson_advice").isVisible());
  push("lesson_next");
  EXPECT_EQ(label("lesson_title"), "GPipe against 1F1B");
  push("lesson_previous");
  EXPECT_THAT(label("lesson_place"), HasSubstr("Done"));

  reopen();
  EXPECT_EQ(label("lesson_progress"), fmt::format("1 of {} done", lessons().size()));
  click("forget_progress");
  EXPECT_THAT(label("lesson_progress"), Not(HasSubstr("done")));
}

TEST_F(LessonWindow, TheUsersOwnLayoutComesBack) {
  open_branched();
  lay_out();
  const QList<int> own = find<QSplitter>("views").sizes();
  key(Qt::Key_1, Qt::ControlModifier);
  begin(0);
  EXPECT_GT(find<QSplitter>("views").sizes()[1], own[1]);
  open_branched();
  EXPECT_FALSE(find<LessonPanel>().isVisible());
  EXPECT_EQ(find<QSplitter>("views").sizes(), own);
}

TEST_F(LessonWindow, HelpEndsInASolutionThatCanBeUndone) {
  find<QListWidget>("lessons").scrollToBottom();
  begin(count_of(lessons()) - 1);
  for (const Lesson::Text& hint : lessons().back().hints) {
    push("lesson_help");
    EXPECT_THAT(label("lesson_advice"), HasSubstr(hint.english));
  }
  push("lesson_help");
  EXPECT_THAT(label("lesson_state"), HasSubstr("The solution"));
  EXPECT_THAT(label("lesson_place"), Not(HasSubstr("Done")));
  EXPECT_TRUE(find<QWidget>("lesson_next").hasFocus());
  key(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_THAT(label("lesson_state"), HasSubstr("Your task"));
  push("lesson_next");
  EXPECT_EQ(window->page(), MainWindow::Page::start);
}

TEST_F(LessonWindow, ARefusedFileDoesNotBecomeRecentWithTheNextLesson) {
  begin(0);
  window->open(text_of(folder / "missing.pt2"));
  settle(document());
  push("lesson_next");
  EXPECT_EQ(document().title(), "Lesson 2");
  EXPECT_TRUE(preference::recent.get().isEmpty());
}

TEST_F(LessonWindow, NoStraightCutSolvesTheLessonOnAntichains) {
  begin(4);
  const Lesson& lesson = lesson_named("antichains");
  ASSERT_TRUE(wait_for([&] { return find<GraphView>().picture() != nullptr; }));
  const GraphLayout layout = find<GraphView>().picture()->layout();
  for (int gap = 1; gap < layout.column_count(); ++gap) {
    ASSERT_TRUE(document().preview_boundary(0, layout.cut_at(gap)));
    EXPECT_FALSE(lesson.solved_by(*document().snapshot())) << gap;
  }
}

TEST_F(LessonWindow, ATeachersFileOpensAndItsFaultsAreNamed) {
  const std::string good = R"({"format": "stagecraft-lesson", "version": 1,
      "text": {"title": "Mine <img src=x>", "task": "Use <b>both</b> devices."},
      "model": {"samples": 4, "layers": [{"name": "a", "forward_ms": 1}, {"name": "b", "forward_ms": 1}]},
      "plan": {"devices": 2, "batch": 16, "micro_batches": 4}, "free": ["stages"], "solution": {"stages": 2},
      "goals": [{"figure": "step", "at_most": 0.011}], "figure": "step", "formulas": [{"lines": ["T = t + (M - 1) * L"]}]})";
  const auto open = [&](const std::string& old = "Mine", const std::string& replacement = "Mine") {
    write_file(folder / "own.json", std::string(good).replace(good.find(old), old.size(), replacement));
    window->open(text_of(folder / "own.json"));
    settle(document());
    return banner();
  };
  EXPECT_THAT(open("0.011", "0.001"), HasSubstr("its solution misses a goal"));
  EXPECT_THAT(open("0.011", "1"), HasSubstr("before anything is changed"));
  EXPECT_THAT(open(R"("b")", R"("a")"), HasSubstr("a name of its own"));
  EXPECT_THAT(open(R"(["stages"])", R"(["stage"])"), HasSubstr("no key of a plan"));
  EXPECT_THAT(open("* L", "* Q"), HasSubstr("no known symbol"));
  EXPECT_THAT(open(R"("forward_ms": 1)", R"("forward_ms": -1)"), HasSubstr("from 0 to"));
  EXPECT_EQ(open(), "");
  EXPECT_EQ(label("lesson_title"), "Mine &lt;img src=x&gt;");
  EXPECT_THAT(label("lesson_task"), HasSubstr("<b>both</b>"));
  set("stages", "2");
  EXPECT_THAT(label("lesson_state"), HasSubstr("Solved"));
  EXPECT_EQ(label("lesson_sign"), "=");
}

TEST_F(LessonWindow, HelpHasTheManualAndTheKeys) {
  key(Qt::Key_F1);
  EXPECT_THAT(find<QTextBrowser>("manual").toPlainText().toStdString(), ::testing::StartsWith("The workbench"));
  activate();
  key(Qt::Key_F1, Qt::ShiftModifier);
  EXPECT_THAT(find<QTextBrowser>("manual").toPlainText().toStdString(), HasSubstr("Ctrl+R\nTrain"));
}

TEST_F(LessonWindow, ALessonGoesOnInChinese) {
  begin(0);
  push("lesson_help");
  choose({"View", "Language", "简体中文"});
  ASSERT_TRUE(wait_for([&] { return label("lesson_title") == "为什么要切分模型"; }));
  EXPECT_TRUE(find<LessonPanel>().isVisible());
  EXPECT_THAT(label("lesson_advice"), HasSubstr("提示 1"));
  EXPECT_THAT(window->windowTitle().toStdString(), HasSubstr("第 1 课"));
  preference::language.set("en");
  reopen();
}

}  // namespace
}  // namespace stagecraft::gui
