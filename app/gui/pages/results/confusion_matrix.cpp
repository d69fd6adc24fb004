#include "app/gui/pages/results/confusion_matrix.h"

#include <QHelpEvent>
#include <QToolTip>
#include "app/gui/common/text.h"
#include "app/gui/widgets/colors.h"

namespace stagecraft::gui {
namespace {

constexpr int kLeastSide = 14;

}  // namespace

ConfusionMatrix::ConfusionMatrix(QWidget* parent) : QWidget(parent) {
  setAccessibleName(tr("Confusion matrix"));
  setFont(scaled(font(), 0.85));
  setFocusPolicy(Qt::StrongFocus);
  setCursor(Qt::PointingHandCursor);
}

void ConfusionMatrix::show_scores(std::shared_ptr<const Scores> scores) {
  scores_ = std::move(scores);
  chosen_ = {-1, -1};
  names_width_ = 0;
  for (int label = 0; label < classes(); ++label)
    names_width_ = std::max(names_width_, fontMetrics().horizontalAdvance(scores_->classes[label]) + 2);
  names_width_ = std::min(names_width_, 7 * fontMetrics().height());
  const int least = names_width_ + 24 + classes() * kLeastSide;
  setMinimumSize(least, least);
  update();
}

ConfusionMatrix::Grid ConfusionMatrix::grid_for(const QRect& area) const {
  const int room = std::min(area.width(), area.height()) - names_width_ - 24;
  return {area.topLeft() + QPoint(names_width_ + 16, names_width_ + 10),
          std::clamp(room / std::max(classes(), 1), kLeastSide, 6 * fontMetrics().height())};
}

QPoint ConfusionMatrix::cell_at(QPoint point) const {
  const Grid grid = grid_for(rect());
  if (!QRect(grid.origin, QSize(classes(), classes()) * grid.side).contains(point)) return {-1, -1};
  point -= grid.origin;
  return {point.x() / grid.side, point.y() / grid.side};
}

void ConfusionMatrix::choose(int label, int predicted) {
  chosen_ = {predicted, label};
  update();
  emit chosen(label, predicted);
}

void ConfusionMatrix::mousePressEvent(QMouseEvent* event) {
  const QPoint at = cell_at(event->pos());
  at == chosen_ ? choose(-1, -1) : choose(at.y(), at.x());
}

void ConfusionMatrix::keyPressEvent(QKeyEvent* event) {
  const auto moved = [&](int place, Qt::Key back, Qt::Key on) {
    return std::clamp(place + (event->key() == on ? 1 : event->key() == back ? -1 : 0), 0, classes() - 1);
  };
  if (event->key() == Qt::Key_Escape) return choose(-1, -1);
  if (classes() == 0 || event->key() < Qt::Key_Left || event->key() > Qt::Key_Down)
    return QWidget::keyPressEvent(event);
  choose(moved(chosen_.y(), Qt::Key_Up, Qt::Key_Down), moved(chosen_.x(), Qt::Key_Left, Qt::Key_Right));
}

bool ConfusionMatrix::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const auto [predicted, label] = cell_at(help->pos());
  QToolTip::showText(
      help->globalPos(),
      label < 0
          ? QString()
          : tooltip_text(tr("%1 taken for %2").arg(scores_->classes[label], scores_->classes[predicted]),
                         {tr("%L1 of %L2").arg(scores_->confusion[label][predicted]).arg(scores_->samples_of(label))}),
      this);
  return true;
}

void ConfusionMatrix::paintEvent(QPaintEvent* event) {
  QPainter painter(this);
  paint(painter, rect(), event->rect());
  if (chosen_.x() < 0) return;
  painter.setPen(QPen(text_color(palette()), 2));
  painter.drawRect(cell(chosen_.y(), chosen_.x()).adjusted(0, 0, -1, -1));
}

Figure ConfusionMatrix::figure() const {
  return {accessibleName(), [this] { return minimumSize().expandedTo({640, 640}); },
          [this](QPainter& painter, const QRect& area) { paint(painter, area, area); }};
}

void ConfusionMatrix::paint(QPainter& painter, const QRect& area, const QRect& visible) const {
  painter.fillRect(area, palette().base());
  painter.setFont(font());
  const Grid grid = grid_for(area);
  for (int label = 0; label < classes(); ++label) {
    const QString name = fontMetrics().elidedText(scores_->classes[label], Qt::ElideRight, names_width_);
    const QRect diagonal = grid.cell(label, label);
    painter.setPen(muted_color(palette()));
    painter.drawText(QRect(area.left(), diagonal.top(), grid.origin.x() - area.left() - 5, grid.side),
                     Qt::AlignRight | Qt::AlignVCenter | Qt::TextSingleLine, name);
    painter.save();
    painter.translate(diagonal.left(), grid.origin.y() - 5);
    painter.rotate(-90);
    painter.drawText(QRect(0, 0, names_width_, grid.side), Qt::AlignVCenter | Qt::TextSingleLine, name);
    painter.restore();
    if (diagonal.bottom() < visible.top() || diagonal.top() > visible.bottom()) continue;
    const auto samples = static_cast<double>(std::max<std::int64_t>(scores_->samples_of(label), 1));
    for (int predicted = 0; predicted < classes(); ++predicted) {
      const QRect box = grid.cell(label, predicted).adjusted(0, 0, -1, -1);
      if (!box.intersects(visible)) continue;
      const std::int64_t count = scores_->confusion[label][predicted];
      // By the root of its share of the row, or rare mistakes would not show.
      const auto strength = static_cast<float>(std::sqrt(static_cast<double>(count) / samples));
      const QColor fill = count == 0 ? tint(palette(), text_color(palette()), 0.04F)
                                     : tint(palette(), series_color(label == predicted ? 0 : 5), strength);
      painter.fillRect(box, fill);
      const QString text = QString::number(count);
      painter.setPen(ink_on(fill));
      if (count > 0 && fontMetrics().horizontalAdvance(text) < box.width())
        painter.drawText(box, Qt::AlignCenter, text);
    }
  }
}

}  // namespace stagecraft::gui
