#pragma once

#include <vector>

#include "core/plan/plan.h"
#include "core/planner/brief.h"
#include "core/settings/recipe.h"

namespace stagecraft {

/// The plans that a search may try, within what the options leave open. None has its cuts.
class Variations {
 public:
  Variations(const Profile& profile, const Brief& options, const Recipe& recipe);

  /// Every layout with its micro-batch counts, and with recomputation where memory is short. Those that may fit come
  /// first, by `rough_seconds`.
  std::vector<Plan> starts() const;
  /// Every layout that has room for the weights, with the choices that save the most memory; the longest first.
  std::vector<Plan> leanest() const;
  /// Those that differ from the plan in one choice. For a plan that does not fit, the choices that save memory.
  std::vector<Plan> around(const Plan& plan, bool fits) const;
  /// The layout with each count that suits its replicas, ascending.
  std::vector<Plan> with_counts(const Plan& layout) const;
  /// The plan on its devices in other orders, if their speeds differ.
  std::vector<Plan> reordered(const Plan& plan) const;

  /// A step's time from the model's totals alone, good enough to tell what to simulate first.
  double rough_seconds(const Plan& plan) const;

 private:
  /// Of a device's memory beside the weights, how many times the activations need. 0 without a limit.
  struct Crowding {
    double first_stage = 0;  ///< if the stages are equal
    double mean = 0;         ///< which cuts by memory can come close to
  };

  Crowding crowding_of(const Plan& plan) const;
  int most_count(const Plan& layout) const;
  bool may_recompute(const Plan& layout) const;
  void add_schedules(const Plan& plan, std::vector<Plan>& plans) const;
  void add_streams(const Plan& plan, std::vector<Plan>& plans) const;
  void add_recomputation(const Plan& plan, bool fits, std::vector<Plan>& plans) const;

  const Profile& profile_;
  const Brief& options_;
  double resident_bytes_;
  std::vector<int> counts_;
  bool count_is_open_;
  bool stages_are_open_;
  bool may_shard_;
  int blocks_;
};

}  // namespace stagecraft
