#pragma once

#include <optional>
#include <stop_token>
#include <vector>

#include "core/partition/cut_rules.h"
#include "core/planner/planner.h"

namespace stagecraft {

/// The loads that the partitioner evens out for this plan, whose cuts need not be set. Settings that differ between
/// stages are left out, so no stage's load is lower than it says.
PartitionProblem problem_of(const Profile& profile, const Plan& plan);

double peak_memory(const Simulation& simulation);

/// Places the cuts of plans whose other choices are made, by the options' rules and within the memory limit.
class Cutter {
 public:
  Cutter(const Profile& profile, const PlanRequest& options, const Recipe& recipe, std::stop_token stop);

  bool allows(int stages) const;
  /// Throws InputError unless it does.
  void require(int stages) const;
  bool cuts_are_given() const { return given_.has_value(); }
  bool cuts_are_free() const { return !given_ && rules_.allow_any_cut(); }

  /// Good cuts, found in a moment.
  PlanResult cut_quickly(const Plan& plan);
  /// The best cuts that can be found. `known` is a result for the same choices, which stays if it is better.
  PlanResult cut_fully(const Plan& plan, std::optional<PlanResult> known = {});
  /// Shifts the boundaries of a plan that does not fit, by simulation, until it does or no shift saves memory.
  PlanResult lighten(PlanResult result);
  /// Leaves each stage of a plan that fits only as many recomputed blocks as it needs for that.
  PlanResult recompute_less(PlanResult result);
  /// Of a plan with its cuts.
  PlanResult simulated(Plan plan);

  const Recipe& recipe() const { return recipe_; }
  bool fits(const PlanResult& result) const;
  /// The work done so far, in units of about one simulated instruction.
  double spent() const { return spent_; }
  double cost_of(const Plan& plan) const;

 private:
  struct Remembered {
    PartitionProblem problem;
    Partition partition;
  };

  Partition solve(const PartitionProblem& problem);
  PlanResult with_cuts(Plan plan, const std::vector<int>& stage_of, std::optional<PlanResult>& known);
  PlanResult cut(const Plan& plan, double effort, std::optional<PlanResult> known);
  PlanResult cut_into(const Plan& plan, double effort, bool or_fewer, std::optional<PlanResult> known);
  PlanResult squeeze(const Plan& layout, PartitionProblem problem, PlanResult result);

  const Profile& profile_;
  const Recipe& recipe_;
  std::stop_token stop_;
  std::optional<std::vector<int>> given_;
  CutRules rules_;
  int most_stages_;
  bool module_cuts_;
  bool by_bottleneck_;
  bool allow_fewer_;
  std::vector<Remembered> remembered_;
  double spent_ = 0;
};

}  // namespace stagecraft
