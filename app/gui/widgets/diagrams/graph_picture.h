#pragma once

#include <QTransform>
#include <vector>

#include "app/gui/widgets/diagrams/graph_layout.h"
#include "app/gui/widgets/diagrams/graph_rows.h"

namespace stagecraft::gui {

/// Where the graph's parts are in a view, and what lies under a point. Points are in the view's pixels.
class GraphPicture {
 public:
  explicit GraphPicture(GraphLayout layout) : layout_(std::move(layout)) {}

  /// Wraps the strip for a view of this size, and shows all of it. Comes before anything that gives or takes a point.
  void fit(const QRectF& view);
  void set_stages(const std::vector<int>& stage_of, int stages);
  void zoom(double factor, QPointF anchor);
  /// Keeps part of the graph in the view.
  void pan(QPointF distance, const QRectF& view);

  const GraphLayout& layout() const { return layout_; }
  const GraphRows& rows() const { return rows_; }
  const std::vector<int>& stage_of() const { return stage_of_; }
  double scale() const { return scale_; }
  int boundary_count() const { return static_cast<int>(lines_.size()); }
  /// In the strip, through header and footer; the next likewise.
  QPolygonF line(int boundary) const { return extended(lines_[boundary]); }
  QPolygonF line_of(const Cut& cut) const { return extended(cut_line(layout_, cut)); }
  /// From the strip to the view, for the points of one row.
  QTransform transform(int row) const;
  QRectF page() const { return {origin_, rows_.page_size() * scale_}; }

  QRectF handle(int boundary) const;
  QRectF rect_of(int box) const;
  QPointF gap_position(int gap) const;
  QPointF to_view(QPointF strip_point) const { return rows_.to_page(strip_point) * scale_ + origin_; }

  bool covers(QPointF point) const;
  /// -1 if there is none; the next two likewise.
  int boundary_at(QPointF point) const;
  int box_at(QPointF point) const;
  /// The open block whose bracket is there.
  int bracket_at(QPointF point) const;
  int nearest_box(QPointF point) const;
  /// `gaps` must not be empty.
  int nearest_gap(QPointF point, const std::vector<int>& gaps) const;
  /// Where the boundary enters the strip; if that is within a block, the gap after it.
  int gap_of(int boundary) const;

 private:
  QPointF to_strip(QPointF point) const { return rows_.to_strip((point - origin_) / scale_); }
  QPolygonF extended(QPolygonF line) const;

  GraphLayout layout_;
  GraphRows rows_;
  std::vector<int> stage_of_;
  std::vector<QPolygonF> lines_;  ///< per boundary
  double scale_ = 1;
  QPointF origin_;
};

}  // namespace stagecraft::gui
