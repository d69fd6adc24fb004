#pragma once

#include <QStringList>
#include <vector>

#include "core/api/snapshot.h"

namespace stagecraft::gui {

/// A number that can be read off a snapshot.
struct Quantity {
  enum class Unit { number, share, seconds, bytes, bytes_per_second };

  const char* name;
  Unit unit;
  const char* english;
  double (*of)(const Snapshot&);

  QString meaning() const;
  /// With the unit.
  QString text_of(double value) const;
};

/// A result of the simulation, such as "step" or "memory". Throws InputError for an unknown name.
const Quantity& simulated_figure(const std::string& name);

/// A formula, worked out for one plan.
struct Working {
  struct Line {
    QString name;     ///< "T"
    QString symbols;  ///< "M × t"
    QString numbers;  ///< "8 × 3.00 ms"
  };

  std::vector<Line> lines;
  std::vector<const Quantity*> symbols;  ///< in the order of their first use
  double value = 0;                      ///< of the last line
};

/// Evaluates lines such as "T = t + (M − 1) × L", with + − × /, min and max. A line may use the names of earlier ones,
/// and all have the unit of `result`. The other symbols come from the profile and the plan, never from the simulation,
/// or there would be nothing to compare. Throws InputError for a line that cannot be read.
Working work_out(const QStringList& lines, const Quantity& result, const Snapshot& snapshot);

}  // namespace stagecraft::gui
