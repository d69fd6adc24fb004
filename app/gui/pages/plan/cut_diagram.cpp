#include "app/gui/pages/plan/cut_diagram.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <cmath>
#include <numeric>

#include "app/gui/common/text.h"
#include "app/gui/widgets/colors.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/widgets/plan_text.h"

namespace stagecraft::gui {
namespace {

// Pixels.
constexpr double kFirstPitch = 70;
constexpr double kLargestPitch = 220;
constexpr double kPitchForNames = 40;
constexpr double kMargin = 24;
constexpr double kReach = 11;
constexpr QSize kFigureSize(1400, 360);

/// The antichain, if it fits. Else the node of it that the column's first cut lacks, which tells it from its
/// neighbours, by the end of its module's path.
QString label_of(const Dag& dag, const CutTable& table, int state, const QFontMetrics& metrics, int width) {
  std::vector<int> nodes = table.states[state].antichain;
  if (nodes.empty()) return "∅";
  const Cut& first = std::ranges::lower_bound(table.states, table.states[state].size, {}, &CutTable::State::size)->cut;
  std::ranges::sort(nodes, {}, [&](int node) { return std::pair(first[node], -node); });
  if (QString whole = node_list(dag, nodes, 3); metrics.horizontalAdvance(whole) <= width) return whole;
  const QString name = node_name(dag, nodes.front());
  const QString others = nodes.size() > 1 ? QString("+%1").arg(nodes.size() - 1) : QString();
  bool numbered = false;
  name.section('.', -1).toInt(&numbered);
  return metrics.elidedText(name.section('.', numbered ? -2 : -1), Qt::ElideLeft,
                            width - metrics.horizontalAdvance(others)) +
         others;
}

}  // namespace

CutDiagram::CutDiagram(QWidget* parent) : QWidget(parent), pitch_(kFirstPitch) {
  setAccessibleName(tr("DAG of cuts"));
  setMinimumSize(160, 60);
  setMouseTracking(true);
  setFocusPolicy(Qt::StrongFocus);
}

void CutDiagram::show_table(const SnapshotPtr& snapshot, const std::shared_ptr<const CutTable>& table, int focus) {
  snapshot_ = snapshot;
  table_ = table;
  current_ = hovered_ = -1;
  if (table_) rank_around(focus);
  if (table_) set_current(focus);
  update();
}

void CutDiagram::rank_around(int focus) {
  const std::vector<CutTable::State>& states = table_->states;
  std::vector<int> distance;
  for (const CutTable::State& state : states) {
    distance.push_back(std::inner_product(state.cut.begin(), state.cut.end(), states[focus].cut.begin(), 0, std::plus(),
                                          std::not_equal_to()));
  }
  for (const int state : table_->path) distance[state] = -1;
  std::vector<int> order(states.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int state) { return std::pair(states[state].size, distance[state]); });
  rank_.assign(states.size(), 0);
  for (int i = 1; i < count_of(order); ++i) {
    if (states[order[i]].size == states[order[i - 1]].size) rank_[order[i]] = rank_[order[i - 1]] + 1;
  }
}

void CutDiagram::set_current(int state) {
  current_ = state;
  if (state >= 0 && !position(state)) rank_around(state);
  if (state >= 0) {
    const double size = table_->states[state].size;
    move_to(std::abs(size - center_) * pitch_ > width() / 2.0 - kMargin ? size : center_);
  }
  update();
}

void CutDiagram::move_to(double center) {
  const double last = table_->states.back().size;
  const double half = std::min((width() / 2.0 - kMargin) / pitch_, last / 2);
  center_ = std::clamp(center, half, last - half);
  update();
}

void CutDiagram::fit() { zoom(0); }

void CutDiagram::zoom_at(double factor, double x) {
  if (!table_) return;
  const double offset = x - width() / 2.0, fixed = center_ + offset / pitch_;
  pitch_ = std::min(std::max(pitch_ * factor, (width() - 2 * kMargin) / table_->states.back().size), kLargestPitch);
  move_to(fixed - offset / pitch_);
}

double CutDiagram::row_pitch() const { return fontMetrics().height() * 0.8 + 17; }

CutDiagram::Frame CutDiagram::frame_in(const QRectF& area, double center, double pitch) const {
  return {area, center, pitch,
          std::max(static_cast<int>((area.height() - fontMetrics().height() - 8) / row_pitch()), 2)};
}

std::optional<QPointF> CutDiagram::position_in(const Frame& frame, int state) const {
  if (rank_[state] >= frame.rows) return std::nullopt;
  return QPointF(frame.area.center().x() + (table_->states[state].size - frame.center) * frame.pitch,
                 frame.area.top() + fontMetrics().height() + 11 + rank_[state] * row_pitch());
}

int CutDiagram::state_at(QPointF point) const {
  std::pair best(kReach, -1);
  const Frame shown = frame();
  for (int state = 0; table_ && state < count_of(rank_); ++state) {
    if (const auto place = position_in(shown, state)) best = std::min(best, {QLineF(*place, point).length(), state});
  }
  return best.second;
}

void CutDiagram::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  paint(painter, frame());
}

Figure CutDiagram::figure() const {
  return {tr("DAG of cuts"), [] { return kFigureSize; },
          [this](QPainter& painter, const QRect& area) { paint(painter, frame_in(area, center_, pitch_)); }};
}

void CutDiagram::paint(QPainter& painter, const Frame& frame) const {
  painter.fillRect(frame.area, palette().base());
  if (!table_) return;
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setFont(scaled(font(), 0.8));
  const std::vector<CutTable::State>& states = table_->states;
  const auto in_view = [&](const std::optional<QPointF>& point) {
    return point && std::abs(point->x() - frame.area.center().x()) < frame.area.width() / 2 + frame.pitch;
  };
  painter.setPen(QPen(tint(palette(), text_color(palette()), 0.25F), 0));
  for (int state = 0; state < count_of(states); ++state) {
    const auto from = position_in(frame, state);
    if (!in_view(from)) continue;
    for (const int next : states[state].successors) {
      if (const auto to = position_in(frame, next)) painter.drawLine(*from, *to);
    }
  }
  int stage = 0;
  for (int i = 1; i < count_of(table_->path); ++i) {
    const QPointF from = *position_in(frame, table_->path[i - 1]), to = *position_in(frame, table_->path[i]);
    painter.setPen(QPen(series_color(stage), 4, Qt::SolidLine, Qt::FlatCap));
    if (from.x() < frame.area.right() && to.x() > frame.area.left()) painter.drawLine(from, to);
    if (table_->path[i] == table_->ends[stage]) ++stage;
  }
  const std::vector<int> best = table_->best_ends();
  for (int state = 0; state < count_of(states); ++state) {
    if (const auto point = position_in(frame, state); in_view(point)) paint_state(painter, frame, state, *point, best);
  }
  painter.restore();
}

void CutDiagram::paint_state(QPainter& painter, const Frame& frame, int state, QPointF point,
                             const std::vector<int>& best) const {
  const bool is_last = state + 1 == count_of(rank_);
  const int boundary = static_cast<int>(std::ranges::find(table_->ends, state) - table_->ends.begin());
  const bool is_boundary = !is_last && boundary < count_of(table_->ends);
  const bool is_best = !is_last && contains(best, state);
  const QColor ink = text_color(palette());
  const double radius = is_boundary ? 6 : std::min(frame.pitch / 3, 4.0);
  painter.setPen(QPen(is_boundary ? ink : muted_color(palette()), radius < 3 ? 0.5 : 1.2));
  painter.setBrush(is_boundary ? QBrush(ink) : palette().base());
  if (radius > 1.2 || rank_[state] > 0) painter.drawEllipse(point, radius, radius);
  if (is_best) {
    painter.setPen(QPen(palette().base(), 1));
    painter.setBrush(good_color(palette()));
    const double arm = is_boundary ? 5 : 7;
    painter.drawPolygon(QPolygonF{{0, -arm}, {arm, 0}, {0, arm}, {-arm, 0}}.translated(point));
  }
  if (state == current_ || state == hovered_) {
    painter.setPen(QPen(accent_color(palette()), state == current_ ? 2.5 : 1.2));
    painter.setBrush(Qt::NoBrush);
    painter.drawEllipse(point, 9, 9);
  }
  const double line = painter.fontMetrics().height();
  if (is_boundary) {
    painter.setPen(ink);
    painter.drawText(QRectF(point.x() - 40, point.y() - 10 - line, 80, line), Qt::AlignCenter,
                     QString("%1 | %2").arg(boundary).arg(boundary + 1));
  }
  if (frame.pitch < kPitchForNames) return;
  const QString text = label_of(snapshot_->dag(), *table_, state, painter.fontMetrics(), qRound(frame.pitch) - 5);
  QRectF label(0, 0, painter.fontMetrics().horizontalAdvance(text) + 2, line - 2);
  label.moveCenter(point + QPointF(0, 8 + line / 2));
  painter.fillRect(label, palette().base());
  painter.setPen(state == current_ || is_boundary ? ink : muted_color(palette()));
  painter.drawText(label, Qt::AlignCenter | Qt::TextDontClip, text);
}

void CutDiagram::mousePressEvent(QMouseEvent* event) {
  anchor_ = event->position();
  panning_ = false;
}

void CutDiagram::mouseMoveEvent(QMouseEvent* event) {
  if (!table_) return;
  const QPointF point = event->position();
  if (event->buttons() != Qt::NoButton) {
    panning_ |= (point - anchor_).manhattanLength() >= QApplication::startDragDistance();
    if (panning_) move_to(center_ - (point.x() - std::exchange(anchor_, point).x()) / pitch_);
  } else if (const int state = state_at(point); std::exchange(hovered_, state) != state) {
    update();
    emit hovered(state);
  }
}

void CutDiagram::mouseReleaseEvent(QMouseEvent* event) {
  if (const int state = state_at(event->position()); state >= 0 && !panning_) emit chosen(state);
}

void CutDiagram::mouseDoubleClickEvent(QMouseEvent* event) {
  panning_ = true;  // so that the release chooses nothing
  if (const int state = state_at(event->position()); state >= 0) emit activated(state);
}

void CutDiagram::leaveEvent(QEvent* /*event*/) {
  hovered_ = -1;
  update();
  emit hovered(-1);
}

void CutDiagram::wheelEvent(QWheelEvent* event) {
  if (!table_) return;
  const QPoint delta = event->angleDelta();
  if (event->modifiers().testFlag(Qt::ControlModifier))
    return zoom_at(std::pow(1.25, delta.y() / 120.0), event->position().x());
  move_to(center_ - (delta.x() + delta.y()) / pitch_);
}

void CutDiagram::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  const int across = static_cast<int>(key == Qt::Key_Right) - static_cast<int>(key == Qt::Key_Left);
  const int down = static_cast<int>(key == Qt::Key_Down) - static_cast<int>(key == Qt::Key_Up);
  if (current_ >= 0 && is_enter(key)) return emit activated(current_);
  if (current_ < 0 || (across == 0 && down == 0)) return QWidget::keyPressEvent(event);
  std::pair best(count_of(rank_), -1);
  for (int state = 0; state < count_of(rank_); ++state) {
    if (table_->states[state].size != table_->states[current_].size + across) continue;
    best = std::min(best, {std::abs(rank_[state] - rank_[current_] - down), state});
  }
  if (best.second >= 0) emit chosen(best.second);
}

bool CutDiagram::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  QString text;
  if (const int state = state_at(help->pos()); state >= 0) {
    const CutTable::State& it = table_->states[state];
    text = tooltip_text(node_list(snapshot_->dag(), it.antichain, 6),
                        {tr("%n node(s), sending %1", nullptr, it.size).arg(bytes_text(it.sent_bytes)),
                         tr("Double-click to move the nearest boundary here")});
  }
  QToolTip::showText(help->globalPos(), text, this);
  return true;
}

}  // namespace stagecraft::gui
