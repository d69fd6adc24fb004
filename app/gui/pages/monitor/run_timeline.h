#pragma once

#include <QPointer>
#include <QWidget>

#include "app/gui/common/background.h"
#include "app/gui/runs/run.h"
#include "app/gui/widgets/figure.h"
#include "core/planner/correction.h"

class QLabel;
class QPushButton;
class QTableWidget;

namespace stagecraft::gui {

class TimelineView;

/// A measured step under the predicted one, the error per stage, and the way from there to a better plan.
class RunTimeline : public QWidget {
  Q_OBJECT

 public:
  explicit RunTimeline(QWidget* parent = nullptr);

  /// Call it again when the run has changed. The files are read only while the view is on the screen.
  void show_run(Run* run);
  /// Starts as soon as there is a measurement.
  void replan();
  QList<Figure> figures() const;

 signals:
  void open_requested(const stagecraft::Settings& plan, const stagecraft::Profile& costs, const QString& title);
  void failed(const QString& message);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  struct Measured;

  void load();
  void take(const std::shared_ptr<const Measured>& measured, const QString& instead = {});
  void offer(const std::shared_ptr<const Replanning>& result, const QString& text);
  QString verdict(const Replanning& result) const;

  QPointer<Run> run_;
  int attempt_ = 0;
  QDateTime loaded_;  ///< when the trace that was last asked for was written
  std::shared_ptr<const Measured> measured_;
  std::shared_ptr<const Replanning> result_;
  Background loader_;
  Background planner_;
  bool loading_ = false;
  bool wanted_ = false;
  bool planning_ = false;
  TimelineView* timeline_;
  QLabel* note_;
  QTableWidget* errors_;
  QLabel* verdict_;
  QPushButton* replan_;
  QPushButton* adopt_;
  QPushButton* edit_;
};

}  // namespace stagecraft::gui
