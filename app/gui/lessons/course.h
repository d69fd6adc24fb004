#pragma once

#include <QObject>
#include <deque>
#include "app/gui/document/document.h"
#include "app/gui/lessons/lesson.h"

namespace stagecraft::gui {

/// A learner's way through the lessons. A lesson is under way for as long as the document holds its model.
class Course : public QObject {
  Q_OBJECT

 public:
  /// What has happened since the lesson was opened.
  struct Attempt {
    int choice = -1;  ///< the prediction
    int hints = 0;
    bool saw_solution = false;
    bool solved = false;  ///< unaided, at some time; the learner may then try anything
  };

  /// Destroy it before the document.
  explicit Course(Document& document, QObject* parent = nullptr);

  /// Null if the document holds something else.
  const Lesson* lesson() const;
  /// Its index in `lessons()`; -1 for none, and for one from a file.
  int current() const;
  /// Replaces the document.
  void open(int index);
  /// A teacher's own. Throws InputError.
  void open_file(const QString& path);
  void start_over();
  /// In the current language.
  QString title() const;
  /// Whether its task has ever been solved, also in an earlier window.
  bool is_done(int index) const;
  int done_count() const;
  /// For the next class.
  void forget_progress();

  const Attempt& attempt() const { return attempt_; }
  bool awaits_prediction() const { return lesson() != nullptr && !lesson()->choices.empty() && attempt_.choice < 0; }
  void predict(int choice);
  /// Gives the next hint and, after the last, the solution as an edit that can be undone.
  void help();

 signals:
  /// Any of the answers above may differ now, or the document has changed.
  void changed();
  void progress_changed();

 private:
  void begin(const Lesson& lesson);
  void check();

  Document& document_;
  std::deque<Lesson> own_;  ///< from files
  QStringList done_;
  std::string begun_;  ///< the id of the attempt's lesson
  Attempt attempt_;
};

}  // namespace stagecraft::gui
