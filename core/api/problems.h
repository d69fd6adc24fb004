#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <vector>

#include "core/api/subject.h"

namespace stagecraft {

/// Something that limits a plan, or that a user should know before training with it.
struct Problem {
  enum class Severity { error, warning, limit, note };
  /// What a remedy must achieve.
  enum class Goal { faster, less_memory, any };

  struct Remedy {
    Diagnostic text;
    std::function<void(PlanRequest&)> change;
    bool searches = false;  ///< it leaves to the planner what the plan has decided
  };
  /// A remedy that the simulator has confirmed.
  struct Fix {
    Diagnostic text;
    Plan plan;
    double step_seconds = 0;
    double peak_memory_bytes = 0;
  };

  Severity severity = Severity::note;
  Diagnostic text;
  Subject cause;
  Goal goal = Goal::faster;
  std::vector<Remedy> remedies;
  double seconds = 0;  ///< of a limit: what it adds to the step
  std::optional<Fix> fix;
};

/// Quick, and tries no remedy. The gravest come first.
std::vector<Problem> find_problems(const Profile& profile, const Plan& plan, const Simulation& simulation,
                                   bool has_pins = false);
/// With what opening the model has warned of.
std::vector<Problem> find_problems(const Snapshot& snapshot);

/// The texts of the errors and warnings among them.
std::vector<Diagnostic> plan_warnings(const Profile& profile, const Plan& plan, const Simulation& simulation);

/// Plans each of the problem's remedies, and gives the best of those that help.
std::optional<Problem::Fix> best_fix(const Snapshot& snapshot, const Problem& problem,
                                     const std::stop_token& stop = {});

}  // namespace stagecraft
