#pragma once

#include <QCoreApplication>
#include <QFont>
#include <QPainter>
#include <QPalette>
#include <QRectF>
#include <QStringList>
#include <optional>
#include <span>
#include "app/gui/widgets/diagrams/timeline_rows.h"

namespace stagecraft::gui {

/// What a timeline shows.
struct TimelineContent {
  std::vector<TimelineTrack> tracks;  ///< one, or two under each other
  std::vector<TimelineRows> rows;     ///< per track
  std::shared_ptr<const Simulation>
      simulation;  ///< the first track's, for the critical path and the memory; may be null
  double memory_limit = kUnlimited;
  bool estimated = false;  ///< from a data sheet
  bool critical_path = true;
  bool by_stage = false;  ///< whether colours tell stages, and not kinds of pass

  double duration() const { return tracks.empty() ? 0 : std::max(tracks.front().seconds, tracks.back().seconds); }
};

/// A stretch of a timeline, laid out in an area. The rows scroll between the axis above and the memory and legend
/// below. It is painted in timeline_painting.cpp.
class TimelinePicture {
  Q_DECLARE_TR_FUNCTIONS(TimelinePicture)

 public:
  struct Marks {
    int stage = -1;        ///< the others fade
    int micro_batch = -1;  ///< which does not fade in any stage
    std::optional<double> cursor;
    std::optional<std::pair<double, double>> ruler;
  };
  struct Window {
    double from = 0, to = 0;  ///< seconds
    double scroll = 0;        ///< pixels
  };

  /// `content` needs a track, and must outlive this.
  TimelinePicture(const TimelineContent& content, const QRectF& area, const QFont& font, const Window& window);

  /// With room for every row's name.
  double natural_height() const { return natural_height_; }
  /// By how much the rows are higher than their room.
  double overflow() const { return overflow_; }
  /// Where the rows are, without their names.
  const QRectF& plot() const { return plot_; }
  /// Empty without a simulation.
  const QRectF& memory() const { return memory_; }
  double x_of(double seconds) const { return plot_.left() + (seconds - from_) / (to_ - from_) * plot_.width(); }
  double time_at(double x) const { return from_ + (x - plot_.left()) / plot_.width() * (to_ - from_); }
  /// Of a span of the first track; empty if its lane is left out.
  QRectF box_of(const Span& span) const;
  /// Null if there is none.
  const Span* span_at(QPointF point) const;
  /// The start or end of a span in the row, if one is within reach; else the time there.
  double snapped_time(QPointF point) const;
  QString tooltip_at(QPointF point, int lit_stage = -1) const;

  void paint(QPainter& painter, const QPalette& palette, const Marks& marks) const;

 private:
  struct Row {
    const TimelineRows::Row* of = nullptr;
    int track = 0;
    QRectF rect;
  };

  struct Key {
    enum class Kind { action, bubble, memory, path };
    Kind kind = Kind::action;
    int index = 0;  ///< the action, or the part of the memory
    QString text;
    QPointF place;  ///< from the legend's corner
  };

  static QString action_name(Action action);
  static QStringList describe(const Span& span);
  bool has_memory() const { return content_.simulation && !content_.simulation->memory.empty(); }
  /// The fullest one that has the stage, or that has any.
  int memory_device(int stage) const;
  double bytes_at(int device, double seconds) const;
  /// Returns the height of the legend.
  double place_keys();
  void place_rows(double room, double scroll);
  const Row* row_at(QPointF point) const;
  QRectF box_in(const Row& row, const Span& span) const;
  QColor color_of(const QPalette& palette, Action action, int stage) const;
  void paint_axis(QPainter& painter, const QPalette& palette) const;
  void paint_names(QPainter& painter, const QPalette& palette) const;
  void paint_row(QPainter& painter, const QPalette& palette, const Marks& marks, const Row& row) const;
  void paint_shares(QPainter& painter, const QPalette& palette, const Row& row, std::span<const Span* const> spans,
                    double end, bool faded) const;
  void paint_label(QPainter& painter, const Row& row, const Span& span, const QColor& ink) const;
  void paint_critical_path(QPainter& painter, const QPalette& palette) const;
  void paint_memory(QPainter& painter, const QPalette& palette, int device) const;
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
  std::vector<Row> rows_;  ///< of the first track, then of the second
  std::vector<QRectF> headings_;
  std::vector<Key> keys_;
  QRectF memory_;
  double natural_height_ = 0;
  double overflow_ = 0;
};

}  // namespace stagecraft::gui
