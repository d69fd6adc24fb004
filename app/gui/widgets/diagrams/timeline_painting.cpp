#include <array>
#include <cmath>
#include <numeric>
#include "app/gui/common/text.h"
#include "app/gui/widgets/colors.h"
#include "app/gui/widgets/diagrams/timeline_picture.h"
#include "app/gui/widgets/memory_parts.h"
#include "app/gui/widgets/plan_text.h"
#include "core/base/indices.h"

namespace stagecraft::gui {
namespace {

constexpr double kTickSpacing = 70;  // pixels; the next two likewise
constexpr double kNarrowestSpan = 3;
constexpr double kStretch = 24;
/// More curves than these would hide the stack.
constexpr int kMostMemoryCurves = 4;

}  // namespace

QColor TimelinePicture::color_of(const QPalette& palette, Action action, int stage) const {
  if (action == Action::reduce || action == Action::norm) return tint(palette, text_color(palette), 0.45F);
  if (action == Action::gather) return tint(palette, text_color(palette), 0.28F);
  if (action == Action::collective) return tint(palette, text_color(palette), 0.62F);
  if (action == Action::step) return tint(palette, text_color(palette), 0.85F);
  if (!content_.by_stage) {
    if (!is_pass(action)) return muted_color(palette);
    return series_color(action == Action::forward ? 4 : action == Action::weight_grad ? 2 : 1);
  }
  const QColor color = stage < 0 ? muted_color(palette) : series_color(stage);
  if (action == Action::forward) return tint(palette, color, 0.35F);
  return action == Action::weight_grad ? color.darker(150) : color;
}

void TimelinePicture::paint(QPainter& painter, const QPalette& palette, const Marks& marks) const {
  painter.save();
  painter.setFont(small_);
  paint_axis(painter, palette);
  paint_legend(painter, palette);
  if (has_memory()) paint_memory(painter, palette, memory_device(marks.stage));
  painter.save();
  painter.setClipRect(QRectF(area_.left(), plot_.top(), area_.width(), plot_.height()), Qt::IntersectClip);
  paint_names(painter, palette);
  painter.setClipRect(plot_, Qt::IntersectClip);
  for (const Row& row : rows_) {
    if (row.rect.intersects(plot_)) paint_row(painter, palette, marks, row);
  }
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

void TimelinePicture::paint_names(QPainter& painter, const QPalette& palette) const {
  double free_from = plot_.top() - line_;
  for (const Row& row : rows_) {
    if (!row.rect.intersects(plot_)) continue;
    if (row.of->stage >= 0)
      painter.fillRect(QRectF(plot_.left() - 8, row.rect.top() + 1, 5, std::max(row.rect.height() - 2, 2.0)),
                       series_color(row.of->stage));
    // Squeezed rows are named as far as there is room, those that compute first.
    QRectF label(area_.left(), row.rect.center().y() - line_ / 2 + 2, plot_.left() - area_.left() - 12, line_ - 4);
    label.moveTop(std::clamp(label.top(), plot_.top() + 1, std::max(plot_.top() + 1, plot_.bottom() - line_ + 2)));
    if (label.top() < free_from || (!row.of->computes() && row.rect.height() < label.height())) continue;
    free_from = label.bottom() + (row.rect.height() < 6 ? 4 : 0);
    painter.setPen(!row.of->computes()     ? muted_color(palette)
                   : row.of->spans.empty() ? error_color(palette)
                                           : text_color(palette));
    painter.drawText(label, Qt::AlignVCenter | Qt::AlignRight | Qt::TextDontClip, row.of->name);
  }
  painter.setFont(scaled(font_, 0.9, QFont::Bold));
  painter.setPen(text_color(palette));
  for (int track = 0; track < count_of(headings_); ++track) {
    const TimelineTrack& it = content_.tracks[track];
    painter.drawText(headings_[track], Qt::AlignVCenter, tr("%1: %2").arg(it.heading, seconds_text(it.seconds)));
  }
  painter.setFont(small_);
}

void TimelinePicture::paint_row(QPainter& painter, const QPalette& palette, const Marks& marks, const Row& row) const {
  const TimelineTrack& track = content_.tracks[row.track];
  if (row.of->computes()) paint_idle(painter, palette, box_in(row, {.end = track.seconds}));
  const auto& spans = row.of->spans;
  for (auto next = std::ranges::lower_bound(spans, from_, {}, &Span::end);
       next != spans.end() && (*next)->start <= to_;) {
    // Spans too narrow to tell apart are drawn as their shares of a stretch.
    const auto first = next;
    const auto is_narrow = [this](const Span* it) { return x_of(it->end) - x_of(it->start) < kNarrowestSpan; };
    for (++next; is_narrow(*first) && next != spans.end() && x_of((*next)->end) < x_of((*first)->start) + kStretch &&
                 x_of((*next)->start) < x_of(next[-1]->end) + kNarrowestSpan;) {
      ++next;
    }
    const Span& span = **first;
    const QRectF box = box_in(row, span);
    const bool followed = marks.micro_batch >= 0 && span.micro_batch == marks.micro_batch;
    const bool faded = marks.stage >= 0 && span.stage != marks.stage && !followed;
    if (next - first > 1) {
      const bool goes_on = next != spans.end() && x_of((*next)->start) < x_of(next[-1]->end) + kNarrowestSpan;
      paint_shares(painter, palette, row, {first, next}, goes_on ? (*next)->start : next[-1]->end, faded);
      continue;
    }
    const QColor color = color_of(palette, span.action, span.stage), fill = faded ? tint(palette, color, 0.4F) : color;
    if (box.width() > 4 && row.of->computes()) painter.fillRect(box, palette.base());
    painter.fillRect(box.width() > 4 ? box.adjusted(0, 0, -1, 0) : box, fill);
    if (!is_pass(span.action) || box.width() < 8 || box.height() < line_ - 5) continue;
    const int streams = span.stage < count_of(track.layer_streams) ? track.layer_streams[span.stage] : 1;
    for (int stream = 1; stream < streams && box.height() >= 3 * streams; ++stream)
      painter.fillRect(QRectF(box.left(), std::round(box.top() + box.height() * stream / streams), box.width(), 1),
                       palette.base());
    paint_label(painter, row, span, faded ? muted_color(palette) : ink_on(fill));
  }
}

void TimelinePicture::paint_shares(QPainter& painter, const QPalette& palette, const Row& row,
                                   std::span<const Span* const> spans, double end, bool faded) const {
  const Span stretch{.start = spans.front()->start, .end = end};
  std::array<double, 16> shares{};  // by action
  for (const Span* span : spans)
    shares.at(static_cast<std::size_t>(span->action)) += share_of(span->end - span->start, end - stretch.start);
  const QRectF box = box_in(row, stretch);
  const auto color = [&](std::ptrdiff_t action, double strength) {
    return tint(palette, color_of(palette, static_cast<Action>(action), spans.front()->stage),
                static_cast<float>(strength * (faded ? 0.4 : 1)));
  };
  if (box.height() < 8 || !row.of->computes())
    return painter.fillRect(box, color(std::ranges::max_element(shares) - shares.begin(),
                                       std::clamp(std::reduce(shares.begin(), shares.end()), 0.15, 1.0)));
  QRectF piece = box;
  for (int action = 0; action < count_of(shares); ++action) {
    piece.setHeight(box.height() * shares[action]);
    if (shares[action] > 0) painter.fillRect(piece, color(action, 1));
    piece.moveTop(piece.bottom());
  }
}

void TimelinePicture::paint_label(QPainter& painter, const Row& row, const Span& span, const QColor& ink) const {
  QRectF box = box_in(row, span);
  QString name = pass_letter(span.action) + QString::number(span.micro_batch);
  // Where stages share a lane, only the number in front tells them apart.
  if (content_.rows[row.track].shares_lanes()) name.prepend(QString::number(span.stage));
  const auto& streams = content_.tracks[row.track].layer_streams;
  const int parts =
      span.stage < count_of(streams) && box.height() >= streams[span.stage] * (line_ - 4) ? streams[span.stage] : 1;
  box.setHeight(box.height() / parts);
  painter.setPen(ink);
  for (int part = 0; part < parts; ++part, box.translate(0, box.height())) {
    const QString whole = parts > 1 ? QString("%1 %2/%3").arg(name).arg(part + 1).arg(parts) : name;
    for (const QString& text : {whole, name, pass_letter(span.action)}) {
      const double width = painter.fontMetrics().horizontalAdvance(text);
      if (width + 2 > box.width()) continue;
      painter.drawText(box.center() + QPointF(-width / 2, painter.fontMetrics().capHeight() / 2.0), text);
      break;
    }
  }
}

void TimelinePicture::paint_critical_path(QPainter& painter, const QPalette& palette) const {
  // Through passes that cannot be told apart, it would only blacken them.
  if (count_of(content_.simulation->critical_path) * (to_ - from_) / content_.duration() >
      plot_.width() / kNarrowestSpan)
    return;
  const QColor color = text_color(palette);
  QRectF run;
  const auto end_run = [&](const QRectF& next) {
    painter.fillRect(run, color);
    if (!run.isEmpty() && !next.isEmpty() && run.width() > 2)
      painter.fillRect(QRectF(QPointF(next.left(), run.bottom()), QPointF(next.left() + 1, next.bottom())).normalized(),
                       color);
    run = next;
  };
  for (const int index : content_.simulation->critical_path) {
    QRectF box = box_of(content_.simulation->trace.spans[index]);
    if (box.isEmpty()) continue;
    box.setTop(box.bottom() - (box.height() < line_ - 5 ? 1 : 2));
    box.bottom() == run.bottom() ? run.setRight(box.right()) : end_run(box);
  }
  end_run({});
}

void TimelinePicture::paint_memory(QPainter& painter, const QPalette& palette, int device) const {
  const Simulation& simulation = *content_.simulation;
  const double peak = std::ranges::max(simulation.peak_memory_bytes), own = simulation.peak_memory_bytes[device];
  // A limit far above would flatten the curves.
  const bool shows_limit = content_.memory_limit < 2 * peak;
  const double top = std::max({peak, shows_limit ? content_.memory_limit : 0, 1.0});
  const auto y_of = [&](double bytes) { return memory_.bottom() - (memory_.height() - 1) * bytes / top; };
  const bool is_high = memory_.height() > 2.7 * line_;
  const double half = (is_high ? 1.5 : 1) * line_;
  const QRectF label(area_.left(), memory_.center().y() - half, memory_.left() - area_.left() - 12, 2 * half);
  painter.setPen(text_color(palette));
  painter.drawText(label, Qt::AlignRight | Qt::AlignTop | Qt::TextDontClip, tr("Memory"));
  painter.setPen(muted_color(palette));
  if (is_high)
    painter.drawText(label, Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip, tr("Device %1").arg(device));
  if (own > content_.memory_limit) painter.setPen(error_color(palette));
  painter.drawText(label, Qt::AlignRight | Qt::AlignBottom | Qt::TextDontClip, bytes_text(own));

  // In each column of pixels, the most that the device holds.
  const int columns =
      static_cast<int>(std::clamp(x_of(content_.tracks.front().seconds) - memory_.left(), 0.0, memory_.width()));
  const auto outline = [&](int of) {
    const std::vector<MemoryPoint>& points = simulation.memory[of];
    auto next = std::ranges::upper_bound(points, from_, {}, &MemoryPoint::seconds);
    double held = bytes_at(of, from_);
    QPolygonF steps;
    for (int column = 0; column < columns; ++column) {
      const double x = memory_.left() + column, end = time_at(x + 1);
      double most = held;
      for (; next != points.end() && next->seconds < end; ++next) most = std::max(most, held = next->bytes);
      const double y = std::round(y_of(most));
      if (steps.isEmpty() || steps.back().y() != y) steps << QPointF(x, y) << QPointF(x, y);
      steps.back().rx() = x + 1;
    }
    return steps;
  };
  const QPolygonF steps = outline(device);
  double below = 0;
  for (const MemoryPart& part : memory_parts(palette)) {
    const double floor = std::round(y_of(below));
    below += simulation.memory_breakdown[device].*part.bytes;
    const double ceiling = part.bytes == &MemoryBreakdown::activations ? 0 : std::round(y_of(below));
    for (int i = 0; i + 1 < steps.size(); i += 2) {
      const double y = std::max(steps[i].y(), ceiling);
      if (y < floor) painter.fillRect(QRectF(QPointF(steps[i].x(), y), QPointF(steps[i + 1].x(), floor)), part.color);
    }
  }
  const auto has_curve = [](const Row& row) { return row.track == 0 && row.of->stage >= 0; };
  for (const Row& row :
       std::ranges::count_if(rows_, has_curve) <= kMostMemoryCurves ? std::span(rows_) : std::span<const Row>()) {
    if (!has_curve(row) || row.of->devices.front() == device) continue;
    painter.setPen(QPen(series_color(row.of->stage), 0));
    painter.drawPolyline(outline(row.of->devices.front()));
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
  const double top = std::max(plot_.bottom(), memory_.bottom()) + 4;
  painter.setPen(muted_color(palette));
  if (content_.simulation) {
    painter.drawText(QRectF(area_.left(), top, plot_.left() - area_.left() - 8, line_),
                     Qt::AlignRight | Qt::TextDontClip, content_.estimated ? tr("estimated") : tr("predicted"));
  }
  for (const Key& key : keys_) {
    const QRectF swatch(plot_.left() + key.place.x(), top + key.place.y() + (line_ - 9) / 2, 10, 9);
    switch (key.kind) {
      case Key::Kind::action: painter.fillRect(swatch, color_of(palette, static_cast<Action>(key.index), 0)); break;
      case Key::Kind::bubble: paint_idle(painter, palette, swatch); break;
      case Key::Kind::memory: painter.fillRect(swatch, memory_parts(palette).at(key.index).color); break;
      case Key::Kind::path: painter.fillRect(swatch.adjusted(0, 4, 0, -3), text_color(palette)); break;
    }
    painter.drawText(swatch.translated(14, 0), Qt::AlignVCenter | Qt::TextDontClip, key.text);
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
    const QRectF line(x_of(seconds) - width / 2, plot_.top() - 3, width,
                      std::max(plot_.bottom(), memory_.bottom()) - plot_.top() + 3);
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
          tr("%1 · %2 of the step")
              .arg(seconds_text(end - start), percent_text((end - start) / content_.tracks.front().seconds)));
    }
  }
  if (marks.cursor && *marks.cursor >= from_ && *marks.cursor <= to_) {
    line_at(*marks.cursor, 2);
    tag(x_of(*marks.cursor), seconds_text(*marks.cursor));
  }
}

}  // namespace stagecraft::gui
