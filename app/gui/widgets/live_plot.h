#pragma once

#include <QColor>
#include <QWidget>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <map>
#include "app/gui/runs/series.h"
#include "app/gui/widgets/figure.h"

class QCustomPlot;

namespace stagecraft::gui {

/// A line of a plot. The series may go on growing.
struct Curve {
  std::shared_ptr<const Series> series;
  QString name;  ///< one without stays out of the legend
  QColor color;
  Qt::PenStyle style = Qt::SolidLine;
  bool dots = false;     ///< for a value that few steps have
  bool measured = true;  ///< else it is never smoothed
  /// From a step to its place on the axis; null for the step itself.
  std::shared_ptr<const Series> clock;

  double x_of(double step) const { return clock ? clock->value_at(step) : step; }
  double step_at(double x) const { return clock ? clock->step_at(x) : x; }
};

enum class Axis { steps, epochs, time };

/// A sign at a place on the axis.
struct PlotMark {
  double x = 0;
  QChar sign;
  bool line = false;  ///< through the whole plot
};

/// In the axis's unit.
struct StepRange {
  double first = 0;
  double last = 0;

  bool operator==(const StepRange&) const = default;
};

/// Curves over a run's steps. It is drawn in live_plot_painting.cpp. It follows the run until the user zooms or pans; F
/// or a double click makes it follow again.
class LivePlot : public QWidget {
  Q_OBJECT

 public:
  /// `label` writes a value, for the axis and the pointer. The axis ends at `top`, or else above the largest value.
  LivePlot(const QString& title, std::function<QString(double)> label, std::optional<double> top = {});

  void show_curves(std::vector<Curve> curves);
  const std::vector<Curve>& curves() const { return curves_; }
  /// Values are shown as multiples of this.
  void set_unit(double unit) { unit_ = unit; }
  void set_axis(Axis axis);
  void set_marks(std::vector<PlotMark> marks) { marks_ = std::move(marks); }
  const std::vector<PlotMark>& marks() const { return marks_; }
  /// Where its own curves end on the horizontal axis.
  double end() const;
  /// Lets the axis reach at least that far, so that several plots share it.
  void set_shared_end(double end) { shared_end_ = end; }
  /// The weight of the past, from 0 to below 1. The curve as it is stays behind, faint.
  void set_smoothing(double weight);
  void set_logarithmic(bool on);
  /// Each curve is a row of colours, which stand for values from 0 to 1.
  void show_as_heat_map() { is_heat_map_ = true; }
  /// What stands in place of a plot without points.
  void set_placeholder(const QString& text);
  /// Shows what has been appended to the series.
  void redraw();

  /// Nothing while it follows the run.
  const std::optional<StepRange>& zoom() const { return zoom_; }
  void set_zoom(const std::optional<StepRange>& zoom);
  void set_cursor(std::optional<double> x);
  /// The curves' names and values at the cursor, or else their last.
  QString reading() const;
  /// "at step 120"; empty without a cursor.
  QString position() const;
  Figure figure();

 signals:
  void zoomed(const std::optional<stagecraft::gui::StepRange>& zoom);
  void pointed(std::optional<double> step);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  struct Drag {
    double x = 0;
    StepRange from;
    std::optional<StepRange> zoom_before;
  };

  StepRange range() const;
  double step_at(double x) const;
  void choose(const std::optional<StepRange>& zoom);
  void scale_about(double step, double factor);
  /// The curve's series, or its moving average.
  const Series& shown_series(const Curve& curve) const;
  /// The point at the cursor, or the last; nothing if the cursor is beyond the curve.
  std::optional<QPointF> point_of(const Curve& curve) const;
  QString value_text(const Curve& curve) const;
  void style_plot();
  void add_graph(const Curve& curve, const Series& series, int width, bool faint);
  void fill_plot(int width);
  int paint_legend(QPainter& painter, const QRect& box, bool draws) const;
  void paint_heat(QPainter& painter, const QRect& area) const;
  void paint_marks(QPainter& painter, const QRect& area) const;
  void paint_plot(QPainter& painter, const QRect& box);
  void paint_cursor(QPainter& painter) const;

  QCustomPlot* plot_;  ///< hidden: it draws into `picture_` or an export
  QPixmap picture_;    ///< so that a moving cursor redraws nothing else; null when out of date
  std::function<QString(double)> label_;
  std::optional<double> top_;
  double unit_ = 1;
  Axis axis_ = Axis::steps;
  bool logarithmic_ = false;
  bool is_heat_map_ = false;
  double smoothing_ = 0;
  std::map<std::shared_ptr<const Series>, Smoothing> smoothed_;
  std::vector<PlotMark> marks_;
  double shared_end_ = 0;
  QString placeholder_;
  std::vector<Curve> curves_;
  std::optional<StepRange> zoom_;
  std::optional<double> cursor_;
  std::optional<Drag> drag_;
};

}  // namespace stagecraft::gui
