#include "app/gui/widgets/diagrams/graph_painter.h"

#include <QPainter>
#include <cmath>

#include <QHash>
#include <QStaticText>
#include "app/gui/widgets/colors.h"
#include "core/base/indices.h"

namespace stagecraft::gui {
namespace {

// Scales: below the first, labels and arrows are only noise; from the last on, every shape has room.
constexpr double kSmallestText = 0.42;
constexpr double kSmallestShape = 0.62;
constexpr double kAllShapes = 1.6;
constexpr double kHandleClearance = 17;  // pixels

QPolygonF arrowhead(QPointF tip, QPointF direction, double length) {
  const QPointF back = direction * (length / std::hypot(direction.x(), direction.y()));
  const QPointF side(-back.y() * 0.55, back.x() * 0.55);
  return {tip, tip - back + side, tip - back - side};
}

QFont font_of_size(double pixels, bool bold = false) {
  QFont font = graph_font();
  font.setPixelSize(std::max(1, qRound(pixels)));
  font.setBold(bold);
  return font;
}

}  // namespace

QColor heat_color(const QPalette& palette, double heat) {
  return tint(palette, QColor(0xe0, 0x45, 0x10), static_cast<float>(0.03 + 0.92 * heat));
}

GraphPainter::GraphPainter(QPainter& painter, const QPalette& palette, const GraphPicture& picture,
                           const GraphMarks& marks)
    : painter_(painter),
      palette_(palette),
      picture_(picture),
      layout_(picture.layout()),
      marks_(marks),
      scale_(picture.scale()),
      shared_(layout_.column_count()) {
  std::vector<int> column_stage(layout_.column_count(), -1);
  for (const GraphLayout::Box& box : layout_.boxes) {
    const auto stages = picture.stage_of().begin();
    const auto [first, last] = std::minmax_element(stages + box.item.first, stages + box.item.end);
    first_stage_.push_back(*first);
    last_stage_.push_back(*last);
    const int other = std::exchange(column_stage[box.column], *first);
    if (other >= 0 && other != *first) shared_[box.column] = true;
  }
}

void GraphPainter::paint(const QRectF& view, const QRectF& part) {
  painter_.save();
  painter_.setRenderHint(QPainter::Antialiasing);
  painter_.setFont(graph_font());
  for (int row = 0; row < picture_.rows().count(); ++row) {
    row_ = picture_.rows().bounds(row);
    visible_ = row_ & picture_.transform(row).inverted().mapRect(view);
    if (visible_.isEmpty() || !picture_.transform(row).mapRect(row_).intersects(part)) continue;
    part_ = picture_.transform(row).inverted().mapRect(part).adjusted(-12, -12, 12, 12);
    painter_.save();
    painter_.setTransform(picture_.transform(row), true);
    painter_.save();
    painter_.setClipRect(row_, Qt::IntersectClip);
    paint_bands();
    paint_edges();
    for (int box = 0; box < count_of(layout_.boxes); ++box) paint_box(box);
    painter_.restore();
    paint_stage_names();
    painter_.setClipRect(row_.adjusted(-2 / scale_, 0, 2 / scale_, 0), Qt::IntersectClip);
    paint_lines();
    paint_brackets();
    // A boundary passes behind the label of a box that it divides.
    for (int box = 0; box < count_of(layout_.boxes); ++box) {
      if (first_stage_[box] != last_stage_[box] && layout_.boxes[box].repeats == 0) paint_box(box);
    }
    paint_shapes();
    painter_.restore();
  }
  for (int boundary = 0; boundary < picture_.boundary_count(); ++boundary) paint_handle(boundary);
  paint_tokens();
  painter_.restore();
}

QColor GraphPainter::boundary_color(int boundary) const {
  if (boundary == marks_.selected) return accent_color(palette_);
  return tint(palette_, text_color(palette_), boundary == marks_.hovered ? 1.0F : 0.78F);
}

QColor GraphPainter::band_color(int stage) const {
  return tint(palette_, series_color(stage), stage == marks_.lit_stage ? 0.24F : 0.11F);
}

void GraphPainter::paint_bands() {
  const int last = picture_.boundary_count();
  painter_.setRenderHint(QPainter::Antialiasing, false);
  painter_.setPen(Qt::NoPen);
  painter_.fillRect(visible_, band_color(last));
  // Each band reaches under the one before, whose boundary may have steps.
  for (int stage = last - 1; stage >= 0; --stage) {
    QPolygonF band = picture_.line(stage);
    const double left =
        stage > 0 ? std::max(visible_.left(), picture_.line(stage - 1).boundingRect().left()) : visible_.left();
    if (band.boundingRect().right() <= row_.left() || left >= visible_.right()) continue;
    for (QPointF& point : band) point.setX(std::clamp(point.x(), left, visible_.right()));
    band << QPointF(left, row_.bottom()) << QPointF(left, row_.top());
    painter_.setBrush(band_color(stage));
    painter_.drawPolygon(band);
  }
  painter_.setRenderHint(QPainter::Antialiasing);
}

void GraphPainter::paint_stage_names() {
  const int last = picture_.boundary_count();
  const bool tiny = scale_ < kSmallestText;
  painter_.setFont(font_of_size(tiny ? 10 / scale_ : std::clamp(11 / scale_, 11.0, GraphRows::kHeader - 2), true));
  painter_.setPen(text_color(palette_));
  for (int stage = 0; stage <= last; ++stage) {
    const double start = stage > 0 ? picture_.line(stage - 1).front().x() : layout_.gaps.front();
    if (tiny && start < row_.left()) continue;  // named once, since the name then covers boxes
    QRectF room(visible_.left() + 6, row_.top(), visible_.width() - 6, GraphRows::kHeader);
    if (stage > 0) room.setLeft(std::max(room.left(), start + kHandleClearance / scale_));
    if (stage < last)
      room.setRight(std::min(room.right(), picture_.line(stage).front().x() - kHandleClearance / scale_));
    if (room.width() < 6) continue;
    for (const QString& name : {tr("Stage %1").arg(stage), QString::number(stage)}) {
      if (painter_.fontMetrics().horizontalAdvance(name) > room.width()) continue;
      painter_.drawText(room, (tiny ? Qt::AlignBottom : Qt::AlignVCenter) | Qt::TextDontClip, name);
      break;
    }
  }
  painter_.setFont(graph_font());
}

void GraphPainter::paint_brackets() {
  if (scale_ < kSmallestText) return;
  painter_.setFont(graph_font());
  for (const GraphLayout::Bracket& bracket : layout_.brackets) {
    const double left = std::max(layout_.gaps[bracket.first], visible_.left()) + 6;
    const double right = std::min(layout_.gaps[bracket.end], visible_.right()) - 6;
    if (right <= left) continue;
    const bool hovered = bracket.block >= 0 && bracket.block == marks_.hovered_bracket;
    const QRectF room(left, layout_.height + 1, right - left, picture_.rows().footer() - 2);
    double text_width = 0;
    painter_.setPen(hovered               ? accent_color(palette_)
                    : bracket.repeats > 0 ? text_color(palette_)
                                          : muted_color(palette_));
    for (const QString& name :
         {bracket.path, bracket.path.section('.', -3), bracket.path.section('.', -2), bracket.path.section('.', -1)}) {
      const QString text = bracket.repeats > 0 ? QString("%1 ×%2").arg(name, QString::number(bracket.repeats)) : name;
      const double width = painter_.fontMetrics().horizontalAdvance(text) + 8;
      const bool starts_at_index =
          name != bracket.path && !name.isEmpty() && name.front().isDigit() && name.contains('.');
      if (width > room.width() + 12 || starts_at_index) continue;
      if (const QRectF place(room.center().x() - width / 2, room.top(), width, room.height()); meets_boundary(place))
        painter_.fillRect(place, palette_.base());
      painter_.drawText(room, Qt::AlignCenter | Qt::TextDontClip, text);
      text_width = width;
      break;
    }
    if (room.width() < text_width + 12) continue;
    const double y = room.center().y();
    painter_.setPen(QPen(hovered ? accent_color(palette_) : tint(palette_, text_color(palette_), 0.28F), 1));
    for (const auto& [outer, side] : {std::pair(left, -1), std::pair(right, 1)}) {
      painter_.drawPolyline(QPolygonF{{outer, y - 3}, {outer, y}, {room.center().x() + side * text_width / 2, y}});
    }
  }
}

void GraphPainter::paint_edges() {
  for (const GraphLayout::Edge& edge : layout_.edges) {
    const GraphLayout::Box &tail = layout_.boxes[edge.from], &head = layout_.boxes[edge.to];
    const double start = edge.trunk >= 0 ? edge.path.elementAt(0).x : tail.rect.right();
    if (!shows(start, head.rect.left()) || (tail.repeats > 0 && head.repeats > 0)) continue;
    const GraphMarks::Box &from = marks_.boxes[edge.from], &to = marks_.boxes[edge.to];
    const int before = last_stage_[edge.from], after = first_stage_[edge.to];
    const bool in_ghost = !marks_.ghost.empty() && marks_.ghost[layout_.boxes[edge.from].item.first] &&
                          !marks_.ghost[layout_.boxes[edge.to].item.end - 1];
    const bool lit = from.selected || to.selected || in_ghost || (before <= marks_.selected && marks_.selected < after);
    const float strength = from.dimmed || to.dimmed ? 0.2F : before < after ? 1 : 0.5F;
    const QColor color = lit ? accent_color(palette_) : tint(palette_, text_color(palette_), strength);
    // A pen of no width is one pixel wide at any zoom, and far quicker than others.
    const double width = lit              ? std::max(2.0, 1.5 / scale_)
                         : before < after ? std::max(1.6, 1 / scale_)
                         : scale_ > 1.5   ? 1
                                          : 0;
    painter_.strokePath(edge.path, QPen(color, width));
    const int points = edge.path.elementCount();
    if (points < 4 || scale_ < kSmallestText) continue;
    const QPointF tip = edge.path.currentPosition();
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(color);
    painter_.drawPolygon(arrowhead(tip, tip - edge.path.elementAt(points - 3), 5));
  }
}

void GraphPainter::paint_box(int index) {
  const GraphLayout::Box& box = layout_.boxes[index];
  if (!shows(box.rect.left(), box.rect.right()) || !box.rect.intersects(part_)) return;
  const GraphMarks::Box& mark = marks_.boxes[index];
  const bool tiny = scale_ < kSmallestText;
  const QColor stage_color = series_color(first_stage_[index]);
  const QColor edge = mark.heat >= 0 ? tint(palette_, text_color(palette_), 0.4F) : stage_color;
  const QColor fill =
      mark.heat >= 0 ? heat_color(palette_, mark.heat) : tint(palette_, stage_color, tiny ? 0.8F : 0.32F);
  QBrush brush(fill);
  if (mark.heat < 0 && first_stage_[index] != last_stage_[index]) {
    const auto stages = picture_.stage_of().begin();
    const double share =
        static_cast<double>(std::count(stages + box.item.first, stages + box.item.end, first_stage_[index])) /
        (box.item.end - box.item.first);
    QLinearGradient halves(box.rect.topLeft(), box.rect.topRight());
    halves.setStops(
        {{share, fill},
         {std::min(share + 1e-4, 1.0), tint(palette_, series_color(last_stage_[index]), tiny ? 0.8F : 0.32F)}});
    brush = halves;
  }

  painter_.setOpacity(mark.dimmed ? 0.2 : 1);
  if (tiny) {
    painter_.fillRect(box.rect, brush);
  } else if (box.repeats > 0) {
    paint_slice(box, brush, edge, mark.heat > 0.6 ? ink_on(fill) : text_color(palette_));
  } else {
    painter_.setPen(QPen(edge, scale_ > 1.5 ? 1 : 0));
    painter_.setBrush(brush);
    if (box.item.block >= 0) painter_.drawRoundedRect(box.rect.translated(2.5, 2.5), 4, 4);  // a pile of nodes
    painter_.drawRoundedRect(box.rect, 4, 4);
    painter_.setFont(graph_font());
    painter_.setPen(mark.heat > 0.6 ? ink_on(fill) : text_color(palette_));
    painter_.drawText(box.rect, Qt::AlignCenter | Qt::TextDontClip | Qt::TextSingleLine, box.label);
  }
  const bool ends_bar = index + 1 == count_of(layout_.boxes) || layout_.boxes[index + 1].repeats == 0;
  if (mark.ranks > 1 && !tiny && (box.repeats == 0 || ends_bar)) paint_ranks(box.rect, mark.ranks);
  if (mark.selected || mark.ringed || mark.hovered) {
    const QColor color = mark.selected || mark.ringed ? accent_color(palette_) : text_color(palette_);
    const double margin = std::max(2.0, 1.5 / scale_);
    painter_.setPen(QPen(color, (mark.selected ? 2.5 : 1.5) / std::min(scale_, 1.0)));
    painter_.setBrush(Qt::NoBrush);
    painter_.drawRoundedRect(box.rect.adjusted(-margin, -margin, margin, margin), 6, 6);
  }
  if (shared_[box.column] && !tiny && first_stage_[index] == last_stage_[index]) {
    // Where stages share a column, a box's place does not always tell its stage.
    const QRectF badge(box.rect.topLeft() - QPointF(4, 6), QSizeF(13, 13));
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(stage_color);
    painter_.drawEllipse(badge);
    painter_.setFont(graph_font());
    painter_.setPen(ink_on(stage_color));
    painter_.drawText(badge, Qt::AlignCenter | Qt::TextDontClip, QString::number(first_stage_[index]));
  }
  painter_.setOpacity(1);
}

void GraphPainter::paint_slice(const GraphLayout::Box& box, const QBrush& fill, const QColor& edge, const QColor& ink) {
  painter_.setRenderHint(QPainter::Antialiasing, false);
  painter_.setPen(QPen(edge, 0));
  painter_.setBrush(fill);
  painter_.drawRect(box.rect);
  painter_.setRenderHint(QPainter::Antialiasing);
  painter_.setPen(ink);
  // Shaping a hundred numbers anew would take most of a frame.
  static QHash<QString, QStaticText> shaped;
  QStaticText& text = shaped[box.label];
  if (text.text().isEmpty()) text.setText(box.label);
  if (const int pixels = box.label.size() > 2 ? 7 : 9; painter_.font().pixelSize() != pixels)
    painter_.setFont(font_of_size(pixels));
  const QFontMetricsF metrics(painter_.font());
  painter_.drawStaticText(
      box.rect.center() -
          QPointF(metrics.horizontalAdvance(QChar('0')) * static_cast<double>(box.label.size()), metrics.height()) / 2,
      text);
}

void GraphPainter::paint_ranks(const QRectF& box, int ranks) {
  const QString text = QString("÷%1").arg(ranks);
  const QColor fill = tint(palette_, text_color(palette_), 0.68F);
  painter_.setFont(font_of_size(8, true));
  QRectF badge(0, 0, painter_.fontMetrics().horizontalAdvance(text) + 5, 10);
  badge.moveBottomRight(box.bottomRight() + QPointF(3, 6));
  painter_.setPen(Qt::NoPen);
  painter_.setBrush(fill);
  painter_.drawRoundedRect(badge, 3, 3);
  painter_.setPen(ink_on(fill));
  painter_.drawText(badge, Qt::AlignCenter | Qt::TextDontClip, text);
  painter_.setFont(graph_font());
}

bool GraphPainter::meets_boundary(const QRectF& area) const {
  for (int boundary = 0; boundary < picture_.boundary_count(); ++boundary) {
    const QPolygonF line = picture_.line(boundary);
    for (int i = 0; i + 1 < line.size(); ++i) {
      if (QRectF(line[i], line[i + 1]).normalized().adjusted(-1, -1, 1, 1).intersects(area)) return true;
    }
  }
  return false;
}

// A shape stands above the start of its tensor's edges. Until there is room for all, only those that changed are shown.
void GraphPainter::paint_shapes() {
  if (scale_ < kSmallestShape) return;
  painter_.setFont(font_of_size(std::clamp(9 / scale_, 6.0, 10.0)));
  painter_.setPen(muted_color(palette_));
  const QFontMetricsF metrics(painter_.font());
  std::vector<QRectF> taken;
  for (const bool changed : {true, false}) {
    for (int box = 0; box < count_of(layout_.boxes) && (changed || scale_ >= kAllShapes); ++box) {
      const GraphMarks::Box& mark = marks_.boxes[box];
      const QRectF& rect = layout_.boxes[box].rect;
      if (mark.new_shape != changed || mark.output.isEmpty() || mark.dimmed || !shows(rect.left(), rect.right()))
        continue;
      QRectF place(0, 0, metrics.horizontalAdvance(mark.output) + 3, 9);
      // Over its box if it fits there, since a boundary may come to lie in the gap.
      const bool fits = place.width() < rect.width();
      place.moveCenter({fits ? rect.right() - place.width() / 2 + 2 : rect.right() + 5, rect.top() - 5.5});
      place.moveLeft(std::max(std::min(place.left(), row_.right() - place.width()), row_.left()));
      if (std::ranges::any_of(taken, [&](const QRectF& other) { return other.intersects(place); })) continue;
      if (meets_boundary(place)) painter_.fillRect(place, band_color(first_stage_[box]));
      painter_.drawText(taken.emplace_back(place), Qt::AlignCenter | Qt::TextDontClip, mark.output);
    }
  }
}

void GraphPainter::paint_lines() {
  painter_.setRenderHint(QPainter::Antialiasing, false);
  painter_.setPen(QPen(accent_color(palette_), 0, Qt::DotLine));
  for (const int gap : marks_.targets) {
    const double x = layout_.gaps[gap];
    if (shows(x - 1, x + 1))
      painter_.drawLine(QLineF(x, 0, x, scale_ < kSmallestText ? 4 / scale_ : layout_.height + 3));
  }
  painter_.setRenderHint(QPainter::Antialiasing);
  const auto stroke = [&](const QPolygonF& line, const QPen& pen) {
    painter_.setRenderHint(QPainter::Antialiasing, pen.widthF() > 0);
    if (shows(line.boundingRect().left() - 1, line.boundingRect().right() + 1)) {
      painter_.setPen(pen);
      painter_.drawPolyline(line);
    }
  };
  for (int boundary = 0; boundary < picture_.boundary_count(); ++boundary) {
    stroke(picture_.line(boundary), QPen(boundary_color(boundary), (boundary == marks_.selected              ? 3
                                                                    : picture_.handle(boundary).width() < 22 ? 0
                                                                                                             : 2) /
                                                                       scale_));
  }
  if (!marks_.ghost.empty())
    stroke(picture_.line_of(marks_.ghost), QPen(accent_color(palette_), 2 / scale_, Qt::DashLine));
  painter_.setRenderHint(QPainter::Antialiasing);
}

void GraphPainter::paint_handle(int boundary) {
  const QRectF box = picture_.handle(boundary);
  const QPointF center = box.center();
  const QColor color = boundary_color(boundary);
  painter_.setPen(Qt::NoPen);
  painter_.setBrush(color);
  const double radius = std::min(box.width(), box.height()) / 2;
  painter_.drawRoundedRect(box, radius, radius);
  if (box.width() < (marks_.pinned[boundary] ? 10 : 22)) return;
  painter_.setBrush(ink_on(color));
  if (!marks_.pinned[boundary]) {
    for (const double side : {-1, 1}) painter_.drawPolygon(arrowhead(center + QPointF(9 * side, 0), {side, 0}, 6));
    return;
  }
  painter_.drawRect(QRectF(center + QPointF(-4, -1), QSizeF(8, 6)));  // a padlock
  painter_.setPen(QPen(ink_on(color), 1.4));
  painter_.setBrush(Qt::NoBrush);
  painter_.drawRoundedRect(QRectF(center + QPointF(-2.5, -5), QSizeF(5, 7)), 2.5, 2.5);
}

void GraphPainter::paint_tokens() {
  painter_.setFont(font_of_size(12, true));
  std::vector<int> piled(layout_.boxes.size());
  for (const GraphMarks::Token& token : marks_.tokens) {
    const QString text = token.forward ? token.text + " ▸" : "◂ " + token.text;
    QRectF pill(0, 0, painter_.fontMetrics().horizontalAdvance(text) + 14, 20);
    const QRectF box = picture_.rect_of(token.box);
    pill.moveCenter({box.center().x(), box.top() - 7 + 21 * piled[token.box]++});
    const QColor color = series_color(token.stage);
    const QColor fill = token.forward ? tint(palette_, color, 0.35F) : color;
    painter_.setPen(QPen(text_color(palette_), 1.5));
    painter_.setBrush(fill);
    painter_.drawRoundedRect(pill, 10, 10);
    painter_.setPen(ink_on(fill));
    painter_.drawText(pill, Qt::AlignCenter, text);
  }
}

}  // namespace stagecraft::gui
