#pragma once

#include <QWidget>
#include "app/gui/document/selection.h"
#include "app/gui/widgets/figure.h"

namespace stagecraft::gui {

/// The machine's nodes, and in them each device with its stages and memory.
class DeviceMap : public QWidget {
  Q_OBJECT

 public:
  DeviceMap(Document& document, Selection& selection, QWidget* parent = nullptr);

  /// "64 devices in 8 nodes · 56 idle"
  QString summary() const;
  QRectF cell(int device) const { return grid_for(rect()).cell(device); }
  Figure figure() const;

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  struct Grid {
    QPointF origin;
    QSizeF cell_size;
    int node_devices = 1;
    int cell_columns = 1;  ///< in a node
    int node_columns = 1;
    double caption = 0;  ///< above each node

    QSizeF node_size() const;
    QRectF node(int index) const;
    QRectF cell(int device) const;
  };

  int node_devices() const;
  Grid grid_for(const QRectF& area) const;
  /// -1 if there is none.
  int device_at(QPointF point) const;
  QString tooltip_of(int device) const;
  void paint(QPainter& painter, const QRectF& area, int lit_stage) const;
  void paint_cell(QPainter& painter, const QRectF& box, int device, int lit_stage) const;

  Selection& selection_;
  SnapshotPtr shown_;
  std::vector<std::vector<int>> stages_on_;
};

}  // namespace stagecraft::gui
