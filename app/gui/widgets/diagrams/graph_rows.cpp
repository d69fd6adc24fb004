#include "app/gui/widgets/diagrams/graph_rows.h"

#include <cmath>

#include "app/gui/widgets/appearance.h"
#include "core/base/indices.h"

namespace stagecraft::gui {
namespace {

constexpr double kRowSpacing = 7;
constexpr double kFooter = 17;
constexpr double kBareFooter = 6;
constexpr double kLargestFit = 1.3;
/// How much a row's length may stray in order to avoid cutting a tensor's edges, or a block.
constexpr double kDetour = 40;

std::vector<double> break_costs(const GraphLayout& layout) {
  std::vector<int> last_reader(layout.boxes.size());
  for (const GraphLayout::Edge& edge : layout.edges) {
    last_reader[edge.from] = std::max(last_reader[edge.from], layout.boxes[edge.to].column);
  }
  std::vector<double> costs(layout.gaps.size());
  for (int box = 0; box < count_of(layout.boxes); ++box) {
    for (int gap = layout.boxes[box].column + 1; gap <= last_reader[box]; ++gap) costs[gap] += kDetour;
  }
  for (const GraphLayout::Bracket& bracket : layout.brackets) {
    for (int gap = bracket.first + 1; gap < bracket.end; ++gap) costs[gap] += kDetour;
  }
  return costs;
}

std::vector<double> break_into(int rows, const std::vector<double>& gaps, const std::vector<double>& costs) {
  std::vector<double> breaks{gaps.front()};
  int start = 0;
  for (int left = rows; left > 1; --left) {
    const double ideal = gaps[start] + (gaps.back() - gaps[start]) / left;
    const auto cost = [&](int gap) { return costs[gap] + std::abs(gaps[gap] - ideal); };
    int best = start + 1;
    for (int gap = best; gap + left <= count_of(gaps); ++gap) {
      if (cost(gap) < cost(best)) best = gap;
    }
    start = best;
    breaks.push_back(gaps[start]);
  }
  breaks.push_back(gaps.back());
  return breaks;
}

}  // namespace

GraphRows::GraphRows(const GraphLayout& layout, QSizeF view)
    : height_(layout.height), footer_(layout.brackets.empty() ? kBareFooter : kFooter) {
  const std::vector<double> costs = break_costs(layout);
  std::vector<double> best = break_into(1, layout.gaps, costs);
  double best_scale = 0;
  for (int rows = 1; rows <= layout.column_count() && view.height() / (rows * pitch()) > best_scale; ++rows) {
    breaks_ = break_into(rows, layout.gaps, costs);
    if (scale_to_fit(view) <= best_scale) continue;
    best_scale = scale_to_fit(view);
    best = breaks_;
  }
  breaks_ = best;
}

double GraphRows::pitch() const { return kHeader + height_ + footer_ + kRowSpacing; }

QSizeF GraphRows::page_size() const {
  double width = 0;
  for (int row = 0; row < count(); ++row) width = std::max(width, bounds(row).width());
  return {width, count() * pitch() - kRowSpacing};
}

double GraphRows::scale_to_fit(QSizeF view) const {
  const QSizeF page = page_size();
  return std::min({view.width() / page.width(), view.height() / page.height(), kLargestFit * text_scale()});
}

QRectF GraphRows::bounds(int row) const {
  return {QPointF(breaks_[row], -kHeader), QPointF(breaks_[row + 1], height_ + footer_)};
}

QPointF GraphRows::offset(int row) const { return {-breaks_[row], row * pitch() + kHeader}; }

QPointF GraphRows::to_page(QPointF point) const {
  const int row = static_cast<int>(std::ranges::upper_bound(breaks_, point.x()) - breaks_.begin()) - 1;
  return point + offset(std::clamp(row, 0, count() - 1));
}

QPointF GraphRows::to_strip(QPointF point) const {
  const int row = std::clamp(static_cast<int>(std::floor((point.y() + kRowSpacing / 2) / pitch())), 0, count() - 1);
  point -= offset(row);
  return {std::clamp(point.x(), breaks_[row], breaks_[row + 1]), point.y()};
}

}  // namespace stagecraft::gui
