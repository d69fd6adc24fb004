#pragma once

#include <QWidget>
#include <memory>

#include "app/gui/document/cut_table.h"
#include "app/gui/widgets/figure.h"

namespace stagecraft::gui {

/// Draws the DAG of cuts: a column for each size, with the plan's path along the top in its stages' colours.
class CutDiagram : public QWidget {
  Q_OBJECT

 public:
  explicit CutDiagram(QWidget* parent = nullptr);

  /// `table` may be null. Where a column has no room for all its cuts, it keeps those nearest to `focus`.
  void show_table(const SnapshotPtr& snapshot, const std::shared_ptr<const CutTable>& table, int focus);
  /// Brings it into view.
  void set_current(int state);
  /// Nothing if its column has no room for it.
  std::optional<QPointF> position(int state) const { return position_in(frame(), state); }
  Figure figure() const;
  void fit();
  void zoom(double factor) { zoom_at(factor, width() / 2.0); }

 signals:
  /// -1 for none.
  void hovered(int state);
  void chosen(int state);
  void activated(int state);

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
  struct Frame {
    QRectF area;
    double center = 0;  ///< the size whose column is in the middle
    double pitch = 0;   ///< pixels from one column to the next
    int rows = 1;
  };

  Frame frame() const { return frame_in(rect(), center_, pitch_); }
  Frame frame_in(const QRectF& area, double center, double pitch) const;
  double row_pitch() const;
  std::optional<QPointF> position_in(const Frame& frame, int state) const;
  void rank_around(int focus);
  int state_at(QPointF point) const;
  void zoom_at(double factor, double x);
  void move_to(double center);
  void paint(QPainter& painter, const Frame& frame) const;
  void paint_state(QPainter& painter, const Frame& frame, int state, QPointF point, const std::vector<int>& best) const;

  SnapshotPtr snapshot_;
  std::shared_ptr<const CutTable> table_;
  std::vector<int> rank_;  ///< per state: its row
  int current_ = -1;
  int hovered_ = -1;
  double center_ = 0;
  double pitch_;
  QPointF anchor_;
  bool panning_ = false;
};

}  // namespace stagecraft::gui
