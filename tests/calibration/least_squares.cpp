#include "tests/calibration/least_squares.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace stagecraft::calibration {
namespace {

constexpr double kOutlier = 0.05, kPull = 2e-3, kNudge = 1e-3, kLongestStep = 0.7;
constexpr int kIterations = 14, kRetries = 5;

using Matrix = std::vector<std::vector<double>>;

/// Each row ends in its right-hand side. The matrix is positive definite, so it needs no pivots.
std::vector<double> solved(Matrix rows) {
  const std::size_t size = rows.size();
  for (std::size_t pivot = 0; pivot < size; ++pivot) {
    for (std::size_t row = 0; row < size; ++row) {
      const double factor = row == pivot ? 0 : rows[row][pivot] / rows[pivot][pivot];
      for (std::size_t column = pivot; column <= size; ++column) rows[row][column] -= factor * rows[pivot][column];
    }
  }
  std::vector<double> result;
  for (std::size_t row = 0; row < size; ++row) result.push_back(rows[row][size] / rows[row][row]);
  return result;
}

class Fitting {
 public:
  Fitting(const std::vector<double*>& constants, const std::function<Residuals()>& residuals)
      : constants_(constants), residuals_(residuals), moved_(constants.size()), now_(residuals()) {
    for (const double* it : constants) start_.push_back(*it);
  }

  /// Returns whether it has gained.
  bool improve() {
    const Matrix equations = normal_equations();
    for (int retry = 0; retry < kRetries; ++retry, damping_ *= 8) {
      Matrix damped = equations;
      for (std::size_t i = 0; i < damped.size(); ++i) damped[i][i] *= 1 + damping_;
      std::vector<double> next = solved(damped);
      for (std::size_t i = 0; i < next.size(); ++i)
        next[i] = moved_[i] - std::clamp(next[i], -kLongestStep, kLongestStep);
      const Residuals found = at(next);
      if (loss_of(found, next) >= loss_of(now_, moved_)) continue;
      moved_ = next;
      now_ = found;
      damping_ /= 4;
      return true;
    }
    at(moved_);
    return false;
  }

 private:
  Residuals at(const std::vector<double>& moved) const {
    for (std::size_t i = 0; i < moved.size(); ++i) *constants_[i] = start_[i] * std::exp(moved[i]);
    return residuals_();
  }

  static double loss_of(const Residuals& residuals, const std::vector<double>& moved) {
    double sum = 0;
    for (const double it : residuals) sum += std::hypot(it, kOutlier) / static_cast<double>(residuals.size());
    return sum + kPull / 2 * std::inner_product(moved.begin(), moved.end(), moved.begin(), 0.0);
  }

  Matrix normal_equations() const {
    const std::size_t size = moved_.size();
    Matrix slopes;
    for (std::size_t i = 0; i < size; ++i) {
      std::vector<double> nudged = moved_;
      nudged[i] += kNudge;
      Residuals& slope = slopes.emplace_back(at(nudged));
      std::ranges::transform(slope, now_, slope.begin(),
                             [](double after, double before) { return (after - before) / kNudge; });
    }
    slopes.push_back(now_);
    Matrix equations(size, std::vector<double>(size + 1));
    for (std::size_t row = 0; row < now_.size(); ++row) {
      const double weight = 1 / (std::hypot(now_[row], kOutlier) * static_cast<double>(now_.size()));
      for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t j = 0; j <= size; ++j) equations[i][j] += weight * slopes[i][row] * slopes[j][row];
      }
    }
    for (std::size_t i = 0; i < size; ++i) {
      equations[i][i] += kPull;
      equations[i][size] += kPull * moved_[i];
    }
    return equations;
  }

  const std::vector<double*>& constants_;
  const std::function<Residuals()>& residuals_;
  std::vector<double> start_, moved_;
  Residuals now_;
  double damping_ = 0.01;
};

}  // namespace

void fit(const std::vector<double*>& constants, const std::function<Residuals()>& residuals) {
  Fitting fitting(constants, residuals);
  for (int iteration = 0; iteration < kIterations && fitting.improve();) ++iteration;
}

double mean_error(const Residuals& residuals) {
  double sum = 0;
  for (const double it : residuals) sum += std::abs(std::expm1(it));
  return sum / static_cast<double>(residuals.size());
}

}  // namespace stagecraft::calibration
