#include "app/gui/widgets/diagrams/graph_picture.h"

#include <cmath>

#include "core/base/indices.h"
#include "core/partition/boundaries.h"

namespace stagecraft::gui {
namespace {

constexpr double kMaxScale = 4;
constexpr double kMinScale = 0.002;
constexpr double kReach = 5;  // pixels; the next two likewise
constexpr double kKeptInView = 60;
constexpr QSizeF kHandle(26, 15);

}  // namespace

void GraphPicture::set_stages(const std::vector<int>& stage_of, int stages) {
  stage_of_ = stage_of;
  lines_.clear();
  for (int boundary = 0; boundary + 1 < stages; ++boundary)
    lines_.push_back(cut_line(layout_, cut_of(stage_of, boundary)));
}

QPolygonF GraphPicture::extended(QPolygonF line) const {
  line.front().ry() -= GraphRows::kHeader;
  line.back().ry() += rows_.footer();
  return line;
}

void GraphPicture::fit(const QRectF& view) {
  rows_ = GraphRows(layout_, view.size());
  scale_ = std::max(rows_.scale_to_fit(view.size()), kMinScale);
  origin_ = view.center() - QRectF({}, rows_.page_size() * scale_).center();
}

void GraphPicture::zoom(double factor, QPointF anchor) {
  const double scale = std::clamp(scale_ * factor, kMinScale, kMaxScale);
  origin_ = anchor + (origin_ - anchor) * (scale / scale_);
  scale_ = scale;
}

void GraphPicture::pan(QPointF distance, const QRectF& view) {
  const QSizeF size = page().size();
  origin_ += distance;
  origin_.setX(std::min(std::max(origin_.x(), kKeptInView - size.width()), view.right() - kKeptInView));
  origin_.setY(std::min(std::max(origin_.y(), kKeptInView - size.height()), view.bottom() - kKeptInView));
}

QTransform GraphPicture::transform(int row) const {
  const QPointF corner = origin_ + rows_.offset(row) * scale_;
  return {scale_, 0, 0, scale_, corner.x(), corner.y()};
}

QRectF GraphPicture::handle(int boundary) const {
  const auto center = [&](int of) { return to_view(lines_[of].front() - QPointF(0, GraphRows::kHeader / 2)); };
  QRectF box({}, kHandle);
  for (const int neighbour : {boundary - 1, boundary + 1}) {
    if (neighbour < 0 || neighbour >= boundary_count()) continue;
    const QPointF apart = center(neighbour) - center(boundary);
    if (std::abs(apart.y()) < kHandle.height()) box.setWidth(std::clamp(std::abs(apart.x()) * 0.45, 3.0, box.width()));
  }
  box.moveCenter(center(boundary));
  return box;
}

QRectF GraphPicture::rect_of(int box) const {
  const QRectF& rect = layout_.boxes[box].rect;
  return {to_view(rect.topLeft()), rect.size() * scale_};
}

QPointF GraphPicture::gap_position(int gap) const { return to_view({layout_.gaps[gap], layout_.height / 2}); }

int GraphPicture::gap_of(int boundary) const {
  return static_cast<int>(std::ranges::lower_bound(layout_.gaps, lines_[boundary].front().x()) - layout_.gaps.begin());
}

bool GraphPicture::covers(QPointF point) const {
  for (int row = 0; row < rows_.count(); ++row) {
    if (transform(row).mapRect(rows_.bounds(row)).contains(point)) return true;
  }
  return false;
}

int GraphPicture::boundary_at(QPointF point) const {
  for (int boundary = boundary_count() - 1; boundary >= 0; --boundary) {
    if (handle(boundary).contains(point)) return boundary;
  }
  // A block that a boundary divides must still open by a double click.
  if (const int box = box_at(point); box >= 0 && layout_.boxes[box].item.block >= 0) return -1;
  for (int boundary = 0; boundary < boundary_count(); ++boundary) {
    const QPolygonF course = line(boundary);
    for (int i = 0; i < course.size(); i += 2) {
      if (QRectF(to_view(course[i]), to_view(course[i + 1])).adjusted(-kReach, 0, kReach, 0).contains(point))
        return boundary;
    }
  }
  return -1;
}

int GraphPicture::box_at(QPointF point) const {
  const int box = nearest_box(point);
  return rect_of(box).contains(point) ? box : -1;
}

int GraphPicture::nearest_box(QPointF point) const {
  const QPointF place = to_strip(point);
  const auto distance = [&](const GraphLayout::Box& box) {
    const QRectF& rect = box.rect;
    return std::max({rect.left() - place.x(), place.x() - rect.right(), 0.0}) +
           std::max({rect.top() - place.y(), place.y() - rect.bottom(), 0.0}) / 4;
  };
  return static_cast<int>(std::ranges::min_element(layout_.boxes, {}, distance) - layout_.boxes.begin());
}

int GraphPicture::bracket_at(QPointF point) const {
  const QPointF place = to_strip(point);
  if (place.y() < layout_.height || !covers(point)) return -1;
  for (const GraphLayout::Bracket& bracket : layout_.brackets) {
    if (place.x() > layout_.gaps[bracket.first] && place.x() < layout_.gaps[bracket.end]) return bracket.block;
  }
  return -1;
}

int GraphPicture::nearest_gap(QPointF point, const std::vector<int>& gaps) const {
  const double x = to_strip(point).x();
  return std::ranges::min(gaps, {}, [&](int gap) { return std::abs(layout_.gaps[gap] - x); });
}

}  // namespace stagecraft::gui
