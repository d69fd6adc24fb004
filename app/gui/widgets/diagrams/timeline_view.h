#pragma once

#include <QWidget>

#include "app/gui/widgets/diagrams/timeline_picture.h"
#include "app/gui/widgets/figure.h"

namespace stagecraft::gui {

/// One step of a trace, with a row per lane. It sets its minimum height, and so belongs in a scroll area.
class TimelineView : public QWidget {
  Q_OBJECT

 public:
  explicit TimelineView(QWidget* parent = nullptr);

  void show_trace(std::shared_ptr<const Trace> trace, double seconds);
  /// Its trace, critical path and memory.
  void show_simulation(const std::shared_ptr<const Simulation>& simulation, double memory_limit, bool estimated);
  /// One step that starts at 0, shown under the prediction. Null removes it.
  void show_measured(std::shared_ptr<const Trace> trace);
  void show_critical_path(bool shown);
  void set_cursor_time(std::optional<double> seconds);
  /// The other stages fade; -1 for none.
  void set_lit_stage(int stage);

  double seconds() const { return content_.seconds; }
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

 private:
  enum class Gesture { none, press, measure, pan, seek };

  bool has_trace() const { return content_.trace && content_.duration() > 0; }
  void content_changed();
  /// Shares of the duration, so that the zoom outlasts a change of the plan.
  void set_window(double start, double length);
  void zoom_at(double factor, double x);
  void hover(const Span* span);

  TimelineContent content_;
  TimelinePicture::Marks marks_;
  double start_ = 0;
  double length_ = 1;
  Gesture gesture_ = Gesture::none;
  QPointF anchor_;
};

}  // namespace stagecraft::gui
