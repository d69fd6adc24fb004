#pragma once

#include <QAction>
#include <QPointer>

#include "app/gui/runs/run_list.h"

namespace stagecraft::gui {

/// What can be done to the run that is shown.
class RunActions : public QObject {
  Q_OBJECT

 public:
  RunActions(RunList& runs, QWidget* page);

  /// Null for none. Call it again when the run has changed.
  void aim_at(Run* run);

  QAction* pause;  ///< or resume
  QAction* stop;
  QAction* replan;
  QList<QAction*> others;

 signals:
  void open_requested(const stagecraft::Settings& plan);
  void failed(const QString& message);

 private:
  QAction* add(const char* name, const QString& text, const std::function<void(Run&)>& act);
  void resume(Run& run);
  void remove(Run& run);

  RunList& runs_;
  QWidget* page_;
  QPointer<Run> run_;
  QAction* resume_changed_;
};

}  // namespace stagecraft::gui
