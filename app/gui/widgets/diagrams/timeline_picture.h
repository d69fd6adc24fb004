#pragma once

#include <QCoreApplication>
#include <QFont>
#include <QPalette>
#include <QRectF>
#include <QStringList>
#include <memory>
#include <optional>
#include <vector>

#include "core/simulate/simulator.h"

class QPainter;

namespace stagecraft::gui {

/// What a timeline shows.
struct TimelineContent {
  std::shared_ptr<const Trace> trace;
  double seconds = 0;
  std::shared_ptr<const Simulation> simulation;  ///< the trace's, for the critical path and the memory; may be null
  double memory_limit = kUnlimited;
  bool estimated = false;  ///< from a data sheet
  bool critical_path = true;
  std::shared_ptr<const Trace> measured;  ///< under the trace; may be null
  double measured_seconds = 0;

  double duration() const { return std::max(seconds, measured_seconds); }
};

/// A stretch of a timeline, laid out in an area: the axis, a row per lane, the memory and a legend.
class TimelinePicture {
  Q_DECLARE_TR_FUNCTIONS(TimelinePicture)

 public:
  struct Marks {
    int stage = -1;        ///< the others fade
    int micro_batch = -1;  ///< which does not fade in any stage
    std::optional<double> cursor;
    std::optional<std::pair<double, double>> ruler;
  };

  /// `content` needs a trace, and must outlive this.
  TimelinePicture(const TimelineContent& content, const QRectF& area, const QFont& font, double from, double to);

  double least_height() const { return least_height_; }
  /// Where the rows are, without their names and the axis.
  const QRectF& plot() const { return plot_; }
  double x_of(double seconds) const { return plot_.left() + (seconds - from_) / (to_ - from_) * plot_.width(); }
  double time_at(double x) const { return from_ + (x - plot_.left()) / plot_.width() * (to_ - from_); }
  /// Of a span of the predicted trace.
  QRectF box_of(const Span& span) const { return box_in(rows_[span.lane], span); }
  /// Null if there is none.
  const Span* span_at(QPointF point) const;
  /// The start or end of a span in the row, if one is within reach; else the time there.
  double snapped_time(QPointF point) const;
  QString tooltip_at(QPointF point) const;
  static QStringList describe(const Span& span);

  void paint(QPainter& painter, const QPalette& palette, const Marks& marks) const;

 private:
  struct Row {
    const Trace* trace = nullptr;
    int lane = 0;
    QString name;
    QRectF rect;

    bool computes() const { return trace->lanes[lane].role == LaneRole::compute; }
  };

  static QString lane_name(const Trace& trace, const LaneId& lane);
  static QString action_name(Action action);
  bool has_memory() const { return content_.simulation && !content_.simulation->memory.empty(); }
  const Row* row_at(QPointF point) const;
  QRectF box_in(const Row& row, const Span& span) const;
  void paint_axis(QPainter& painter, const QPalette& palette) const;
  void paint_rows(QPainter& painter, const QPalette& palette) const;
  void paint_spans(QPainter& painter, const QPalette& palette, const Marks& marks, const Trace& trace,
                   int first_row) const;
  void paint_critical_path(QPainter& painter, const QPalette& palette) const;
  void paint_memory(QPainter& painter, const QPalette& palette) const;
  void paint_legend(QPainter& painter, const QPalette& palette) const;
  void paint_marks(QPainter& painter, const QPalette& palette, const Marks& marks) const;

  const TimelineContent& content_;
  QRectF area_;
  QFont font_;
  QFont small_;
  double line_;  ///< the height of small text
  double from_;
  double to_;
  QRectF plot_;
  std::vector<Row> rows_;  ///< per lane of the trace, then per lane of the measured one
  std::vector<std::pair<QString, QRectF>> headings_;
  QRectF memory_;
  double least_height_ = 0;
};

}  // namespace stagecraft::gui
