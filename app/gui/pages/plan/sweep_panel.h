#pragma once

#include "app/gui/pages/plan/advice_panel.h"
#include "app/gui/widgets/figure.h"
#include "core/api/sweeps.h"

namespace stagecraft::gui {

/// Plots of the predicted throughput against micro-batches, streams and devices. A click adopts a point's plan.
class SweepPanel : public AdvicePanel {
  Q_OBJECT

 public:
  explicit SweepPanel(Document& document, QWidget* parent = nullptr);

  const std::vector<SweepPoint>& points() const { return points_; }
  QPointF position(int point) const;
  Figure figure() const;

 protected:
  void refresh() override;
  void outdate() override;
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  /// One of the three, placed in an area. Values are on a logarithmic axis.
  struct Plot {
    QRectF frame;
    QRectF inner;
    int most = 2;         ///< the largest value
    double interval = 1;  ///< between the lines of throughput
    double top = 1;

    double x_of(int value) const;
    double y_of(double throughput) const { return inner.bottom() - inner.height() * throughput / top; }
  };

  static QString series_name(Sweep sweep);
  static QString value_text(const SweepPoint& point);
  QString unit() const;
  Plot plot_in(const QRectF& area, int index) const;
  int point_at(QPointF place) const;
  QString describe(int point) const;
  void set_current(int point);
  void adopt_current();
  void paint(QPainter& painter, const QRectF& area, int current) const;
  void paint_axes(QPainter& painter, const Plot& plot, int index) const;
  void paint_series(QPainter& painter, const Plot& plot, Sweep sweep, int current) const;

  std::vector<SweepPoint> points_;
  int current_ = -1;
};

}  // namespace stagecraft::gui
