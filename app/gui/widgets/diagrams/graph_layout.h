#pragma once

#include <QByteArray>
#include <QFont>
#include <QPainterPath>
#include <QString>
#include <optional>
#include <vector>

#include "app/gui/document/outline.h"
#include "core/partition/cut.h"

namespace stagecraft::gui {

/// The graph as one strip that runs from left to right. Every edge points to a later column, so the columns before
/// any gap form a cut.
///
///     gap 0     1      2     3     4
///         | conv | conv | bn  | add |
///         |      | conv |     |     |
struct GraphLayout {
  static constexpr double kBoxHeight = 22;

  /// One of the graph's nodes, or a collapsed block of them.
  struct Box {
    QRectF rect;
    int column = 0;
    Outline::Item item;
    QString label;    ///< "conv1"
    int repeats = 0;  ///< of a row of alike blocks, which are drawn as the slices of one bar; else 0
    QString family;   ///< their path without the number
  };
  struct Edge {
    int from = 0;  ///< a box; the next likewise
    int to = 0;
    std::vector<int> tensors;
    QPainterPath path;
    int trunk = -1;  ///< the longer edge from the same box that it branches off, if it does
  };
  /// Columns that lie in one open block.
  struct Bracket {
    int block = 0;
    int first = 0;
    int end = 0;
    QString path;
    int repeats = 0;
  };

  std::vector<Box> boxes;
  std::vector<int> box_of;  ///< per node
  std::vector<Edge> edges;
  std::vector<double> gaps;  ///< the x before each column, and after the last
  std::vector<Bracket> brackets;
  double height = 0;

  int column_count() const { return static_cast<int>(gaps.size()) - 1; }
  Cut cut_at(int gap) const;
};

/// In the layout's units, whatever the screen.
QFont graph_font();

/// The boxes with their sizes, and the edges, all without a place yet. It is in graph_sketch.cpp.
GraphLayout sketch_layout(const Dag& dag, const Outline& outline);

/// The input for `dot`. It holds numbers only: no text from the model.
QByteArray dot_source(const GraphLayout& sketch);

/// Places the sketch as the output of `dot -Tjson0` for its source says. Nothing if that lacks a box.
std::optional<GraphLayout> parse_layout(GraphLayout sketch, const Outline& outline, const QByteArray& json);

/// A cut's course from the top of the strip to the bottom. It steps sideways where branches are cut at different
/// columns, and runs through a collapsed block that it divides.
QPolygonF cut_line(const GraphLayout& layout, const Cut& cut);

}  // namespace stagecraft::gui
