#pragma once

#include <QWidget>

#include "app/gui/lessons/course.h"

class QCheckBox;
class QLabel;
class QPushButton;
class QScrollArea;

namespace stagecraft::gui {

/// The current lesson, beside the editor. It hides while there is none.
class LessonPanel : public QWidget {
  Q_OBJECT

 public:
  LessonPanel(Document& document, Course& course, QWidget* parent);

  /// What the editor should show; nothing without a lesson, and if the learner wants everything.
  std::optional<Lecture> lecture() const;

 signals:
  /// Next was chosen in the last lesson.
  void finished();
  void lecture_changed();

 private:
  QLayout* make_header();
  QWidget* make_question();
  QWidget* make_task();
  QWidget* make_formula();
  QLayout* make_buttons();
  void show_lesson();
  void show_question(const Lesson& lesson);
  QString misses(const Lesson& lesson, const Snapshot& snapshot) const;
  void show_task(const Lesson& lesson, const Snapshot& snapshot);
  void show_advice(const Lesson& lesson, const Snapshot& snapshot);
  void show_formula(const Lesson& lesson, const Snapshot& snapshot);

  Document& document_;
  Course& course_;
  QScrollArea* scroll_;
  QLabel* place_ = nullptr;
  QLabel* title_ = nullptr;
  QLabel* idea_ = nullptr;
  const Lesson* shown_ = nullptr;
  QWidget* question_box_ = nullptr;
  QLabel* question_ = nullptr;
  QWidget* choices_ = nullptr;
  QLabel* reply_ = nullptr;
  QWidget* formula_box_ = nullptr;
  QCheckBox* everything_ = nullptr;
  QWidget* task_box_ = nullptr;
  QLabel* state_ = nullptr;
  QLabel* task_ = nullptr;
  QLabel* goals_ = nullptr;
  QLabel* advice_ = nullptr;  ///< a broken rule, a hint, or what was learnt
  QLabel* working_ = nullptr;
  QLabel* by_formula_ = nullptr;
  QLabel* sign_ = nullptr;
  QLabel* simulated_ = nullptr;
  QLabel* remark_ = nullptr;
  QLabel* symbols_ = nullptr;
  QLabel* figure_ = nullptr;
  QPushButton* help_ = nullptr;
  QPushButton* previous_ = nullptr;
  QPushButton* next_ = nullptr;
};

}  // namespace stagecraft::gui
