#pragma once

#include <QString>
#include <functional>
#include <optional>
#include <stop_token>
#include <vector>

#include "app/gui/document/selection.h"

namespace stagecraft::gui {

/// Something that limits a plan, or that a user should know before training with it.
struct Problem {
  enum class Severity { error, warning, limit, note };
  /// What a remedy must achieve.
  enum class Goal { faster, less_memory, any };

  struct Remedy {
    QString text;
    std::function<void(PlanRequest&)> change;
  };
  /// A remedy that the simulator has confirmed.
  struct Fix {
    QString text;
    Plan plan;
    double step_seconds = 0;
    double peak_memory_bytes = 0;
  };

  Severity severity = Severity::note;
  QString text;
  Subject cause;
  Goal goal = Goal::faster;
  std::vector<Remedy> remedies;
  double seconds = 0;  ///< of a limit: what it adds to the step
  std::optional<Fix> fix;
};

/// Quick, and tries no remedy. The gravest come first.
std::vector<Problem> find_problems(const Snapshot& snapshot);

/// Plans each of the problem's remedies, and gives the best of those that help.
std::optional<Problem::Fix> best_fix(const Snapshot& snapshot, const Problem& problem,
                                     const std::stop_token& stop = {});

}  // namespace stagecraft::gui
