#pragma once

#include <QCoreApplication>
#include <QPalette>
#include <vector>

#include "app/gui/widgets/diagrams/graph_picture.h"

class QPainter;

namespace stagecraft::gui {

/// What is drawn on top of the graph's structure and stages.
struct GraphMarks {
  struct Box {
    double heat = -1;        ///< from 0 to 1; -1 without an overlay
    QString output;          ///< its shape
    bool new_shape = false;  ///< none of its inputs has that shape
    bool dimmed = false;
    bool ringed = false;  ///< in the antichain on show, or being moved
    bool selected = false;
    bool hovered = false;
    int ranks = 1;  ///< that split a node of it
  };
  /// A micro-batch at work on a box.
  struct Token {
    int box = 0;
    int stage = 0;
    bool forward = true;
    QString text;
  };

  std::vector<Box> boxes;
  std::vector<bool> pinned;  ///< per boundary
  int selected = -1;         ///< a boundary; the next likewise
  int hovered = -1;
  int hovered_bracket = -1;  ///< a block
  int lit_stage = -1;
  std::vector<int> targets;  ///< the gaps that a dragged boundary can snap to
  Cut ghost;                 ///< a cut that is no boundary; empty for none
  std::vector<Token> tokens;
};

QColor heat_color(const QPalette& palette, double heat);

class GraphPainter {
  Q_DECLARE_TR_FUNCTIONS(GraphPainter)

 public:
  GraphPainter(QPainter& painter, const QPalette& palette, const GraphPicture& picture, const GraphMarks& marks);

  /// Names stay within `view`. What lies outside `part` of it may be left out.
  void paint(const QRectF& view, const QRectF& part);

 private:
  QColor boundary_color(int boundary) const;
  QColor band_color(int stage) const;
  bool meets_boundary(const QRectF& area) const;
  bool shows(double left, double right) const { return left < visible_.right() && right > visible_.left(); }
  void paint_bands();
  void paint_stage_names();
  void paint_brackets();
  void paint_edges();
  void paint_box(int index);
  void paint_slice(const GraphLayout::Box& box, const QBrush& fill, const QColor& edge, const QColor& ink);
  void paint_ranks(const QRectF& box, int ranks);
  void paint_shapes();
  void paint_lines();
  void paint_handle(int boundary);
  void paint_tokens();

  QPainter& painter_;
  const QPalette& palette_;
  const GraphPicture& picture_;
  const GraphLayout& layout_;
  const GraphMarks& marks_;
  double scale_;
  std::vector<int> first_stage_;  ///< per box; the next likewise
  std::vector<int> last_stage_;
  std::vector<bool> shared_;  ///< per column: whether its boxes are in several stages
  QRectF row_;                ///< the one being painted, in the strip
  QRectF visible_;            ///< the part of it in the view
  QRectF part_;               ///< what needs painting, in the strip
};

}  // namespace stagecraft::gui
