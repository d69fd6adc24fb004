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
  struct Order {
    Settings request;
    MeasurementPtr known;  ///< is used again if it holds for the request; may be null
    MeasurementPtr graph;  ///< of the model, if that is known already
    QString target;        ///< to measure on; empty for this machine
    QString profile;       ///< a file whose costs to take
    bool asks = false;     ///< it ends with the graph, and a question
    bool insists = false;  ///< it measures even what is too large for this machine
    bool again = false;    ///< it drops what was measured before
  };

  void start(const Order& order);
  void cancel() { planner_.cancel(); }

 signals:
  void progress(const QString& text);
  void progress_share(double share);
  /// The graph is known, at first perhaps without costs.
  void found(const stagecraft::MeasurementPtr& graph);
  /// Nothing was measured, since the order asks or the model is too large.
  void asked(const stagecraft::Settings& request, const stagecraft::MeasurementPtr& graph);
  void done(const stagecraft::SnapshotPtr& snapshot);
  void failed(const stagecraft::Diagnostic& cause, const stagecraft::Settings& request);

 private:
  class Work;

  Background planner_;
};

}  // namespace stagecraft::gui
