#pragma once

#include <QRectF>
#include <vector>

#include "app/gui/widgets/diagrams/graph_layout.h"

namespace stagecraft::gui {

/// The strip, wrapped like a paragraph: a model is far longer than it is wide, and this shows all of it at a size that
/// can be read. Points are either in the strip or on the page.
class GraphRows {
 public:
  static constexpr double kHeader = 19;  ///< above each row's part of the strip, for stage names and handles

  GraphRows() = default;
  /// As many rows as make the graph largest in a view of this size.
  GraphRows(const GraphLayout& layout, QSizeF view);

  int count() const { return static_cast<int>(breaks_.size()) - 1; }
  /// The room below each row's part of the strip, for block names.
  double footer() const { return footer_; }
  QSizeF page_size() const;
  /// The zoom at which the page fills the view.
  double scale_to_fit(QSizeF view) const;

  /// In the strip, with header and footer.
  QRectF bounds(int row) const;
  /// Added to a point of this row in the strip, it gives the point on the page.
  QPointF offset(int row) const;
  /// A point on a break goes to the later row.
  QPointF to_page(QPointF point) const;
  /// From the nearest row; beyond a row's ends, x stays at the end.
  QPointF to_strip(QPointF point) const;

 private:
  double pitch() const;

  std::vector<double> breaks_;  ///< the x at which each row starts, and the last one ends
  double height_ = 0;
  double footer_ = 0;
};

}  // namespace stagecraft::gui
