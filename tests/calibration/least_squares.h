#pragma once

#include <functional>
#include <vector>

namespace stagecraft::calibration {

/// Logarithms of estimated over measured times.
using Residuals = std::vector<double>;

/// Moves the positive `constants` to where the residuals are smallest, by Levenberg-Marquardt on their logarithms.
/// Large residuals count only linearly, since the tables have outliers, and a weak pull to the starting values settles
/// what the rows leave open.
void fit(const std::vector<double*>& constants, const std::function<Residuals()>& residuals);

double mean_error(const Residuals& residuals);

}  // namespace stagecraft::calibration
