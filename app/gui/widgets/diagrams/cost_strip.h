#pragma once

#include <QWidget>
#include "app/gui/document/selection.h"

namespace stagecraft::gui {

/// The model from its first node to its last: where the time goes, and how many bytes a cut there would send.
class CostStrip : public QWidget {
  Q_OBJECT

 public:
  CostStrip(Document& document, Selection& selection, QWidget* parent = nullptr);

  /// Per node, for a micro-batch: what crosses the cut after it and all before it.
  const std::vector<double>& crossing_bytes() const { return bytes_; }
  double x_of(int node) const;

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  void show_document();
  QRectF plot() const;
  /// The costliest of those in this column of pixels.
  int node_at(double x) const;

  Document& document_;
  Selection& selection_;
  SnapshotPtr shown_;
  std::vector<double> seconds_;  ///< per node
  std::vector<double> bytes_;
};

}  // namespace stagecraft::gui
