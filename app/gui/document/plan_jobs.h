#pragma once

#include <QPointer>
#include <QTemporaryDir>
#include <functional>

#include "app/gui/common/background.h"
#include "core/api/snapshot.h"
#include "app/gui/common/command.h"

namespace stagecraft::gui {

/// Turns a request into a snapshot without blocking: `stagecraft profile` in a child, then the planner on a thread.
/// Only the newest job is answered.
class PlanJobs : public QObject {
  Q_OBJECT

 public:
  ~PlanJobs() override;

  /// `known` may be null. It is used again if it holds for the request.
  void start(const Settings& request, const MeasurementPtr& known);
  void cancel();

 signals:
  void progress(const QString& text);
  void progress_share(double share);
  /// The planner begins with these costs.
  void measured(const stagecraft::gui::MeasurementPtr& measurement);
  void done(const stagecraft::gui::SnapshotPtr& snapshot);
  void failed(const QString& message);

 private:
  using Measure = std::function<MeasurementPtr()>;

  void profile(const Settings& request, const MeasurementPtr& known);
  void plan(const Settings& request, const MeasurementPtr& known, const Measure& measure);

  QTemporaryDir scratch_;
  QPointer<Command> profiler_;
  Background planner_;
};

}  // namespace stagecraft::gui
