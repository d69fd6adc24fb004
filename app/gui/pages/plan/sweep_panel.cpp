#include "app/gui/pages/plan/sweep_panel.h"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "app/gui/common/text.h"
#include "app/gui/widgets/colors.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/widgets/plan_text.h"

namespace stagecraft::gui {
namespace {

constexpr int kPlots = 3;
constexpr double kPointReach = 12;
constexpr QSize kSweepFigureSize(1260, 340);

int plot_of(Sweep sweep) { return (static_cast<int>(sweep) + 1) / 2; }
/// A plot's second series is dashed and has squares.
bool is_second(Sweep sweep) { return sweep == Sweep::stage_streams || sweep == Sweep::data_parallel; }

void paint_marker(QPainter& painter, const QPalette& palette, QPointF point, bool second, bool filled) {
  const QColor color = second ? series_color(5) : accent_color(palette);
  painter.setPen(QPen(color, 1.4));
  painter.setBrush(filled ? QBrush(color) : palette.base());
  if (second) return painter.drawRect(QRectF(point - QPointF(2.5, 2.5), QSizeF(5, 5)));
  painter.drawEllipse(point, 3, 3);
}

}  // namespace

double SweepPanel::Plot::x_of(int value) const {
  return inner.left() + 8 + (inner.width() - 16) * std::log(value) / std::log(most);
}

SweepPanel::SweepPanel(Document& document, QWidget* parent) : AdvicePanel(document, parent) {
  setAccessibleName(tr("Sweeps"));
  setMinimumHeight(fontMetrics().height() * 6);
  setMouseTracking(true);
  setFocusPolicy(Qt::StrongFocus);
}

QString SweepPanel::series_name(Sweep sweep) {
  switch (sweep) {
    case Sweep::micro_batches: return {};
    case Sweep::layer_streams: return tr("layer");
    case Sweep::stage_streams: return tr("stage");
    case Sweep::pipeline: return tr("pipeline");
    case Sweep::data_parallel: return tr("replicas");
  }
  return {};
}

QString SweepPanel::value_text(const SweepPoint& point) {
  switch (point.sweep) {
    case Sweep::micro_batches: return tr("%n micro-batch(es)", nullptr, point.value);
    case Sweep::layer_streams: return tr("%n layer stream(s)", nullptr, point.value);
    case Sweep::stage_streams: return tr("%n stage stream(s)", nullptr, point.value);
    case Sweep::pipeline: return tr("A pipeline over %n device(s)", nullptr, point.value);
    case Sweep::data_parallel: return tr("Replicas on %n device(s)", nullptr, point.value);
  }
  return {};
}

QString SweepPanel::unit() const { return shown_->sized() ? tr("samples/s") : tr("micro-batches/s"); }

void SweepPanel::outdate() {
  points_.clear();
  current_ = -1;
  update();
}

void SweepPanel::refresh() {
  outdate();
  background_.start([this, snapshot = shown_](const Background::Job& job) {
    const auto found = [&](const SweepPoint& point) {
      job.post([this, point] {
        points_.push_back(point);
        update();
      });
    };
    run_sweeps(*snapshot, found, job.stop());
    job.post([this] {
      finish();
      update();
    });
  });
}

SweepPanel::Plot SweepPanel::plot_in(const QRectF& area, int index) const {
  const double line = fontMetrics().height();
  const double width = (area.width() - 12) / kPlots;
  Plot plot{.frame = {area.left() + 12 + index * width, area.top() + 4, width - 12, area.height() - line - 8}};
  double highest = shown_->throughput();
  for (const SweepPoint& point : points_) {
    if (plot_of(point.sweep) != index) continue;
    plot.most = std::max(plot.most, point.value);
    highest = std::max(highest, point.throughput);
  }
  plot.interval = round_interval(highest / std::clamp(plot.frame.height() / (2.2 * line), 2.0, 6.0));
  plot.top = highest * 1.08;
  plot.inner = plot.frame.adjusted(fontMetrics().horizontalAdvance(rate_text(highest)) * 0.85 + 6, line + 6, 0, -line);
  return plot;
}

QPointF SweepPanel::position(int point) const {
  const Plot plot = plot_in(rect(), plot_of(points_[point].sweep));
  return {plot.x_of(points_[point].value), plot.y_of(points_[point].throughput)};
}

void SweepPanel::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  paint(painter, rect(), current_);
}

Figure SweepPanel::figure() const {
  return {tr("Sweeps"), [] { return kSweepFigureSize; },
          [this](QPainter& painter, const QRect& area) { paint(painter, area, -1); }};
}

void SweepPanel::paint(QPainter& painter, const QRectF& area, int current) const {
  painter.fillRect(area, palette().base());
  if (!shown_ || !std::isfinite(shown_->throughput())) return;
  painter.save();
  for (int index = 0; index < kPlots; ++index) paint_axes(painter, plot_in(area, index), index);
  painter.setRenderHint(QPainter::Antialiasing);
  for (const Sweep sweep :
       {Sweep::micro_batches, Sweep::stage_streams, Sweep::layer_streams, Sweep::data_parallel, Sweep::pipeline}) {
    paint_series(painter, plot_in(area, plot_of(sweep)), sweep, current);
  }
  QStringList notes{(shown_->profile().machine.estimated ? tr("Estimated %1") : tr("Predicted %1")).arg(unit()),
                    tr("the dotted line is this plan")};
  if (!std::ranges::all_of(points_, &SweepPoint::fits)) notes << tr("hollow points exceed the memory");
  if (!up_to_date()) notes << tr("still planning…");
  painter.setPen(current >= 0 ? text_color(palette()) : muted_color(palette()));
  painter.drawText(area.adjusted(12, 0, 0, -3), Qt::AlignBottom, current >= 0 ? describe(current) : notes.join(" · "));
  painter.restore();
}

void SweepPanel::paint_axes(QPainter& painter, const Plot& plot, int index) const {
  const QString titles[] = {tr("Micro-batches"), tr("Streams"), tr("Devices")};
  painter.setFont(scaled(font(), 0.92, QFont::Bold));
  painter.setPen(text_color(palette()));
  painter.drawText(plot.frame, Qt::AlignTop, titles[index]);
  painter.setFont(scaled(font(), 0.85));
  for (int tick = 0; tick * plot.interval <= plot.top; ++tick) {
    const double y = std::round(plot.y_of(tick * plot.interval));
    painter.setPen(grid_color(palette()));
    painter.drawLine(QLineF(plot.inner.left(), y, plot.inner.right(), y));
    painter.setPen(muted_color(palette()));
    painter.drawText(QRectF(plot.frame.left(), y - 10, plot.inner.left() - plot.frame.left() - 4, 20),
                     Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip,
                     QLocale().toString(tick * plot.interval, 'g', 9));
  }
  double taken = 0;
  for (int value = 1; value <= plot.most; value = value < 4 && plot.most <= 4 ? value + 1 : 2 * value) {
    const double half = painter.fontMetrics().horizontalAdvance(QString::number(value)) / 2.0;
    if (plot.x_of(value) - half < taken) continue;
    painter.drawText(QPointF(plot.x_of(value) - half, plot.inner.bottom() + painter.fontMetrics().ascent() + 2),
                     QString::number(value));
    taken = plot.x_of(value) + half + 5;
  }
  const double y = std::round(plot.y_of(shown_->throughput()));
  painter.setPen(QPen(text_color(palette()), 1, Qt::DotLine));
  painter.drawLine(QLineF(plot.inner.left(), y, plot.inner.right(), y));
}

void SweepPanel::paint_series(QPainter& painter, const Plot& plot, Sweep sweep, int current) const {
  const bool second = is_second(sweep);
  const auto place = [&](const SweepPoint& point) {
    return QPointF(plot.x_of(point.value), plot.y_of(point.throughput));
  };
  QPolygonF line;
  for (const SweepPoint& point : points_) {
    if (point.sweep == sweep) line << place(point);
  }
  painter.setPen(QPen(second ? series_color(5) : accent_color(palette()), 1.6, second ? Qt::DashLine : Qt::SolidLine));
  painter.drawPolyline(line);
  for (int index = 0; index < count_of(points_); ++index) {
    if (points_[index].sweep != sweep) continue;
    paint_marker(painter, palette(), place(points_[index]), second, points_[index].fits);
    painter.setPen(QPen(text_color(palette()), 1.5));
    painter.setBrush(Qt::NoBrush);
    if (index == current) painter.drawEllipse(place(points_[index]), 7, 7);
  }
  if (sweep == Sweep::micro_batches) return;
  const auto width_of = [&](Sweep it) { return painter.fontMetrics().horizontalAdvance(series_name(it)); };
  const double right =
      plot.frame.right() - (second ? 0 : width_of(static_cast<Sweep>(static_cast<int>(sweep) + 1)) + 19);
  const QRectF label(right - width_of(sweep), plot.frame.top(), width_of(sweep), fontMetrics().height());
  paint_marker(painter, palette(), {label.left() - 7, label.center().y()}, second, true);
  painter.setPen(muted_color(palette()));
  painter.drawText(label, Qt::AlignVCenter | Qt::TextDontClip, series_name(sweep));
}

QString SweepPanel::describe(int point) const {
  const SweepPoint& it = points_[point];
  const QString figures =
      tr("%1: %2 %3 (%4)")
          .arg(value_text(it), rate_text(it.throughput), unit(), change_text(it.throughput / shown_->throughput() - 1));
  return (it.fits ? tr("%1 · click or press Enter to adopt") : tr("%1 · exceeds the memory")).arg(figures);
}

int SweepPanel::point_at(QPointF place) const {
  std::pair best(kPointReach, -1);
  for (int point = 0; point < count_of(points_); ++point)
    best = std::min(best, {QLineF(position(point), place).length(), point});
  return best.second;
}

void SweepPanel::set_current(int point) {
  if (std::exchange(current_, point) == point) return;
  setAccessibleDescription(point < 0 ? QString() : describe(point));
  update();
}

void SweepPanel::adopt_current() {
  if (current_ >= 0) document_.adopt(value_text(points_[current_]), points_[current_].plan);
}

void SweepPanel::mouseMoveEvent(QMouseEvent* event) {
  set_current(point_at(event->position()));
  setCursor(current_ < 0 ? Qt::ArrowCursor : Qt::PointingHandCursor);
}

void SweepPanel::mouseReleaseEvent(QMouseEvent* event) {
  set_current(point_at(event->position()));
  if (event->button() == Qt::LeftButton) adopt_current();
}

void SweepPanel::leaveEvent(QEvent* /*event*/) { set_current(-1); }

void SweepPanel::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  if (is_enter(key)) return adopt_current();
  if (points_.empty() || (key != Qt::Key_Left && key != Qt::Key_Right)) return QWidget::keyPressEvent(event);
  set_current(std::clamp(current_ + (key == Qt::Key_Left ? -1 : 1), 0, count_of(points_) - 1));
}

}  // namespace stagecraft::gui
