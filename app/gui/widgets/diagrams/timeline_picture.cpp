#include "app/gui/widgets/diagrams/timeline_picture.h"

#include <QFontMetricsF>
#include <QPainter>
#include <cmath>
#include <numeric>

#include "app/gui/common/text.h"
#include "app/gui/widgets/colors.h"
#include "app/gui/widgets/plan_text.h"
#include "core/base/indices.h"

namespace stagecraft::gui {
namespace {

constexpr double kMargin = 12;
constexpr double kSpanReach = 5;
constexpr double kTickSpacing = 70;

QColor span_color(const QPalette& palette, Action action, const QColor& stage) {
  if (action == Action::reduce || action == Action::norm) return tint(palette, text_color(palette), 0.45F);
  if (action == Action::step) return tint(palette, text_color(palette), 0.85F);
  if (action == Action::forward) return tint(palette, stage, 0.35F);
  return action == Action::weight_grad ? stage.darker(150) : stage;
}

void paint_bubble(QPainter& painter, const QPalette& palette, const QRectF& box) {
  painter.fillRect(box, tint(palette, text_color(palette), 0.04F));
  painter.fillRect(box, QBrush(tint(palette, text_color(palette), 0.25F), Qt::BDiagPattern));
}

bool has_shared_lane(const Trace& trace) {
  std::vector<int> stage_on(trace.lanes.size(), -1);
  return std::ranges::any_of(trace.spans, [&](const Span& span) {
    const int previous = is_pass(span.action) ? std::exchange(stage_on[span.lane], span.stage) : -1;
    return previous >= 0 && previous != span.stage;
  });
}

double bytes_at(const std::vector<MemoryPoint>& points, double seconds) {
  const auto after = std::ranges::upper_bound(points, seconds, {}, &MemoryPoint::seconds);
  return after == points.begin() ? 0 : std::prev(after)->bytes;
}

}  // namespace

TimelinePicture::TimelinePicture(const TimelineContent& content, const QRectF& area, const QFont& font, double from,
                                 double to)
    : content_(content),
      area_(area),
      font_(font),
      small_(scaled(font, 0.85)),
      line_(std::ceil(QFontMetricsF(small_).height())),
      from_(from),
      to_(to) {
  std::vector<const Trace*> traces{content.trace.get()};
  if (content.measured) traces.push_back(content.measured.get());
  double left = has_memory() ? QFontMetricsF(font).horizontalAdvance(tr("Memory")) : 0;
  for (const Trace* trace : traces) {
    for (int lane = 0; lane < count_of(trace->lanes); ++lane) {
      const Row& row = rows_.emplace_back(trace, lane, lane_name(*trace, trace->lanes[lane]));
      left = std::max(left, QFontMetricsF(row.computes() ? font : small_).horizontalAdvance(row.name));
    }
  }
  plot_ = area.adjusted(std::ceil(left) + kMargin + 10, line_ + 5, -kMargin, 0);

  // Every row has room for its name; what is left over goes to those that compute, and to the memory.
  const double thin = line_ - 3, thick = line_ + 3, memory = has_memory() ? 2 * line_ + 4 : 0;
  const int computing = static_cast<int>(std::ranges::count_if(rows_, &Row::computes));
  least_height_ = 2 * (line_ + 5) + computing * thick + (count_of(rows_) - computing) * thin + memory +
                  (content.measured ? 2 * (line_ + 5) : 0);
  const double extra = std::floor(
      std::clamp((area.height() - least_height_) / (computing + (has_memory() ? 1 : 0) + 0.01), 0.0, 5 * line_));
  double top = plot_.top();
  int first = 0;
  for (const Trace* trace : traces) {
    if (content.measured) {
      const QString heading = first == 0 ? tr("Predicted: %1").arg(seconds_text(content.seconds))
                                         : tr("Measured: %1").arg(seconds_text(content.measured_seconds));
      headings_.emplace_back(heading, QRectF(area.left() + kMargin, top, area.width(), line_ + 5));
      top += line_ + 5;
    }
    std::vector<int> by_device(trace->lanes.size());
    std::iota(by_device.begin(), by_device.end(), 0);
    std::ranges::sort(by_device, {}, [&](int lane) { return trace->lanes[lane]; });
    for (const int lane : by_device) {
      Row& row = rows_[first + lane];
      row.rect = {plot_.left(), top, plot_.width(), row.computes() ? thick + extra : thin};
      top = row.rect.bottom();
    }
    first += count_of(by_device);
  }
  if (has_memory()) memory_ = {plot_.left(), top + 4, plot_.width(), memory + extra - 4};
  plot_.setBottom(std::max(top, memory_.bottom()));
}

QString TimelinePicture::lane_name(const Trace& trace, const LaneId& lane) {
  const auto is_sibling = [&](const LaneId& other) { return other.role == lane.role && other.stream > 0; };
  const bool numbered = std::ranges::any_of(trace.lanes, is_sibling);
  const QString device = tr("Device %1").arg(lane.device);
  switch (lane.role) {
    case LaneRole::compute: return numbered ? tr("%1, stream %2").arg(device).arg(lane.stream) : device;
    case LaneRole::transfer: return tr("transfers");
    case LaneRole::sync: return numbered ? tr("sync %1").arg(lane.stream) : tr("sync");
  }
  return {};
}

QString TimelinePicture::action_name(Action action) {
  switch (action) {
    case Action::forward: return tr("Forward");
    case Action::backward: return tr("Backward");
    case Action::input_grad: return tr("Input gradient");
    case Action::weight_grad: return tr("Weight gradient");
    case Action::send: return tr("Send");
    case Action::receive: return tr("Receive");
    case Action::reduce: return tr("Reduction");
    case Action::norm: return tr("Gradient norm");
    case Action::step: return tr("Update");
  }
  return {};
}

QRectF TimelinePicture::box_in(const Row& row, const Span& span) const {
  // Far outside the view, coordinates would overflow the rasteriser's.
  const auto x = [&](double seconds) { return std::clamp(x_of(seconds), plot_.left() - 9, plot_.right() + 9); };
  const double inset = row.computes() ? 1 : 2;
  return {x(span.start), row.rect.top() + inset, std::max(x(span.end) - x(span.start), 1.5),
          row.rect.height() - 2 * inset};
}

const TimelinePicture::Row* TimelinePicture::row_at(QPointF point) const {
  const auto found = std::ranges::find_if(rows_, [&](const Row& row) { return row.rect.contains(point); });
  return found == rows_.end() ? nullptr : &*found;
}

const Span* TimelinePicture::span_at(QPointF point) const {
  const Row* row = row_at(point);
  if (row == nullptr) return nullptr;
  const Span* found = nullptr;
  for (const Span& span : row->trace->spans) {
    if (span.lane != row->lane || span.layer_stream > 0) continue;
    const QRectF box = box_in(*row, span);
    if (point.x() >= box.left() - 1 && point.x() <= box.right() + 1) found = &span;
  }
  return found;
}

double TimelinePicture::snapped_time(QPointF point) const {
  std::pair best(kSpanReach, std::clamp(time_at(point.x()), 0.0, content_.duration()));
  const Row* row = row_at(point);
  if (row == nullptr) return best.second;
  for (const Span& span : row->trace->spans) {
    if (span.lane != row->lane) continue;
    for (const double edge : {span.start, span.end}) best = std::min(best, {std::abs(x_of(edge) - point.x()), edge});
  }
  return best.second;
}

QStringList TimelinePicture::describe(const Span& span) {
  QStringList parts{action_name(span.action)};
  if (span.stage >= 0) parts << tr("Stage %1").arg(span.stage);
  if (span.micro_batch >= 0) parts << tr("Micro-batch %1").arg(span.micro_batch);
  parts << tr("%1, from %2").arg(seconds_text(span.end - span.start), seconds_text(span.start));
  return parts;
}

QString TimelinePicture::tooltip_at(QPointF point) const {
  const double now = time_at(point.x());
  if (const Span* span = span_at(point)) {
    QStringList lines = describe(*span);
    const bool predicted = row_at(point)->trace == content_.trace.get();
    if (predicted && content_.simulation &&
        contains(content_.simulation->critical_path, span - content_.trace->spans.data())) {
      lines << tr("On the critical path");
    }
    return tooltip_text(lines.front(), lines.mid(1));
  }
  if (memory_.contains(point)) {
    QStringList lines;
    for (const std::vector<MemoryPoint>& points : content_.simulation->memory) {
      lines << tr("Device %1: %2").arg(lines.size()).arg(bytes_text(bytes_at(points, now)));
    }
    return tooltip_text(tr("Memory at %1").arg(seconds_text(now)), lines);
  }
  const Row* row = row_at(point);
  if (row == nullptr || !row->computes()) return {};
  double start = 0, end = row->trace == content_.trace.get() ? content_.seconds : content_.measured_seconds;
  if (now > end) return {};
  for (const Span& span : row->trace->spans) {
    if (span.lane != row->lane) continue;
    if (span.end <= now) start = std::max(start, span.end);
    if (span.start >= now) end = std::min(end, span.start);
  }
  return tooltip_text(tr("Bubble"), {tr("%1, from %2").arg(seconds_text(end - start), seconds_text(start))});
}

void TimelinePicture::paint(QPainter& painter, const QPalette& palette, const Marks& marks) const {
  painter.save();
  painter.setFont(small_);
  paint_axis(painter, palette);
  paint_rows(painter, palette);
  paint_legend(painter, palette);
  if (has_memory()) paint_memory(painter, palette);
  painter.save();
  painter.setClipRect(plot_, Qt::IntersectClip);
  paint_spans(painter, palette, marks, *content_.trace, 0);
  if (content_.measured) paint_spans(painter, palette, marks, *content_.measured, count_of(content_.trace->lanes));
  if (content_.simulation && content_.critical_path) paint_critical_path(painter, palette);
  painter.restore();
  paint_marks(painter, palette, marks);
  painter.restore();
}

void TimelinePicture::paint_axis(QPainter& painter, const QPalette& palette) const {
  const double interval = round_interval((to_ - from_) * kTickSpacing / std::max(plot_.width(), kTickSpacing));
  for (auto tick = static_cast<std::int64_t>(std::ceil(from_ / interval)); tick * interval <= to_; ++tick) {
    const double x = std::round(x_of(tick * interval));
    painter.setPen(grid_color(palette));
    painter.drawLine(QLineF(x, plot_.top() - 3, x, plot_.bottom()));
    // One unit for the whole axis, and digits enough to tell neighbours apart at any zoom.
    const bool in_seconds = to_ >= 2;
    const QString number = QLocale().toString(tick * interval * (in_seconds ? 1 : 1000), 'g', 9);
    const QString text = tick == 0 ? number : number + (in_seconds ? " s" : " ms");
    const double half = painter.fontMetrics().horizontalAdvance(text) / 2.0;
    painter.setPen(muted_color(palette));
    painter.drawText(QPointF(std::min(x - half, area_.right() - 2 * half - 2), plot_.top() - 6), text);
  }
}

void TimelinePicture::paint_rows(QPainter& painter, const QPalette& palette) const {
  for (const Row& row : rows_) {
    QRectF step = row.rect.adjusted(0, 1, 0, -1);
    const double end = row.trace == content_.trace.get() ? content_.seconds : content_.measured_seconds;
    step.setRight(std::clamp(x_of(end), step.left(), step.right()));
    if (row.computes()) paint_bubble(painter, palette, step);
    painter.setFont(row.computes() ? font_ : small_);
    painter.setPen(row.computes() ? text_color(palette) : muted_color(palette));
    painter.drawText(QRectF(QPointF(area_.left(), row.rect.top()), row.rect.bottomLeft() - QPointF(10, 0)),
                     Qt::AlignVCenter | Qt::AlignRight | Qt::TextDontClip, row.name);
  }
  painter.setFont(small_);
  painter.setPen(muted_color(palette));
  if (content_.simulation) {
    painter.drawText(QRectF(area_.left(), plot_.bottom() + 4, plot_.left() - area_.left() - 10, line_),
                     Qt::AlignRight | Qt::TextDontClip, content_.estimated ? tr("estimated") : tr("predicted"));
  }
  painter.setFont(scaled(font_, 0.9, QFont::Bold));
  painter.setPen(text_color(palette));
  for (const auto& [text, rect] : headings_) painter.drawText(rect, Qt::AlignVCenter, text);
  painter.setFont(small_);
}

void TimelinePicture::paint_spans(QPainter& painter, const QPalette& palette, const Marks& marks, const Trace& trace,
                                  int first_row) const {
  const bool shared = has_shared_lane(trace);
  std::vector<double> last_sliver(trace.lanes.size(), -1);
  for (const Span& span : trace.spans) {
    if (span.layer_stream > 0 || span.end < from_ || span.start > to_) continue;
    const Row& row = rows_[first_row + span.lane];
    const QRectF box = box_in(row, span);
    if (box.width() < 2 && std::exchange(last_sliver[span.lane], std::floor(box.left())) == std::floor(box.left()))
      continue;
    const bool followed = marks.micro_batch >= 0 && span.micro_batch == marks.micro_batch;
    const bool faded = marks.stage >= 0 && span.stage != marks.stage && !followed;
    QColor fill = span_color(palette, span.action, span.stage < 0 ? muted_color(palette) : series_color(span.stage));
    if (faded) fill = tint(palette, fill, 0.45F);
    if (row.computes()) painter.fillRect(box, palette.base());
    painter.fillRect(box.width() > 4 ? box.adjusted(0, 0, -1, 0) : box, fill);
    if (!is_pass(span.action) || box.width() < 8) continue;
    QStringList parts{pass_letter(span.action), QString::number(span.micro_batch)};
    // Where stages share a lane, only the number in front tells them apart without colour.
    if (shared) parts.prepend(QString::number(span.stage));
    for (const QString& text : {parts.join(QString()), pass_letter(span.action)}) {
      const double width = painter.fontMetrics().horizontalAdvance(text);
      if (width + 2 > box.width()) continue;
      painter.setPen(faded ? muted_color(palette) : ink_on(fill));
      painter.drawText(box.center() + QPointF(-width / 2, painter.fontMetrics().capHeight() / 2.0 - 1), text);
      break;
    }
  }
}

void TimelinePicture::paint_critical_path(QPainter& painter, const QPalette& palette) const {
  std::optional<QPointF> before;
  for (const int index : content_.simulation->critical_path) {
    const QRectF box = box_of(content_.trace->spans[index]);
    const QPointF start(box.left(), box.bottom() - 1);
    painter.setPen(QPen(text_color(palette), 0));
    if (before && before->y() != start.y()) painter.drawLine(QLineF(start.x(), before->y(), start.x(), start.y()));
    painter.fillRect(QRectF(box.left(), box.bottom() - 3, box.width(), 3), text_color(palette));
    before = start;
  }
}

void TimelinePicture::paint_memory(QPainter& painter, const QPalette& palette) const {
  const Simulation& simulation = *content_.simulation;
  const double peak = std::ranges::max(simulation.peak_memory_bytes);
  // A limit far above would flatten the curves.
  const bool shows_limit = content_.memory_limit < 2 * peak;
  const double top = std::max({peak, shows_limit ? content_.memory_limit : 0, 1.0});
  const auto y_of = [&](double bytes) { return memory_.bottom() - (memory_.height() - 2) * bytes / top; };
  const QRectF label(QPointF(area_.left(), memory_.center().y() - line_),
                     QPointF(memory_.left() - 10, memory_.center().y() + line_));
  painter.setPen(peak > content_.memory_limit ? error_color(palette) : muted_color(palette));
  painter.drawText(label, Qt::AlignRight | Qt::AlignBottom | Qt::TextDontClip, bytes_text(peak));
  painter.setPen(text_color(palette));
  painter.drawText(label, Qt::AlignRight | Qt::AlignTop, tr("Memory"));
  painter.setPen(grid_color(palette));
  painter.drawLine(QLineF(memory_.bottomLeft(), memory_.bottomRight()));

  std::vector<int> stage_on(simulation.memory.size(), -1);
  for (const Span& span : simulation.trace.spans) {
    int& stage = stage_on[simulation.trace.lanes[span.lane].device];
    if (stage < 0 && is_pass(span.action)) stage = span.stage;
  }
  const double end = std::clamp(x_of(content_.seconds), memory_.left(), memory_.right());
  for (int device = 0; device < count_of(stage_on); ++device) {
    if (stage_on[device] < 0) continue;
    QPolygonF curve{{memory_.left(), y_of(bytes_at(simulation.memory[device], from_))}};
    for (const MemoryPoint& point : simulation.memory[device]) {
      if (point.seconds <= from_ || point.seconds > to_) continue;
      curve << QPointF(x_of(point.seconds), curve.back().y()) << QPointF(x_of(point.seconds), y_of(point.bytes));
    }
    curve << QPointF(end, curve.back().y());
    QColor color = series_color(stage_on[device]);
    painter.setPen(QPen(color, 0));
    painter.drawPolyline(curve);
    painter.drawPolyline(curve.translated(0, 1));
    color.setAlphaF(0.25F / static_cast<float>(stage_on.size()));
    for (int i = 0; i + 1 < curve.size(); i += 2)
      painter.fillRect(QRectF(curve[i], QPointF(curve[i + 1].x(), memory_.bottom())), color);
  }
  if (!shows_limit) return;
  const double y = y_of(content_.memory_limit);
  painter.setPen(QPen(error_color(palette), 1, Qt::DashLine));
  painter.drawLine(QLineF(memory_.left(), y, memory_.right(), y));
  const QString limit = tr("limit %1").arg(bytes_text(content_.memory_limit));
  const double width = painter.fontMetrics().horizontalAdvance(limit) + 8;
  const QRectF tag(memory_.right() - width, std::min(y + 1, memory_.bottom() - line_), width, line_);
  painter.fillRect(tag, palette.base());
  painter.drawText(tag, Qt::AlignCenter | Qt::TextDontClip, limit);
}

void TimelinePicture::paint_legend(QPainter& painter, const QPalette& palette) const {
  QRectF swatch(plot_.left(), plot_.bottom() + 4 + (line_ - 9) / 2, 14, 9);
  const auto add = [&](const QString& text, const auto& paint_swatch) {
    const double width = painter.fontMetrics().horizontalAdvance(text);
    if (swatch.right() + 4 + width > area_.right()) return;
    paint_swatch();
    painter.setPen(muted_color(palette));
    painter.drawText(QRectF(swatch.right() + 4, swatch.top(), width + 2, swatch.height()),
                     Qt::AlignVCenter | Qt::TextDontClip, text);
    swatch.translate(width + 30, 0);
  };
  for (const Action action :
       {Action::forward, Action::backward, Action::input_grad, Action::weight_grad, Action::reduce, Action::step}) {
    if (std::ranges::count(content_.trace->spans, action, &Span::action) == 0) continue;
    add((pass_letter(action) + ' ' + action_name(action)).trimmed(),
        [&] { painter.fillRect(swatch, span_color(palette, action, series_color(0))); });
  }
  add(tr("Bubble"), [&] { paint_bubble(painter, palette, swatch); });
  if (content_.simulation && content_.critical_path) {
    add(tr("Critical path"), [&] { painter.fillRect(swatch.adjusted(0, 3, 0, -3), text_color(palette)); });
  }
}

void TimelinePicture::paint_marks(QPainter& painter, const QPalette& palette, const Marks& marks) const {
  const QColor color = accent_color(palette);
  const auto tag = [&](double x, const QString& text) {
    QRectF box(0, area_.top(), painter.fontMetrics().horizontalAdvance(text) + 12, line_ + 3);
    box.moveLeft(std::min(x - box.width() / 2, area_.right() - box.width()));
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(color);
    painter.drawRoundedRect(box, 3, 3);
    painter.setPen(ink_on(color));
    painter.drawText(box, Qt::AlignCenter, text);
  };
  const auto line_at = [&](double seconds, double width) {
    if (seconds < from_ || seconds > to_) return;
    const QRectF line(x_of(seconds) - width / 2, plot_.top() - 3, width, plot_.height() + 3);
    painter.fillRect(line.adjusted(-1, 0, 1, 0), palette.base());
    painter.fillRect(line, color);
  };
  if (marks.ruler) {
    const auto [start, end] = std::minmax(marks.ruler->first, marks.ruler->second);
    const QRectF band = QRectF(QPointF(x_of(start), plot_.top()), QPointF(x_of(end), plot_.bottom())) & plot_;
    painter.fillRect(band, QColor(color.red(), color.green(), color.blue(), 50));
    line_at(start, 1);
    line_at(end, 1);
    if (!band.isEmpty()) {
      tag(band.center().x(),
          tr("%1 · %2 of the step").arg(seconds_text(end - start), percent_text((end - start) / content_.seconds)));
    }
  }
  if (marks.cursor && *marks.cursor >= from_ && *marks.cursor <= to_) {
    line_at(*marks.cursor, 2);
    tag(x_of(*marks.cursor), seconds_text(*marks.cursor));
  }
}

}  // namespace stagecraft::gui
