#pragma once

#include <QCoreApplication>
#include <optional>
#include <string>
#include <vector>

#include "app/gui/document/lecture.h"
#include "app/gui/lessons/formula.h"

namespace stagecraft::gui {

/// A small made-up model, a plan to start from, a task and a formula. docs/teaching.md describes the file.
struct Lesson {
  Q_DECLARE_TR_FUNCTIONS(Lesson)

 public:
  /// English as stored. It is looked up when it is shown, since the language can change.
  struct Text {
    std::string english;

    QString translated() const { return QCoreApplication::translate("Lessons", english.c_str()); }
    /// With its <b> and <i>. Anything else in a teacher's file stays text.
    QString html() const;
  };
  struct Goal {
    const Quantity* figure = nullptr;
    double at_most = 0;
    Text miss;  ///< says why a plan is above it

    bool met_by(const Snapshot& snapshot) const;
  };
  struct Choice {
    Text text;
    Text reply;
  };
  struct Formula {
    std::vector<std::string> schedules;  ///< that it is for; empty for all
    QStringList lines;
  };
  struct Comparison {
    Working working;
    double simulated = 0;

    bool agrees() const;
  };

  std::string id;
  Text title;
  Text summary;
  std::vector<Text> idea;  ///< paragraphs
  Text question;           ///< asks for a prediction before the task; may be empty
  std::vector<Choice> choices;
  int answer = 0;  ///< an index into them
  Text task;
  std::vector<Text> hints;
  Text takeaway;
  Text assumption;  ///< of the formula: why the simulation may give something else

  Profile profile;
  Settings start;  ///< leaves nothing to the planner
  Settings solution;
  std::vector<std::string> free_settings;  ///< that the task may change, besides the cuts
  Lecture lecture;
  std::vector<Goal> goals;
  const Quantity* figure = nullptr;  ///< that the formulas give; null without any
  std::vector<Formula> formulas;

  /// The labels of the settings that have been changed although the task does not allow it.
  QStringList broken_rules(const Snapshot& snapshot) const;
  bool solved_by(const Snapshot& snapshot) const;
  /// Nothing if there is no formula for the plan's schedule.
  std::optional<Comparison> compare(const Snapshot& snapshot) const;
};

/// Throws InputError, naming `id`. It is in lesson_file.cpp, as are the next two.
Lesson parse_lesson(std::string_view text, const std::string& id);
bool is_lesson_file(const QString& path);

/// Those of resources/lessons, in the order of their files' names.
const std::vector<Lesson>& lessons();

}  // namespace stagecraft::gui
