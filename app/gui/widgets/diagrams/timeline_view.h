#pragma once

#include <QWidget>

#include "app/gui/common/background.h"
#include "app/gui/widgets/diagrams/timeline_picture.h"
#include "app/gui/widgets/figure.h"

class QScrollBar;

namespace stagecraft::gui {

/// One step of a trace, with a row per lane. A second one may stand under it.
class TimelineView : public QWidget {
  Q_OBJECT

 public:
  explicit TimelineView(QWidget* parent = nullptr);

  /// `simulation` is the first track's, and may be null.
  void show_tracks(std::vector<TimelineTrack> tracks, std::shared_ptr<const Simulation> simulation = nullptr,
                   double memory_limit = kUnlimited, bool estimated = false);
  /// For a drag: the same, but a long step is drawn on a thread and appears a moment later.
  void follow_tracks(std::vector<TimelineTrack> tracks, std::shared_ptr<const Simulation> simulation);
  void set_folding(bool folds);
  void color_by_stage(bool on);
  void show_critical_path(bool shown);
  void set_cursor_time(std::optional<double> seconds);
  /// The other stages fade; -1 for none.
  void set_lit_stage(int stage);

  const TimelineContent& content() const { return content_; }
  double seconds() const { return content_.tracks.front().seconds; }
  const TimelinePicture::Marks& marks() const { return marks_; }
  /// Needs a trace, and holds until the next one.
  TimelinePicture picture() const;
  Figure figure() const;
  void fit();
  void zoom(double factor);

 signals:
  /// -1 for none; the next likewise.
  void stage_hovered(int stage);
  void stage_clicked(int stage);
  /// The axis was clicked, or is being dragged along.
  void sought(double seconds);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  enum class Gesture { none, press, measure, pan, seek };

  bool has_trace() const { return content_.duration() > 0; }
  void content_changed();
  void fit_scroll_bar();
  void draw_ahead();
  TimelinePicture::Window shown_window() const;
  /// Shares of the duration, so that the zoom outlasts a change of the plan.
  void set_window(double start, double length);
  void zoom_at(double factor, double x);
  void hover(const Span* span);

  TimelineContent content_;
  QScrollBar* scroll_;
  bool folds_ = true;
  TimelinePicture::Marks marks_;
  double start_ = 0;
  double length_ = 1;
  Gesture gesture_ = Gesture::none;
  QPointF anchor_;
  std::optional<TimelineContent> next_;  ///< to draw ahead
  bool drawing_ = false;
  QImage drawn_;  ///< for the next paint only
  Background drawer_;
};

}  // namespace stagecraft::gui
