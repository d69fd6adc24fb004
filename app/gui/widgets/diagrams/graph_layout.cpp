#include "app/gui/widgets/diagrams/graph_layout.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <cmath>
#include <map>
#include <numeric>

#include "core/base/indices.h"

namespace stagecraft::gui {
namespace {

constexpr double kPointsPerInch = 72;
constexpr double kColumnSpacing = 15;
constexpr double kBranchSpacing = 11;  // with room for a shape above each box
constexpr double kTopMargin = 11;      // likewise

/// From the point of the trunk before the reader.
QPainterPath branch_of(const QPainterPath& trunk, const QRectF& reader) {
  const double x = reader.left() - kColumnSpacing;
  QPointF start = trunk.elementAt(0);
  for (int end = 3; end < trunk.elementCount() && start.x() < x; end += 3) {
    const auto point = [&, end](double t) {
      const auto control = [&](int index) { return QPointF(trunk.elementAt(end - 3 + index)); };
      const double s = 1 - t;
      return s * s * s * control(0) + 3 * s * s * t * control(1) + 3 * s * t * t * control(2) + t * t * t * control(3);
    };
    double low = 0, high = 1;
    for (int round = 0; round < 12; ++round)
      (point(std::midpoint(low, high)).x() < x ? low : high) = std::midpoint(low, high);
    start = point(high);
  }
  const QPointF tip(reader.left(), std::clamp(start.y(), reader.top() + 5, reader.bottom() - 5));
  QPainterPath path(start);
  path.cubicTo(start + QPointF(9, 0), tip - QPointF(11, 0), tip);
  return path;
}

/// Per box on a longest path, the box before it; -1 for the others.
std::vector<int> spine_of(const GraphLayout& layout) {
  std::vector<int> depth(layout.boxes.size());
  std::vector<int> deepest_input(layout.boxes.size(), -1);
  for (const GraphLayout::Edge& edge : layout.edges) {
    if (depth[edge.from] < depth[edge.to]) continue;
    depth[edge.to] = depth[edge.from] + 1;
    deepest_input[edge.to] = edge.from;
  }
  std::vector<int> spine(layout.boxes.size(), -1);
  for (int box = std::ranges::max_element(depth) - depth.begin(); box >= 0; box = spine[box]) {
    spine[box] = deepest_input[box];
  }
  return spine;
}

/// Graphviz's y axis points up.
QPointF point_of(QStringView text, double height) {
  const qsizetype comma = text.indexOf(',');
  return {text.left(comma).toDouble(), height - text.mid(comma + 1).toDouble()};
}

void find_columns(GraphLayout& layout, const Outline& outline) {
  std::map<int, std::vector<int>> columns;
  for (int box = 0; box < count_of(layout.boxes); ++box)
    columns[qRound(layout.boxes[box].rect.center().x())].push_back(box);
  double previous_right = -kColumnSpacing;
  for (const auto& [x, boxes] : columns) {
    const int column = count_of(layout.gaps);
    QRectF bounds;
    int block = layout.boxes[boxes.front()].item.parent;
    for (const int box : boxes) {
      layout.boxes[box].column = column;
      bounds |= layout.boxes[box].rect;
      block = outline.common_block(block, layout.boxes[box].item.parent);
    }
    layout.gaps.push_back(std::midpoint(previous_right, bounds.left()));
    previous_right = bounds.right();
    const auto slice = std::ranges::find_if(boxes, [&](int box) { return layout.boxes[box].repeats > 0; });
    if (block < 0 && slice == boxes.end()) continue;
    const QString path =
        slice == boxes.end() ? QString::fromStdString(outline.blocks()[block].path) : layout.boxes[*slice].family;
    const int repeats = slice == boxes.end() ? 0 : layout.boxes[*slice].repeats;
    const GraphLayout::Bracket last =
        layout.brackets.empty() ? GraphLayout::Bracket{.end = -1} : layout.brackets.back();
    if (last.block != block || last.end != column || last.repeats != repeats)
      layout.brackets.push_back({block, column, column, path, repeats});
    layout.brackets.back().end = column + 1;
  }
  layout.gaps.push_back(previous_right + kColumnSpacing / 2);
}

/// Where a branch is cut: in a box that is divided, else in the gap from `first` to `last` that leaves the fewest of
/// its boxes on the wrong side.
double crossing_of(const GraphLayout& layout, const std::vector<int>& branch, const std::vector<double>& shares,
                   int first, int last) {
  for (const int box : branch) {
    const QRectF& rect = layout.boxes[box].rect;
    if (shares[box] > 0 && shares[box] < 1) return std::lerp(rect.left(), rect.right(), shares[box]);
  }
  std::pair best(count_of(branch) + 1, first);
  for (int gap = first; gap <= last; ++gap) {
    const auto wrong = [&](int box) { return (shares[box] > 0) != (layout.boxes[box].column < gap); };
    best = std::min(best, {static_cast<int>(std::ranges::count_if(branch, wrong)), gap});
  }
  return layout.gaps[best.second];
}

}  // namespace

Cut GraphLayout::cut_at(int gap) const {
  Cut cut;
  for (const int box : box_of) cut.push_back(boxes[box].column < gap);
  return cut;
}

QFont graph_font() {
  QFont font;
  font.setPixelSize(11);
  font.setHintingPreference(QFont::PreferNoHinting);  // so that widths scale with the zoom
  return font;
}

QByteArray dot_source(const GraphLayout& sketch) {
  QString source = QString(
                       "digraph {\n"
                       "graph [rankdir=LR ranksep=%1 nodesep=%2 nslimit=4 nslimit1=4 mclimit=0.3]\n"
                       "node [shape=box fixedsize=true label=\"\" height=%3]\n"
                       "edge [dir=none]\n")
                       .arg(kColumnSpacing / kPointsPerInch)
                       .arg(kBranchSpacing / kPointsPerInch)
                       .arg(GraphLayout::kBoxHeight / kPointsPerInch);
  for (int box = 0; box < count_of(sketch.boxes); ++box) {
    source += QString("%1 [width=%2]\n").arg(box).arg(sketch.boxes[box].rect.width() / kPointsPerInch);
  }
  const std::vector<int> spine = spine_of(sketch);
  for (int index = 0; index < count_of(sketch.edges); ++index) {
    const GraphLayout::Edge& edge = sketch.edges[index];
    if (edge.trunk >= 0) continue;
    // Heavy edges are kept straight, so the main path reads as a line with the shortcuts beside it.
    const int weight = spine[edge.to] == edge.from ? 50 : 1;
    source += QString("%1 -> %2 [weight=%3 id=%4]\n").arg(edge.from).arg(edge.to).arg(weight).arg(index);
  }
  return (source + "}\n").toUtf8();
}

std::optional<GraphLayout> parse_layout(GraphLayout sketch, const Outline& outline, const QByteArray& json) {
  const QJsonObject graph = QJsonDocument::fromJson(json).object();
  const QJsonArray objects = graph["objects"].toArray();
  if (objects.size() != count_of(sketch.boxes)) return std::nullopt;

  sketch.height = graph["bb"].toString().section(',', 3, 3).toDouble() + kTopMargin;
  for (int box = 0; box < count_of(sketch.boxes); ++box) {
    sketch.boxes[box].rect.moveCenter(point_of(objects[box].toObject().value("pos").toString(), sketch.height));
  }
  for (const auto& value : graph["edges"].toArray()) {
    const QJsonObject edge = value.toObject();
    const QStringList points = edge["pos"].toString().split(' ');
    const auto point = [&](int index) { return point_of(points[index], sketch.height); };
    QPainterPath path(point(0));
    for (int i = 1; i + 2 < points.size(); i += 3) path.cubicTo(point(i), point(i + 1), point(i + 2));
    sketch.edges.at(edge["id"].toString().toInt()).path = path;
  }
  find_columns(sketch, outline);
  for (GraphLayout::Box& box : sketch.boxes) {
    if (box.repeats > 0) box.rect.adjust(-kColumnSpacing / 2, 0, kColumnSpacing / 2, 0);
  }
  for (GraphLayout::Edge& edge : sketch.edges) {
    if (edge.trunk >= 0) edge.path = branch_of(sketch.edges[edge.trunk].path, sketch.boxes[edge.to].rect);
  }
  return sketch;
}

QPolygonF cut_line(const GraphLayout& layout, const Cut& cut) {
  std::vector<double> shares;         // per box: of its nodes, those in the cut
  int first = layout.column_count();  // the gap before the first node outside the cut
  int last = 0;                       // the gap after the last node inside it
  for (const GraphLayout::Box& box : layout.boxes) {
    const auto inside = std::count(cut.begin() + box.item.first, cut.begin() + box.item.end, true);
    shares.push_back(static_cast<double>(inside) / (box.item.end - box.item.first));
    if (shares.back() > 0) last = std::max(last, box.column + 1);
    if (shares.back() < 1) first = std::min(first, box.column);
  }
  if (first == last) return {{layout.gaps[first], 0}, {layout.gaps[first], layout.height}};

  std::vector<int> mixed;
  for (int box = 0; box < count_of(layout.boxes); ++box) {
    if (layout.boxes[box].column >= first && layout.boxes[box].column < last) mixed.push_back(box);
  }
  std::ranges::sort(mixed, {}, [&](int box) { return layout.boxes[box].rect.top(); });
  QPolygonF line;
  double top = 0;
  std::vector<int> branch;  // boxes whose heights overlap
  for (int i = 0; i < count_of(mixed); ++i) {
    branch.push_back(mixed[i]);
    const double bottom = layout.boxes[mixed[i]].rect.bottom();
    const bool is_last = i + 1 == count_of(mixed);
    if (!is_last && layout.boxes[mixed[i + 1]].rect.top() < bottom) continue;
    const double x = crossing_of(layout, branch, shares, first, last);
    const double end = is_last ? layout.height : std::midpoint(bottom, layout.boxes[mixed[i + 1]].rect.top());
    line << QPointF(x, top) << QPointF(x, end);
    top = end;
    branch.clear();
  }
  return line;
}

}  // namespace stagecraft::gui
