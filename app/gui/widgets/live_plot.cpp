#include "app/gui/widgets/live_plot.h"

#include <qcustomplot.h>

#include <cmath>

#include "app/gui/common/text.h"
#include "app/gui/widgets/colors.h"

namespace stagecraft::gui {
namespace {

constexpr double kFewestSteps = 10;
constexpr double kZoomPerNotch = 1.3;

}  // namespace

LivePlot::LivePlot(const QString& title, std::function<QString(double)> label, std::optional<double> top)
    : plot_(new QCustomPlot(this)), label_(std::move(label)), top_(top) {
  setAccessibleName(title);
  setMinimumSize(140, 80);
  setMouseTracking(true);
  setFocusPolicy(Qt::StrongFocus);
  style_plot();
}

void LivePlot::show_curves(std::vector<Curve> curves) {
  curves_ = std::move(curves);
  std::erase_if(curves_, [](const Curve& curve) { return curve.series->empty(); });
  for (Curve& curve : curves_) {
    if (is_dark(palette()) && qGray(curve.color.rgb()) < 110) curve.color = curve.color.lighter(140);
  }
  if (curves_.empty()) cursor_.reset();
  redraw();
}

void LivePlot::set_placeholder(const QString& text) {
  placeholder_ = text;
  update();
}

void LivePlot::redraw() {
  std::erase_if(smoothed_,
                [this](const auto& entry) { return std::ranges::count(curves_, entry.first, &Curve::series) == 0; });
  for (const Curve& curve : curves_) {
    if (smoothing_ > 0 && curve.measured && !curve.dots)
      smoothed_.try_emplace(curve.series, smoothing_).first->second.catch_up(*curve.series);
  }
  picture_ = {};
  update();
}

void LivePlot::set_zoom(const std::optional<StepRange>& zoom) {
  zoom_ = zoom;
  redraw();
}

void LivePlot::set_smoothing(double weight) {
  smoothing_ = weight;
  smoothed_.clear();
  redraw();
}

void LivePlot::set_logarithmic(bool on) {
  logarithmic_ = on;
  style_plot();
  redraw();
}

void LivePlot::set_axis(Axis axis) {
  axis_ = axis;
  zoom_.reset();
  style_plot();
  redraw();
}

void LivePlot::set_cursor(std::optional<double> x) {
  cursor_.reset();
  for (const Curve& curve : curves_) {
    if (!x || !curve.measured) continue;
    const double nearest = curve.x_of(curve.series->nearest(curve.step_at(*x))->x());
    if (!cursor_ || std::abs(nearest - *x) < std::abs(*cursor_ - *x)) cursor_ = nearest;
  }
  update();
}

const Series& LivePlot::shown_series(const Curve& curve) const {
  const auto smooth = smoothed_.find(curve.series);
  return smooth != smoothed_.end() ? smooth->second.series() : *curve.series;
}

std::optional<QPointF> LivePlot::point_of(const Curve& curve) const {
  const Series& series = shown_series(curve);
  if (!cursor_) return series.points().back();
  const double step = curve.step_at(*cursor_);
  if (step < series.points().front().x() - 0.5 || step > series.points().back().x() + 0.5) return std::nullopt;
  return series.nearest(step);
}

QString LivePlot::value_text(const Curve& curve) const {
  const auto point = point_of(curve);
  return point ? label_(point->y() / unit_) : "–";
}

QString LivePlot::position() const {
  if (!cursor_) return {};
  if (axis_ == Axis::steps) return tr("at step %L1").arg(qRound64(*cursor_));
  return axis_ == Axis::epochs ? tr("at epoch %L1").arg(*cursor_, 0, 'f', 2)
                               : tr("after %1").arg(duration_text(*cursor_));
}

QString LivePlot::reading() const {
  QStringList values;
  for (const Curve& curve : curves_) values << (curve.name + ' ' + value_text(curve)).trimmed();
  return (values.join(" · ") + ' ' + position()).trimmed();
}

double LivePlot::end() const {
  double last = 1e-6;
  for (const Curve& curve : curves_)
    last = std::max(last, curve.x_of(std::max(curve.series->points().back().x(), kFewestSteps)));
  return last;
}

StepRange LivePlot::range() const {
  constexpr double kRoomForADot = 1.025;
  return zoom_.value_or(StepRange{0, std::max(end(), shared_end_) * kRoomForADot});
}

double LivePlot::step_at(double x) const {
  const QRect area = plot_->axisRect()->rect();
  return std::lerp(range().first, range().last, (x - area.left()) / std::max(area.width(), 1));
}

void LivePlot::choose(const std::optional<StepRange>& zoom) {
  set_zoom(zoom);
  emit zoomed(zoom);
}

void LivePlot::scale_about(double step, double factor) {
  const double narrowest = curves_.empty() ? 4 : curves_.front().x_of(4);
  constexpr double kWidest = 1e12;
  const StepRange steps = range();
  const double span = steps.last - steps.first;
  factor = std::clamp(factor, narrowest / span, kWidest / span);
  choose(StepRange{std::lerp(step, steps.first, factor), std::lerp(step, steps.last, factor)});
}

bool LivePlot::event(QEvent* event) {
  switch (event->type()) {
    case QEvent::Leave: emit pointed(std::nullopt); break;
    case QEvent::MouseButtonRelease: drag_.reset(); break;
    case QEvent::MouseButtonDblClick: choose(std::nullopt); return true;
    default: break;
  }
  return QWidget::event(event);
}

void LivePlot::wheelEvent(QWheelEvent* event) {
  if (curves_.empty() || !event->modifiers().testFlag(Qt::ControlModifier)) return event->ignore();
  scale_about(step_at(event->position().x()), std::pow(kZoomPerNotch, -event->angleDelta().y() / 120.0));
}

void LivePlot::mousePressEvent(QMouseEvent* event) {
  if (event->button() == Qt::LeftButton && !curves_.empty()) drag_ = {event->position().x(), range(), zoom_};
}

void LivePlot::mouseMoveEvent(QMouseEvent* event) {
  constexpr double kShakyClick = 3;  // pixels
  const double x = event->position().x();
  if (drag_ && (std::abs(x - drag_->x) > kShakyClick || zoom_ != drag_->zoom_before)) {
    const double shift = step_at(drag_->x) - step_at(x);
    choose(StepRange{drag_->from.first + shift, drag_->from.last + shift});
  }
  if (!curves_.empty()) emit pointed(step_at(x));
}

void LivePlot::keyPressEvent(QKeyEvent* event) {
  const auto [first, last] = range();
  const double stride = (last - first) / 10;
  switch (event->key()) {
    case Qt::Key_F: return choose(std::nullopt);
    case Qt::Key_Left: return choose(StepRange{first - stride, last - stride});
    case Qt::Key_Right: return choose(StepRange{first + stride, last + stride});
    case Qt::Key_Equal:
    case Qt::Key_Plus: return scale_about((first + last) / 2, 1 / kZoomPerNotch);
    case Qt::Key_Minus: return scale_about((first + last) / 2, kZoomPerNotch);
    case Qt::Key_Escape:
      if (drag_) return choose(std::exchange(drag_, std::nullopt)->zoom_before);
      [[fallthrough]];
    default: QWidget::keyPressEvent(event);
  }
}

}  // namespace stagecraft::gui
