#include <qcustomplot.h>
#include <array>
#include <cmath>
#include "app/gui/common/text.h"
#include "app/gui/widgets/colors.h"
#include "app/gui/widgets/live_plot.h"
#include "core/base/indices.h"

namespace stagecraft::gui {
namespace {

constexpr double kSmallText = 0.85;

class LabelledTicker : public QCPAxisTicker {
 public:
  enum class Ticks { any, whole, durations, logarithmic };

  LabelledTicker(std::function<QString(double)> label, Ticks ticks) : label_(std::move(label)), ticks_(ticks) {
    setTickCount(4);
  }

 protected:
  // 1, 2 or 5 times a power of ten, of seconds, minutes, hours or days: a label never has to round.
  double getTickStep(const QCPRange& range) override {
    const double rough = range.size() / tickCount();
    const double unit = ticks_ != Ticks::durations || rough < 45 ? 1
                        : rough < 2700                           ? 60
                        : rough < 64'800                         ? 3600
                                                                 : 86'400;
    double power = 1;
    const double mantissa = getMantissa(rough / unit, &power);
    const bool whole = ticks_ == Ticks::whole || ticks_ == Ticks::durations;
    return unit * std::max(whole ? 1.0 : 0.0, power * pickClosest(mantissa, {1, 2, 5, 10}));
  }
  QVector<double> createTickVector(double step, const QCPRange& range) override {
    const double decades = ticks_ == Ticks::logarithmic ? std::log10(range.upper / range.lower) : 0;
    if (decades < 0.8) return QCPAxisTicker::createTickVector(step, range);
    QVector<double> ticks;
    for (int power = qFloor(std::log10(range.lower)); power <= qCeil(std::log10(range.upper));
         power += qCeil(decades / 5)) {
      for (const double digit : {1, 2, 5}) {
        if (digit == 1 || decades < 2) ticks << digit * std::pow(10, power);
      }
    }
    return ticks;
  }
  QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/, int /*precision*/) override {
    return label_(tick);
  }

 private:
  std::function<QString(double)> label_;
  Ticks ticks_;
};

/// QCustomPlot draws only through a painter of its own, which a widget or an export does not offer. So it is recorded.
QPicture record(QCustomPlot& plot, QSize size) {
  QPicture picture;
  QCPPainter painter(&picture);
  painter.setMode(QCPPainter::pmVectorized);
  plot.toPainter(&painter, size.width(), size.height());
  return picture;
}

QColor share_color(const QPalette& palette, double share) {
  return tint(palette, accent_color(palette), static_cast<float>(std::lerp(0.06, 1.0, std::clamp(share, 0.0, 1.0))));
}

}  // namespace

void LivePlot::style_plot() {
  using Ticks = LabelledTicker::Ticks;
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
  const auto x_label = [axis = axis_](double x) {
    return axis == Axis::time ? duration_text(x)
                              : QLocale().toString(x, axis == Axis::steps ? 'f' : 'g', axis == Axis::steps ? 0 : 6);
  };
  plot_->xAxis->setTicker(QSharedPointer<LabelledTicker>::create(x_label, axis_ == Axis::steps  ? Ticks::whole
                                                                          : axis_ == Axis::time ? Ticks::durations
                                                                                                : Ticks::any));
  plot_->yAxis->setTicker(
      QSharedPointer<LabelledTicker>::create(label_, logarithmic_ ? Ticks::logarithmic : Ticks::any));
  plot_->yAxis->setScaleType(logarithmic_ ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
  plot_->xAxis->grid()->setVisible(false);
}

void LivePlot::add_graph(const Curve& curve, const Series& series, int width, bool faint) {
  QVector<QCPGraphData> data;
  for (const QPointF& point : series.outline(curve.step_at(range().first), curve.step_at(range().last), width))
    data.append({curve.x_of(point.x()), logarithmic_ && point.y() <= 0 ? qQNaN() : point.y() / unit_});
  // A wide, smooth line that fills its columns takes Qt a hundred times as long as a hairline, and looks the same.
  const bool dense = data.size() > width / 2;
  QCPGraph* graph = plot_->addGraph();
  graph->data()->set(data, true);
  graph->setAdaptiveSampling(false);
  graph->setAntialiased(!dense);
  graph->setPen(faint   ? QPen(tint(palette(), curve.color, 0.25F), 0)
                : dense ? QPen(curve.color, 0)
                        : QPen(curve.color, 1.5, curve.style));
  if ((curve.dots && !dense) || data.size() == 1) graph->setScatterStyle({QCPScatterStyle::ssDisc, 6});
}

void LivePlot::fill_plot(int width) {
  plot_->clearGraphs();
  plot_->xAxis->setRange(range().first, range().last);
  plot_->yAxis->setVisible(!is_heat_map_);
  if (is_heat_map_) return;
  for (const Curve& curve : curves_) {
    if (smoothed_.contains(curve.series)) add_graph(curve, *curve.series, width, /*faint=*/true);
  }
  for (const Curve& curve : curves_) add_graph(curve, shown_series(curve), width, /*faint=*/false);
  double lowest = qInf(), highest = -qInf();
  for (int graph = 0; graph < plot_->graphCount(); ++graph) {
    for (const QCPGraphData& point : *plot_->graph(graph)->data()) {
      lowest = std::fmin(lowest, point.value);
      highest = std::fmax(highest, point.value);
    }
  }
  if (lowest > highest) lowest = highest = logarithmic_ ? 1 : 0;
  const double margin = highest > lowest ? 0.08 * (highest - lowest) : std::max(0.08 * std::abs(highest), 1e-9);
  if (logarithmic_) {
    plot_->yAxis->setRange(lowest / 1.15, highest * 1.15);
  } else if (zoom_) {
    plot_->yAxis->setRange(lowest < 0 ? lowest - margin : std::max(lowest - margin, 0.0), highest + margin);
  } else {
    plot_->yAxis->setRange(std::min(1.08 * lowest, 0.0), top_.value_or(highest > 0 ? 1.08 * highest : 1));
  }
}

/// Each curve's name and value. Returns the height that they take at the top of `box`.
int LivePlot::paint_legend(QPainter& painter, const QRect& box, bool draws) const {
  constexpr int kSample = 14;
  painter.setFont(scaled(font(), kSmallText));
  const QFontMetrics metrics = painter.fontMetrics();
  QPoint at = box.topLeft() + QPoint(12, 0);
  int height = 0;
  for (const Curve& curve : curves_) {
    if (curve.name.isEmpty() || is_heat_map_) continue;
    const int name_width = metrics.horizontalAdvance(curve.name + ' ');
    // By the last value, so that nothing moves with the pointer.
    const int value_width = metrics.horizontalAdvance(
        QString(std::max<qsizetype>(label_(curve.series->points().back().y() / unit_).size(), 5), '0'));
    const int width = kSample + 4 + name_width + value_width;
    if (height > 0 && at.x() + width > box.right()) at = {box.left() + 12, at.y() + metrics.height()};
    if (at.y() - box.top() > box.height() / 4) break;
    height = at.y() + metrics.height() - box.top();
    if (draws) {
      const int middle = at.y() + metrics.height() / 2;
      painter.setPen(QPen(curve.color, 2, curve.style, Qt::FlatCap));
      painter.drawLine(at.x(), middle, at.x() + kSample, middle);
      painter.setPen(muted_color(palette()));
      painter.drawText(at.x() + kSample + 4, at.y() + metrics.ascent(), curve.name);
      painter.setPen(text_color(palette()));
      painter.drawText(at.x() + kSample + 4 + name_width, at.y() + metrics.ascent(), value_text(curve));
    }
    at.rx() += width + 8;
  }
  return height;
}

void LivePlot::paint_heat(QPainter& painter, const QRect& area) const {
  // A column's colour is the mean of so many of its steps at most.
  constexpr std::ptrdiff_t kMostSamples = 4;
  QImage image(std::max(area.width() / 2, 1), count_of(curves_), QImage::Format_ARGB32);
  image.fill(Qt::transparent);
  std::array<QRgb, 65> shades{};
  for (int level = 0; level < count_of(shades); ++level) shades[level] = share_color(palette(), level / 64.0).rgb();
  const auto [first, last] = range();
  for (int row = 0; row < image.height(); ++row) {
    const std::vector<QPointF>& points = curves_[row].series->points();
    const auto at = [&, first = first, last = last](int column) {
      return std::ranges::lower_bound(
          points, curves_[row].step_at(std::lerp(first, last, 1.0 * column / image.width())), {}, &QPointF::x);
    };
    auto end = at(0);
    for (int column = 0; column < image.width() && end != points.end(); ++column) {
      const auto begin = std::exchange(end, at(column + 1));
      const std::ptrdiff_t count = std::clamp<std::ptrdiff_t>(end - begin, 1, kMostSamples);
      double sum = 0;
      for (std::ptrdiff_t i = 0; i < count; ++i) sum += begin[i * (end - begin) / count].y();
      if (!std::isnan(sum))
        image.setPixel(column, row, shades[std::clamp(qRound(64 * sum / static_cast<double>(count)), 0, 64)]);
    }
  }
  painter.drawImage(area, image);
  painter.setPen(muted_color(palette()));
  const double pitch = 1.0 * area.height() / image.height(), line = painter.fontMetrics().height();
  for (int row = 0; row < image.height(); row += qCeil((line - 3) / pitch)) {
    const QRectF name(area.left() - 66, area.top() + row * pitch, 60, std::max(pitch, line - 3));
    painter.drawText(name, Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip, curves_[row].name);
    if (pitch > 6) painter.fillRect(QRectF(area.left(), name.top(), area.width(), 1), palette().base());
  }
}

void LivePlot::paint_marks(QPainter& painter, const QRect& area) const {
  const QFontMetrics metrics = painter.fontMetrics();
  double taken = -qInf();
  for (const PlotMark& mark : marks_) {
    const double x = std::round(area.left() + (mark.x - range().first) / (range().last - range().first) * area.width());
    if (x < area.left() || x > area.right() || (!mark.line && std::abs(x - taken) < 8)) continue;
    if (!mark.line) taken = x;
    painter.setPen(QPen(mark.line ? text_color(palette()) : muted_color(palette()), 0, Qt::DotLine));
    if (mark.line) painter.drawLine(QLineF(x, area.top(), x, area.bottom()));
    painter.drawText(
        QPointF(x - metrics.horizontalAdvance(mark.sign) / 2.0, mark.line ? area.top() + 2 : area.bottom() + 1),
        QString(mark.sign));
  }
}

void LivePlot::paint_plot(QPainter& painter, const QRect& box) {
  painter.fillRect(box, palette().base());
  const int left = is_heat_map_ ? 3 * fontMetrics().height() : 12;
  plot_->axisRect()->setMinimumMargins(
      {left, (is_heat_map_ ? 6 : 8) + paint_legend(painter, box, /*draws=*/false), 24, 0});
  fill_plot(qRound(box.width() * painter.device()->devicePixelRatio()));
  painter.drawPicture(box.topLeft(), record(*plot_, box.size()));
  const QRect area = plot_->axisRect()->rect().translated(box.topLeft());
  painter.setFont(scaled(font(), kSmallText));
  if (is_heat_map_) paint_heat(painter, area);
  paint_marks(painter, area);
}

Figure LivePlot::figure() {
  return {accessibleName(), [] { return QSize(640, 400); },
          [this](QPainter& painter, const QRect& box) {
            const QString title = axis_ == Axis::steps    ? tr("%1 by step")
                                  : axis_ == Axis::epochs ? tr("%1 by epoch")
                                                          : tr("%1 over time");
            painter.setFont(scaled(font(), 1, QFont::Bold));
            painter.setPen(text_color(palette()));
            painter.drawText(box.adjusted(12, 8, 0, 0), title.arg(accessibleName()));
            const QRect below = box.adjusted(0, 14 + fontMetrics().height(), 0, 0);
            paint_plot(painter, below);
            paint_legend(painter, below, /*draws=*/true);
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
    const auto point = point_of(curve);
    if (is_heat_map_ || !curve.measured || !point || std::isnan(point->y()) || (logarithmic_ && point->y() <= 0))
      continue;
    painter.setBrush(curve.color);
    painter.drawEllipse(
        QPointF(plot_->xAxis->coordToPixel(curve.x_of(point->x())), plot_->yAxis->coordToPixel(point->y() / unit_)), 4,
        4);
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
  paint_legend(painter, rect(), /*draws=*/true);
  if (cursor_) paint_cursor(painter);
}

}  // namespace stagecraft::gui
