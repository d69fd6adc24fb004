#include "app/gui/runs/series.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace stagecraft::gui {
namespace {

constexpr std::size_t kBlock = 64;

}  // namespace

void Series::append(double step, double value) {
  const std::size_t index = points_.size();
  points_.emplace_back(step, std::isfinite(value) ? value : qQNaN());
  if (index % kBlock == 0) blocks_.push_back({index, index});
  widen(blocks_.back(), index);
}

std::size_t Series::index_of(double step) const {
  return std::ranges::lower_bound(points_, step, {}, &QPointF::x) - points_.begin();
}

std::optional<QPointF> Series::nearest(double step) const {
  if (empty()) return std::nullopt;
  const std::size_t after = std::min(index_of(step), points_.size() - 1);
  const bool earlier = after > 0 && step - points_[after - 1].x() < points_[after].x() - step;
  return points_[earlier ? after - 1 : after];
}

double Series::value_at(double step) const {
  const auto after = std::ranges::lower_bound(points_.begin() + 1, points_.end() - 1, step, {}, &QPointF::x);
  return std::lerp(after[-1].y(), after->y(), (step - after[-1].x()) / (after->x() - after[-1].x()));
}

double Series::step_at(double value) const {
  const auto after = std::ranges::lower_bound(points_.begin() + 1, points_.end() - 1, value, {}, &QPointF::y);
  return std::lerp(after[-1].x(), after->x(), (value - after[-1].y()) / (after->y() - after[-1].y()));
}

void Smoothing::catch_up(const Series& source) {
  for (const QPointF& point : std::span(source.points()).subspan(series_.points().size())) {
    if (!std::isnan(point.y())) {
      sum_ = std::lerp(point.y(), sum_, weight_);
      total_ = std::lerp(1.0, total_, weight_);
    }
    series_.append(point.x(), std::isnan(point.y()) ? point.y() : sum_ / total_);
  }
}

void Series::widen(Extremes& extremes, std::size_t index) const {
  const double value = points_[index].y();
  if (std::isnan(points_[extremes.low].y())) extremes = {index, index};
  if (value < points_[extremes.low].y()) extremes.low = index;
  if (value > points_[extremes.high].y()) extremes.high = index;
}

Series::Extremes Series::extremes_of(std::size_t begin, std::size_t end) const {
  Extremes extremes{begin, begin};
  while (begin < end) {
    if (begin % kBlock == 0 && begin + kBlock <= end) {
      widen(extremes, blocks_[begin / kBlock].low);
      widen(extremes, blocks_[begin / kBlock].high);
      begin += kBlock;
    } else {
      widen(extremes, begin++);
    }
  }
  return extremes;
}

std::vector<QPointF> Series::outline(double first, double last, int columns) const {
  std::vector<QPointF> shown;
  std::size_t begin = index_of(first);
  if (begin > 0) shown.push_back(points_[begin - 1]);
  for (int column = 1; column <= columns; ++column) {
    const std::size_t end = index_of(std::lerp(first, last, static_cast<double>(column) / columns));
    if (end <= begin) continue;
    const auto [low, high] = extremes_of(begin, end);
    shown.push_back(points_[std::min(low, high)]);
    if (low != high) shown.push_back(points_[std::max(low, high)]);
    begin = end;
  }
  if (begin < points_.size()) shown.push_back(points_[begin]);
  return shown;
}

}  // namespace stagecraft::gui
