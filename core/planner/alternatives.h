#pragma once

#include <vector>

#include <map>
#include "core/planner/brief.h"
#include "core/planner/cutter.h"
#include "core/planner/variations.h"

namespace stagecraft {

/// What is kept of a simulated plan while others are tried.
struct Outcome {
  Plan plan;
  double step_seconds = 0;
  double peak_memory_bytes = 0;
  Breakdown breakdown;
  bool fits = true;
};

Outcome outcome_of(const PlanResult& result, const Cutter& cutter);

/// The layout, cut in the graph's order into equal shares of parameters, or else of the nodes that have any.
Plan evenly_cut(const Dag& dag, Plan layout, Alternative::Kind kind);

/// The best of `tried` in other layouts and schedules, then the `recipes`, each with why it loses to the choice.
std::vector<Alternative> alternatives_among(const Outcome& choice, std::vector<Outcome> tried,
                                            const std::map<Alternative::Kind, Outcome>& recipes,
                                            const Machine& machine);
/// The same with the baselines for recipes.
std::vector<Alternative> alternatives_to(const Outcome& choice, std::vector<Outcome> tried, const Profile& profile,
                                         const Brief& options, Cutter& cutter);

}  // namespace stagecraft
