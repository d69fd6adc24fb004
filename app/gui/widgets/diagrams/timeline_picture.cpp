#include "app/gui/widgets/diagrams/timeline_picture.h"

#include <QFontMetricsF>
#include <cmath>
#include "app/gui/common/text.h"
#include "app/gui/widgets/memory_parts.h"
#include "app/gui/widgets/plan_text.h"
#include "core/base/indices.h"

namespace stagecraft::gui {
namespace {

constexpr double kSideMargin = 12;
constexpr double kSpanReach = 5;
/// Rows shrink to this share of their height before they scroll.
constexpr double kLeastSqueeze = 0.25;

}  // namespace

TimelinePicture::TimelinePicture(const TimelineContent& content, const QRectF& area, const QFont& font,
                                 const Window& window)
    : content_(content),
      area_(area),
      font_(font),
      small_(scaled(font, 0.85)),
      line_(std::ceil(QFontMetricsF(small_).height())),
      from_(window.from),
      to_(window.to) {
  const QFontMetricsF metrics(small_);
  double left = metrics.horizontalAdvance(has_memory() ? tr("estimated") : QString());
  qsizetype longest = 0;
  for (int track = 0; track < count_of(content.rows); ++track) {
    for (const TimelineRows::Row& row : content.rows[track].rows()) {
      rows_.push_back({&row, track});
      if (row.name.size() > longest || !row.computes()) left = std::max(left, metrics.horizontalAdvance(row.name));
      if (row.computes()) longest = std::max(longest, row.name.size());
    }
  }
  plot_ = area.adjusted(std::ceil(left) + kSideMargin + 16, line_ + 5, -kSideMargin, 0);
  const double memory = has_memory() ? std::clamp(area.height() / 5, 2 * line_ + 4, 9 * line_) : 0;
  const double legend = place_keys() + 6;
  place_rows(std::max(plot_.height() - memory - legend, line_), window.scroll);
  natural_height_ += line_ + 5 + legend + (has_memory() ? 4 * line_ : 0);
  if (has_memory())
    memory_ = {plot_.left(), plot_.bottom() + 5, plot_.width(),
               std::min(area.bottom() - legend - plot_.bottom(), 10 * line_) - 5};
}

double TimelinePicture::place_keys() {
  const auto add_actions = [this](std::initializer_list<Action> actions) {
    for (const Action action : actions) {
      if (std::ranges::any_of(content_.rows, [&](const TimelineRows& rows) { return rows.has(action); }))
        keys_.push_back(
            {Key::Kind::action, static_cast<int>(action), (pass_letter(action) + ' ' + action_name(action)).trimmed()});
    }
  };
  add_actions({Action::forward, Action::backward, Action::input_grad, Action::weight_grad, Action::collective,
               Action::reduce, Action::gather});
  keys_.push_back({Key::Kind::bubble, 0, tr("Bubble")});
  if (has_memory()) {
    const MemoryBreakdown& memory = content_.simulation->memory_breakdown[memory_device(-1)];
    const auto parts = memory_parts({});
    for (int part = 0; part < count_of(parts); ++part) {
      if (memory.*parts[part].bytes > 0.02 * memory.total())
        keys_.push_back({Key::Kind::memory, part, parts[part].name});
    }
  }
  if (content_.simulation && content_.critical_path) keys_.push_back({Key::Kind::path, 0, tr("Critical path")});
  add_actions({Action::step});
  const QFontMetricsF metrics(small_);
  QPointF next;
  for (Key& key : keys_) {
    const double width = 14 + metrics.horizontalAdvance(key.text);
    if (next.x() + width > plot_.width() + kSideMargin) next = {0, next.y() + line_};
    key.place = std::exchange(next, next + QPointF(width + 10, 0));
  }
  // A low view needs its room for the rows.
  std::erase_if(keys_, [&](const Key& key) { return key.place.y() > (area_.height() < 11 * line_ ? 0 : line_); });
  return keys_.back().place.y() + line_;
}

void TimelinePicture::place_rows(double room, double scroll) {
  const double heading = content_.tracks.size() > 1 ? line_ + 4 : 0;
  // Rows of communication lose their names before those that compute shrink.
  const double thin = count_of(rows_) * line_ + 2 * heading > room ? 4 : line_ - 3;
  const auto natural = [&](const Row& row) { return row.of->computes() ? line_ + 3 : thin; };
  // A row of layer streams needs room for a band each.
  const auto shares = [](const Row& row) { return row.of->computes() ? std::sqrt(row.of->streams) : 0.0; };
  double whole = 0, growing = 0.01;
  for (const Row& row : rows_) {
    whole += natural(row);
    growing += shares(row);
  }
  natural_height_ = whole + 2 * heading;
  // What is left over goes to the rows that compute.
  const double extra = std::floor(std::clamp((room - natural_height_) / growing, 0.0, 5 * line_));
  const double squeeze = std::clamp((room - 2 * heading) / std::max(whole, 1.0), kLeastSqueeze, 1.0);
  overflow_ = std::floor(std::max(0.0, whole * squeeze + 2 * heading - room));
  double top = plot_.top() - std::clamp(scroll, 0.0, overflow_);
  for (Row& row : rows_) {
    if (heading > 0 && row.track == count_of(headings_)) {
      headings_.emplace_back(area_.left() + kSideMargin, top, area_.width(), heading);
      top += heading;
    }
    const double bottom = top + natural(row) * squeeze + shares(row) * extra;
    row.rect = {QPointF(plot_.left(), std::round(top)), QPointF(plot_.right(), std::round(bottom))};
    top = bottom;
  }
  plot_.setBottom(std::round(std::min(top, plot_.top() + room)));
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
    case Action::gather: return tr("Gather");
    case Action::collective: return tr("Collective");
    case Action::norm: return tr("Gradient norm");
    case Action::step: return tr("Update");
  }
  return {};
}

QRectF TimelinePicture::box_in(const Row& row, const Span& span) const {
  // Far outside the view, coordinates would overflow the rasteriser's.
  const auto x = [&](double seconds) { return std::clamp(x_of(seconds), plot_.left() - 9, plot_.right() + 9); };
  const double inset = row.rect.height() < 8 ? 0 : row.of->computes() ? 1 : 2;
  return {x(span.start), row.rect.top() + inset, std::max(x(span.end) - x(span.start), 1.5),
          std::max(row.rect.height() - inset - std::max(inset, 1.0), 1.0)};
}

QRectF TimelinePicture::box_of(const Span& span) const {
  const int row = content_.rows.front().row_of(span.lane);
  return row < 0 ? QRectF() : box_in(rows_[row], span);
}

const TimelinePicture::Row* TimelinePicture::row_at(QPointF point) const {
  const auto found = std::ranges::find_if(
      rows_, [&](const Row& row) { return point.y() >= row.rect.top() && point.y() < row.rect.bottom(); });
  return found == rows_.end() || point.y() < plot_.top() || point.y() > plot_.bottom() ? nullptr : &*found;
}

const Span* TimelinePicture::span_at(QPointF point) const {
  const Row* row = row_at(point);
  if (row == nullptr || point.x() < plot_.left()) return nullptr;
  const auto after = std::ranges::upper_bound(row->of->spans, time_at(point.x() + 1), {}, &Span::start);
  if (after == row->of->spans.begin()) return nullptr;
  return point.x() <= box_in(*row, *after[-1]).right() + 1 ? after[-1] : nullptr;
}

double TimelinePicture::snapped_time(QPointF point) const {
  std::pair best(kSpanReach, std::clamp(time_at(point.x()), 0.0, content_.duration()));
  const Row* row = row_at(point);
  if (row == nullptr) return best.second;
  for (const Span* span : row->of->spans) {
    for (const double edge : {span->start, span->end}) best = std::min(best, {std::abs(x_of(edge) - point.x()), edge});
  }
  return best.second;
}

int TimelinePicture::memory_device(int stage) const {
  const Simulation& simulation = *content_.simulation;
  const auto& stages_on = content_.tracks.front().stages_on;
  std::pair best(std::pair(false, -1.0), 0);
  for (int device = 0; device < count_of(simulation.memory); ++device) {
    const std::pair rank(device < count_of(stages_on) && contains(stages_on[device], stage),
                         simulation.peak_memory_bytes[device]);
    if (!simulation.memory[device].empty() && rank > best.first) best = {rank, device};
  }
  return best.second;
}

double TimelinePicture::bytes_at(int device, double seconds) const {
  const std::vector<MemoryPoint>& points = content_.simulation->memory[device];
  const auto after = std::ranges::upper_bound(points, seconds, {}, &MemoryPoint::seconds);
  return after == points.begin() ? 0 : std::prev(after)->bytes;
}

QStringList TimelinePicture::describe(const Span& span) {
  QStringList parts{action_name(span.action)};
  if (span.stage >= 0) parts << tr("Stage %1").arg(span.stage);
  if (span.micro_batch >= 0) parts << tr("Micro-batch %1").arg(span.micro_batch);
  parts << tr("%1, from %2").arg(seconds_text(span.end - span.start), seconds_text(span.start));
  return parts;
}

QString TimelinePicture::tooltip_at(QPointF point, int lit_stage) const {
  const double now = time_at(point.x());
  if (memory_.contains(point)) {
    const int device = memory_device(lit_stage);
    return tooltip_text(tr("Device %1: %2 at %3").arg(device).arg(bytes_text(bytes_at(device, now)), seconds_text(now)),
                        QStringList(tr("At its peak:")) + memory_lines(content_.simulation->memory_breakdown[device]));
  }
  const Row* row = row_at(point);
  if (row == nullptr) return {};
  if (const Span* span = span_at(point)) {
    QStringList lines = describe(*span);
    if (row->track == 0 && content_.simulation &&
        contains(content_.simulation->critical_path, span - content_.simulation->trace.spans.data())) {
      lines << tr("On the critical path");
    }
    return tooltip_text(lines.front(), lines.mid(1));
  }
  if (!row->of->computes()) return {};
  if (point.x() < plot_.left() || row->of->spans.empty())
    return tooltip_text(row->of->name, {tr("Devices: %1").arg(devices_text(row->of->devices))});
  double start = 0, end = content_.tracks[row->track].seconds;
  if (now > end) return {};
  for (const Span* span : row->of->spans) {
    if (span->end <= now) start = std::max(start, span->end);
    if (span->start >= now) end = std::min(end, span->start);
  }
  return tooltip_text(tr("Bubble"), {tr("%1, from %2").arg(seconds_text(end - start), seconds_text(start))});
}

}  // namespace stagecraft::gui
