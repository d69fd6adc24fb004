#include "app/gui/widgets/live_plot.h"

#include <qcustomplot.h>

#include <cmath>

#include "app/gui/common/text.h"
#include "app/gui/widgets/colors.h"

namespace stagecraft::gui {
namespace {

constexpr double kFewestSteps = 10;
constexpr double kZoomPerNotch = 1.3;
constexpr double kSmallText = 0.85;

class LabelledTicker : public QCPAxisTicker {
 public:
  LabelledTicker(std::function<QString(double)> label, double least_step)
      : label_(std::move(label)), least_step_(least_step) {
    setTickCount(4);
  }

 protected:
  // 1, 2 or 5 times a power of ten: a label never has to round.
  double getTickStep(const QCPRange& range) override {
    double power = 1;
    const double mantissa = getMantissa(range.size() / tickCount(), &power);
    return std::max(least_step_, power * pickClosest(mantissa, {1, 2, 5, 10}));
  }
  QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/, int /*precision*/) override {
    return label_(tick);
  }

 private:
  std::function<QString(double)> label_;
  double least_step_;
};

/// QCustomPlot draws only through a painter of its own, which a widget or an export does not offer. So it is recorded.
QPicture record(QCustomPlot& plot, QSize size) {
  QPicture picture;
  QCPPainter painter(&picture);
  painter.setMode(QCPPainter::pmVectorized);
  plot.toPainter(&painter, size.width(), size.height());
  return picture;
}

}  // namespace

LivePlot::LivePlot(const QString& title, std::function<QString(double)> label, std::optional<double> top)
    : plot_(new QCustomPlot(this)), label_(std::move(label)), top_(top) {
  setAccessibleName(title);
  setMinimumSize(140, 80);
  setMouseTracking(true);
  setFocusPolicy(Qt::StrongFocus);
  plot_->hide();
  plot_->setBackground(Qt::NoBrush);
  plot_->axisRect()->setMinimumMargins({12, 8, 24, 0});
  for (QCPAxis* axis : {plot_->xAxis, plot_->yAxis}) {
    axis->setBasePen(axis == plot_->xAxis ? QPen(muted_color(palette())) : QPen(Qt::NoPen));
    axis->setTickPen(Qt::NoPen);
    axis->setSubTicks(false);
    axis->setTickLabelFont(scaled(font(), kSmallText));
    axis->setTickLabelColor(muted_color(palette()));
    axis->setTickLabelPadding(3);
    axis->setPadding(axis == plot_->xAxis ? 6 : 12);
    axis->grid()->setPen(QPen(grid_color(palette())));
    axis->grid()->setZeroLinePen(Qt::NoPen);
  }
  plot_->xAxis->setTicker(
      QSharedPointer<LabelledTicker>::create([](double step) { return QLocale().toString(step, 'f', 0); }, 1));
  plot_->yAxis->setTicker(QSharedPointer<LabelledTicker>::create(label_, 0));
  plot_->xAxis->grid()->setVisible(false);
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
  picture_ = {};
  update();
}

void LivePlot::set_zoom(const std::optional<StepRange>& zoom) {
  zoom_ = zoom;
  redraw();
}

void LivePlot::set_cursor(std::optional<double> step) {
  cursor_.reset();
  for (const Curve& curve : curves_) {
    if (!step) break;
    const double nearest = curve.series->nearest(*step)->x();
    if (!cursor_ || std::abs(nearest - *step) < std::abs(*cursor_ - *step)) cursor_ = nearest;
  }
  update();
}

QString LivePlot::reading() const {
  QStringList values;
  for (const Curve& curve : curves_) {
    const std::vector<QPointF>& points = curve.series->points();
    const bool reaches = !cursor_ || (points.front().x() <= *cursor_ && *cursor_ <= points.back().x());
    values << (reaches ? label_((cursor_ ? *curve.series->nearest(*cursor_) : points.back()).y() / unit_) : "–");
  }
  const QString text = values.join(" · ");
  return cursor_ ? tr("%1 at step %L2").arg(text).arg(qRound64(*cursor_)) : text;
}

StepRange LivePlot::range() const {
  StepRange whole{0, kFewestSteps};
  for (const Curve& curve : curves_) whole.last = std::max(whole.last, curve.series->points().back().x());
  whole.last *= 1.025;  // room for a dot on the last step
  return zoom_.value_or(whole);
}

void LivePlot::fill_plot(int width) {
  const StepRange steps = range();
  double lowest = qInf();
  double highest = -qInf();
  plot_->clearGraphs();
  for (const Curve& curve : curves_) {
    QVector<QCPGraphData> data;
    for (const QPointF& point : curve.series->outline(steps.first, steps.last, width)) {
      data.append({point.x(), point.y() / unit_});
      lowest = std::fmin(lowest, data.back().value);
      highest = std::fmax(highest, data.back().value);
    }
    // A wide, smooth line that fills its columns takes Qt a hundred times as long as a hairline, and looks the same.
    const bool dense = data.size() > width / 2;
    QCPGraph* graph = plot_->addGraph();
    graph->data()->set(data, true);
    graph->setAdaptiveSampling(false);
    graph->setAntialiased(!dense);
    graph->setPen(dense ? QPen(curve.color, 0) : QPen(curve.color, 1.5, curve.style));
    if ((curve.dots && !dense) || data.size() == 1) graph->setScatterStyle({QCPScatterStyle::ssDisc, 6});
  }
  if (lowest > highest) lowest = highest = 0;
  const double margin = highest > lowest ? 0.08 * (highest - lowest) : std::max(0.08 * std::abs(highest), 1e-9);
  plot_->xAxis->setRange(steps.first, steps.last);
  if (zoom_) {
    plot_->yAxis->setRange(lowest < 0 ? lowest - margin : std::max(lowest - margin, 0.0), highest + margin);
  } else {
    plot_->yAxis->setRange(std::min(1.08 * lowest, 0.0), top_.value_or(highest > 0 ? 1.08 * highest : 1));
  }
}

/// Returns the height that it takes at the top of `box`.
int LivePlot::paint_legend(QPainter& painter, const QRect& box) const {
  constexpr int kSample = 18;
  painter.setFont(scaled(font(), kSmallText));
  const QFontMetrics metrics = painter.fontMetrics();
  QPoint at = box.topLeft() + QPoint(12, 0);
  int height = 0;
  for (const Curve& curve : curves_) {
    if (curve.name.isEmpty()) continue;
    const int width = kSample + 5 + metrics.horizontalAdvance(curve.name);
    if (height > 0 && at.x() + width > box.right()) at = {box.left() + 12, at.y() + metrics.height()};
    if (at.y() - box.top() > box.height() / 4) break;
    const int middle = at.y() + metrics.height() / 2;
    painter.setPen(QPen(curve.color, 2, curve.style, Qt::FlatCap));
    painter.drawLine(at.x(), middle, at.x() + kSample, middle);
    painter.setPen(muted_color(palette()));
    painter.drawText(at.x() + kSample + 5, at.y() + metrics.ascent(), curve.name);
    height = at.y() + metrics.height() - box.top();
    at.rx() += width + 12;
  }
  return height;
}

void LivePlot::paint_plot(QPainter& painter, const QRect& box) {
  painter.fillRect(box, palette().base());
  plot_->axisRect()->setMinimumMargins({12, 8 + paint_legend(painter, box), 24, 0});
  fill_plot(qRound(box.width() * painter.device()->devicePixelRatio()));
  painter.drawPicture(box.topLeft(), record(*plot_, box.size()));
}

Figure LivePlot::figure() {
  return {accessibleName(), [] { return QSize(640, 400); },
          [this](QPainter& painter, const QRect& box) {
            painter.setFont(scaled(font(), 1, QFont::Bold));
            painter.setPen(text_color(palette()));
            painter.drawText(box.adjusted(12, 8, 0, 0), tr("%1 by step").arg(accessibleName()));
            paint_plot(painter, box.adjusted(0, 14 + fontMetrics().height(), 0, 0));
            redraw();
          }};
}

void LivePlot::paint_cursor(QPainter& painter) const {
  const QRect area = plot_->axisRect()->rect();
  const double x = plot_->xAxis->coordToPixel(*cursor_);
  if (x < area.left() || x > area.right() + 1) return;
  painter.setPen(QPen(muted_color(palette()), 0));
  painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()));
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(palette().base(), 1.5));
  for (const Curve& curve : curves_) {
    const QPointF point = *curve.series->nearest(*cursor_);
    if (point.x() != *cursor_ || std::isnan(point.y())) continue;
    painter.setBrush(curve.color);
    painter.drawEllipse(QPointF(x, plot_->yAxis->coordToPixel(point.y() / unit_)), 4, 4);
  }
}

void LivePlot::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  if (curves_.empty()) {
    painter.setPen(muted_color(palette()));
    painter.drawText(rect().adjusted(12, 0, -12, -12), Qt::AlignCenter | Qt::TextWordWrap, placeholder_);
    return;
  }
  if (picture_.size() != size() * devicePixelRatio()) {
    picture_ = QPixmap(size() * devicePixelRatio());
    picture_.setDevicePixelRatio(devicePixelRatio());
    QPainter into(&picture_);
    paint_plot(into, rect());
  }
  painter.drawPixmap(0, 0, picture_);
  if (cursor_) paint_cursor(painter);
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
  constexpr double kNarrowest = 4;
  constexpr double kWidest = 1e12;
  const StepRange steps = range();
  const double span = steps.last - steps.first;
  factor = std::clamp(factor, kNarrowest / span, kWidest / span);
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
