#include "app/gui/widgets/diagrams/device_map.h"

#include <QHelpEvent>
#include <QToolTip>
#include "app/gui/common/text.h"
#include "app/gui/widgets/colors.h"
#include "app/gui/widgets/diagrams/timeline_rows.h"
#include "app/gui/widgets/memory_parts.h"
#include "app/gui/widgets/plan_text.h"

namespace stagecraft::gui {
namespace {

constexpr double kNodeGap = 8, kNodeBorder = 3;

}  // namespace

QSizeF DeviceMap::Grid::node_size() const {
  return {cell_columns * cell_size.width() + 2 * kNodeBorder,
          divide_up(node_devices, cell_columns) * cell_size.height() + 2 * kNodeBorder + caption};
}

QRectF DeviceMap::Grid::node(int index) const {
  const QSizeF pitch = node_size() + QSizeF(kNodeGap, kNodeGap);
  const auto [row, column] = std::div(index, node_columns);
  return {origin + QPointF(column * pitch.width(), row * pitch.height()), node_size()};
}

QRectF DeviceMap::Grid::cell(int device) const {
  const auto [row, column] = std::div(device % node_devices, cell_columns);
  const QPointF within(kNodeBorder + column * cell_size.width(), kNodeBorder + caption + row * cell_size.height());
  return QRectF(node(device / node_devices).topLeft() + within, cell_size).adjusted(0.5, 0.5, -1, -1);
}

DeviceMap::DeviceMap(Document& document, Selection& selection, QWidget* parent)
    : QWidget(parent), selection_(selection) {
  setAccessibleName(tr("Devices"));
  setMouseTracking(true);
  const auto show_document = [this, &document] {
    if (std::exchange(shown_, document.snapshot()) == document.snapshot()) return;
    stages_on_ = stages_on_devices(shown_->plan);
    setAccessibleDescription(summary());
    update();
  };
  connect(&document, &Document::changed, this, show_document);
  connect(&selection, &Selection::changed, this, qOverload<>(&QWidget::update));
  show_document();
}

int DeviceMap::node_devices() const {
  const int given = shown_->profile().machine.node_devices;
  return given > 0 ? std::min(given, shown_->plan.devices) : shown_->plan.devices;
}

QString DeviceMap::summary() const {
  const int devices = shown_->plan.devices;
  const auto idle = std::ranges::count_if(stages_on_, &std::vector<int>::empty);
  QStringList parts{tr("%n device(s)", nullptr, devices), tr("%n node(s)", nullptr, divide_up(devices, node_devices())),
                    idle > 0 ? tr("%1 idle").arg(idle) : tr("all in use"),
                    QString::fromStdString(shown_->profile().machine.device)};
  parts.removeAll(QString());
  return parts.join(" · ");
}

DeviceMap::Grid DeviceMap::grid_for(const QRectF& area) const {
  const double line = fontMetrics().height();
  const QRectF room = area.adjusted(12, line + 8, -12 + kNodeGap, -4 + kNodeGap);
  const int nodes = divide_up(shown_->plan.devices, node_devices());
  Grid grid{.origin = room.topLeft(), .node_devices = node_devices()};
  // The largest cells that fit. Small ones go without their node's name.
  for (int side = qRound(4 * line); side >= 3; --side) {
    grid.cell_size = QSizeF(1.25 * side, side);
    grid.caption = side > line ? line : 0;
    for (int rows = 1; rows <= grid.node_devices; rows *= 2) {
      grid.cell_columns = divide_up(grid.node_devices, rows);
      grid.node_columns = std::max(1, static_cast<int>(room.width() / (grid.node_size().width() + kNodeGap)));
      if (grid.node_size().width() + kNodeGap <= room.width() &&
          grid.node(nodes - 1).bottom() + kNodeGap <= room.bottom())
        return grid;
    }
  }
  return grid;
}

int DeviceMap::device_at(QPointF point) const {
  const Grid grid = grid_for(rect());
  for (int device = 0; device < shown_->plan.devices; ++device) {
    if (grid.cell(device).contains(point)) return device;
  }
  return -1;
}

QString DeviceMap::tooltip_of(int device) const {
  const QString title = tr("Device %1, in node %2").arg(device).arg(device / node_devices());
  if (stages_on_[device].empty()) return tooltip_text(title, {tr("Idle")});
  return tooltip_text(title, QStringList(tr("Stages: %1").arg(devices_text(stages_on_[device]))) +
                                 memory_lines(shown_->simulation.memory_breakdown[device]));
}

bool DeviceMap::event(QEvent* event) {
  if (!shown_) return QWidget::event(event);
  if (event->type() == QEvent::Leave) selection_.hover({});
  if (event->type() == QEvent::MouseMove || event->type() == QEvent::MouseButtonPress) {
    const int device = device_at(static_cast<QMouseEvent*>(event)->position());
    const Subject stage = Subject::of_stage(device < 0 || stages_on_[device].empty() ? -1 : stages_on_[device].front());
    event->type() == QEvent::MouseMove ? selection_.hover(stage) : selection_.select(stage);
  }
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const int device = device_at(help->pos());
  QToolTip::showText(help->globalPos(), device < 0 ? QString() : tooltip_of(device), this);
  return true;
}

void DeviceMap::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  paint(painter, rect(), selection_.lit_stage());
}

Figure DeviceMap::figure() const {
  return {tr("Devices"), [] { return QSize(1200, 500); },
          [this](QPainter& painter, const QRect& area) { paint(painter, area, -1); }};
}

void DeviceMap::paint(QPainter& painter, const QRectF& area, int lit_stage) const {
  painter.fillRect(area, palette().base());
  if (!shown_) return;
  const Grid grid = grid_for(area);
  painter.setFont(scaled(font(), 0.85));
  painter.setPen(muted_color(palette()));
  painter.drawText(area.adjusted(12, 4, -12, 0), Qt::TextSingleLine,
                   tr("%1. Numbers are stages, and bars memory.").arg(summary()));
  for (int node = 0; node * grid.node_devices < shown_->plan.devices; ++node) {
    painter.fillRect(grid.node(node), tint(palette(), text_color(palette()), 0.07F));
    if (grid.caption > 0) painter.drawText(grid.node(node).adjusted(5, 2, 0, 0), tr("Node %1").arg(node));
  }
  for (int device = 0; device < shown_->plan.devices; ++device)
    paint_cell(painter, grid.cell(device), device, lit_stage);
}

void DeviceMap::paint_cell(QPainter& painter, const QRectF& box, int device, int lit_stage) const {
  const std::vector<int>& stages = stages_on_[device];
  if (stages.empty()) return paint_idle(painter, palette(), box);
  const bool faded = lit_stage >= 0 && !contains(stages, lit_stage);
  const QColor fill = tint(palette(), series_color(stages.front()), faded ? 0.25F : 1);
  const double line = painter.fontMetrics().height();
  QRectF bar = box;
  bar.setTop(box.bottom() - (box.height() > 1.4 * line ? box.height() / 4 : 0));
  const QRectF face(box.topLeft(), bar.topRight());
  painter.fillRect(face, fill);
  painter.fillRect(bar, palette().base());
  const double limit = shown_->memory_limit();
  paint_memory_bar(painter, palette(), bar, shown_->simulation.memory_breakdown[device],
                   limit == kUnlimited ? shown_->peak_memory() : limit);
  const bool too_full = shown_->simulation.peak_memory_bytes[device] > limit;
  if (too_full) painter.fillRect(bar, error_color(palette()));
  painter.setPen(ink_on(fill));
  for (const QString& text : {devices_text(stages) + (too_full ? " !" : ""), QString::number(stages.front())}) {
    if (painter.fontMetrics().horizontalAdvance(text) + 2 > face.width() || line - 4 > face.height()) continue;
    return painter.drawText(face, Qt::AlignCenter | Qt::TextDontClip, text);
  }
}

}  // namespace stagecraft::gui
