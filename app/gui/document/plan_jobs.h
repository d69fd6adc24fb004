#pragma once

#include <QObject>

#include "app/gui/common/background.h"
#include "core/api/snapshot.h"

namespace stagecraft::gui {

/// Turns a request into a snapshot on a thread: `stagecraft profile` in a child, then the planner. Only the newest job
/// is answered.
class PlanJobs : public QObject {
  Q_OBJECT

 public:
  /// `known` may be null. It is used again if it holds for the request.
  void start(const Settings& request, const MeasurementPtr& known);
  void cancel() { planner_.cancel(); }

 signals:
  void progress(const QString& text);
  void progress_share(double share);
  /// The planner begins with these costs.
  void measured(const stagecraft::MeasurementPtr& measurement);
  void done(const stagecraft::SnapshotPtr& snapshot);
  void failed(const stagecraft::Diagnostic& cause, const stagecraft::Settings& request);

 private:
  Background planner_;
};

}  // namespace stagecraft::gui
