#pragma once

#include <QWidget>

#include "app/gui/document/recovery.h"

class QBoxLayout;

namespace stagecraft::gui {

class EntryList;

/// Examples, lessons, recent files, and the edits that a crash left.
class WelcomePage : public QWidget {
  Q_OBJECT

 public:
  /// `ways_in` become buttons; the first is the main one.
  WelcomePage(const Recovery& recovery, const QList<QAction*>& ways_in, QWidget* parent = nullptr);

  /// Puts a card between the examples and the recent files.
  void add_lessons(QWidget* card);

 signals:
  void open_requested(const QString& source);
  void example_requested(const stagecraft::Settings& example);
  void restore_requested(const stagecraft::gui::Draft& draft);
  void discard_requested(const stagecraft::gui::Draft& draft);

  void failed(const QString& message);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  QWidget* make_examples();
  void open_fine_tuning();
  void show_drafts();

  const Recovery& recovery_;
  QWidget* drafts_;
  QBoxLayout* cards_;
  EntryList* recent_;
};

}  // namespace stagecraft::gui
