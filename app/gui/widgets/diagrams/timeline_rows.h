#pragma once

#include <QCoreApplication>
#include <QString>
#include <memory>
#include <vector>
#include "core/simulate/simulator.h"

namespace stagecraft::gui {

/// One step, and the devices that it is spread over.
struct TimelineTrack {
  std::shared_ptr<const Trace> trace;
  double seconds = 0;
  QString heading;  ///< is shown if there are two tracks
  /// Per device, its stages; none for one that is idle. Empty if the trace has every device.
  std::vector<std::vector<int>> stages_on;
  std::vector<int> layer_streams;  ///< per stage; may be empty

  static TimelineTrack of(std::shared_ptr<const Trace> trace, double seconds, const Plan& plan);
};

/// Per device, its stages, ascending.
std::vector<std::vector<int>> stages_on_devices(const Plan& plan);

/// The rows that a track is drawn in, whatever their size.
class TimelineRows {
  Q_DECLARE_TR_FUNCTIONS(TimelineRows)

 public:
  struct Row {
    LaneRole role = LaneRole::compute;
    QString name;
    int stage = -1;                  ///< its first
    int streams = 1;                 ///< that divide its passes
    std::vector<int> devices;        ///< that it stands for, if it computes
    std::vector<const Span*> spans;  ///< by their start; none for the idle devices

    bool computes() const { return role == LaneRole::compute; }
  };

  /// With `folds`, devices that do the same share a row, and a row of communication that is all but empty is left out.
  /// A few devices never fold.
  TimelineRows(const TimelineTrack& track, bool folds);

  const std::vector<Row>& rows() const { return rows_; }
  /// Of a lane of the trace, or of the one that it is folded into; -1 if it is left out.
  int row_of(int lane) const { return row_of_[lane]; }
  /// Whether some lane has several stages.
  bool shares_lanes() const { return shares_lanes_; }
  bool has(Action action) const { return (actions_ >> static_cast<unsigned>(action) & 1U) != 0; }

 private:
  static QString name_of(const Row& row, const LaneId& lane, bool numbered);

  std::vector<Row> rows_;
  std::vector<int> row_of_;
  bool shares_lanes_ = false;
  unsigned actions_ = 0;
};

}  // namespace stagecraft::gui
