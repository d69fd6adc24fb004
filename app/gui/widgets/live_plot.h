#pragma once

#include <QColor>
#include <QWidget>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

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
  bool dots = false;  ///< for a value that few steps have
};

struct StepRange {
  double first = 0;
  double last = 0;

  bool operator==(const StepRange&) const = default;
};

/// Curves over a run's steps. It follows the run until the user zooms or pans; F or a double click makes it follow
/// again.
class LivePlot : public QWidget {
  Q_OBJECT

 public:
  /// `label` writes a value, for the axis and the pointer. The axis ends at `top`, or else above the largest value.
  LivePlot(const QString& title, std::function<QString(double)> label, std::optional<double> top = {});

  void show_curves(std::vector<Curve> curves);
  const std::vector<Curve>& curves() const { return curves_; }
  /// Values are shown as multiples of this.
  void set_unit(double unit) { unit_ = unit; }
  /// What stands in place of a plot without points.
  void set_placeholder(const QString& text);
  /// Shows what has been appended to the series.
  void redraw();

  /// Nothing while it follows the run.
  const std::optional<StepRange>& zoom() const { return zoom_; }
  void set_zoom(const std::optional<StepRange>& zoom);
  void set_cursor(std::optional<double> step);
  /// The curves' values at the cursor, or else their last.
  QString reading() const;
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
  void fill_plot(int width);
  int paint_legend(QPainter& painter, const QRect& box) const;
  void paint_plot(QPainter& painter, const QRect& box);
  void paint_cursor(QPainter& painter) const;

  QCustomPlot* plot_;  ///< hidden: it draws into `picture_` or an export
  QPixmap picture_;    ///< so that a moving cursor redraws nothing else; null when out of date
  std::function<QString(double)> label_;
  std::optional<double> top_;
  double unit_ = 1;
  QString placeholder_;
  std::vector<Curve> curves_;
  std::optional<StepRange> zoom_;
  std::optional<double> cursor_;
  std::optional<Drag> drag_;
};

}  // namespace stagecraft::gui
