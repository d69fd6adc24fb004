#pragma once

#include <QPointF>
#include <optional>
#include <vector>

namespace stagecraft::gui {

/// A value by step, of any length. What is not a finite number is kept as NaN, which plots leave as a gap.
class Series {
 public:
  /// Steps ascend.
  void append(double step, double value);

  const std::vector<QPointF>& points() const { return points_; }
  bool empty() const { return points_.empty(); }
  /// The point whose step is closest.
  std::optional<QPointF> nearest(double step) const;
  /// On the line between the nearest points, also beyond the ends. It needs two.
  double value_at(double step) const;
  /// The reverse, for values that ascend.
  double step_at(double value) const;
  /// What draws the steps from `first` to `last` on so many columns of pixels: each column's lowest and highest point,
  /// so that a spike survives, and a point beyond either end. Its cost hardly grows with the length.
  std::vector<QPointF> outline(double first, double last, int columns) const;

 private:
  struct Extremes {
    std::size_t low = 0;  ///< indices into the points
    std::size_t high = 0;
  };

  std::size_t index_of(double step) const;
  void widen(Extremes& extremes, std::size_t index) const;
  Extremes extremes_of(std::size_t begin, std::size_t end) const;

  std::vector<QPointF> points_;
  std::vector<Extremes> blocks_;
};

/// The exponential moving average of a growing series, without a bias towards 0 at its start: TensorBoard's.
class Smoothing {
 public:
  /// `weight` is that of the past, below 1.
  explicit Smoothing(double weight) : weight_(weight) {}

  void catch_up(const Series& source);
  const Series& series() const { return series_; }

 private:
  double weight_;
  double sum_ = 0;
  double total_ = 0;
  Series series_;
};

}  // namespace stagecraft::gui
