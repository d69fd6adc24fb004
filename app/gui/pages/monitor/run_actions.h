#pragma once

#include <QAction>
#include <QPointer>

#include "app/gui/common/wording.h"
#include "app/gui/runs/run_list.h"

namespace stagecraft::gui {

/// What can be done to the run that is shown.
class RunActions : public QObject {
  Q_OBJECT

 public:
  RunActions(RunList& runs, QWidget* page);

  /// Null for none. Call it again when the run has changed.
  void aim_at(Run* run);

  /// What may fix the failure of the run that it aims at.
  QList<Offer> offers();

  QAction* pause;  ///< or resume
  QAction* stop;
  QAction* remote;  ///< reconnects, or fetches the results
  QAction* replan;
  QList<QAction*> others;

 signals:
  /// `setting` is one to point out; may be null.
  void open_requested(const stagecraft::Settings& plan, const stagecraft::Setting* setting = nullptr);
  void failed(const QString& message);

 private:
  QAction* add(const char* name, const QString& text, const std::function<void(Run&)>& act);
  void resume(Run& run);
  /// The option that names its data anew, or none if that is in place. Nothing if the user gives up.
  std::optional<QStringList> locate_data(const Run& run);
  void guarded(const std::function<void(Run&)>& act);
  void remove(Run& run);

  RunList& runs_;
  QWidget* page_;
  QPointer<Run> run_;
  QAction* resume_changed_;
};

}  // namespace stagecraft::gui
