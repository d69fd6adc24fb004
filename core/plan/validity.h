#pragma once

#include "core/base/diagnostic.h"
#include "core/partition/cut_rules.h"
#include "core/plan/plan.h"

namespace stagecraft {

inline constexpr std::int64_t kMaxPasses = 4'200'000;  ///< stages times micro-batches

/// Throws InputError for a number out of range, or for options that contradict each other.
void check_options(const PlanRequest& options);

void check_speeds(const std::vector<double>& speeds, const std::string& where);

/// A buffer that every forward pass changes, and of which the plan would have several copies; null if there is none.
const DagState* divided_buffer(const Plan& plan, const Dag& dag);
/// Throws InputError if there is one.
void check_buffers(const Plan& plan, const Dag& dag);

/// Throws InputError unless the model and its optimizer can be divided so.
void check_division(int degree, Sharding sharding, const Dag& dag, const Recipe& recipe);

/// Throws InputError unless the stages are a chain of cuts, no buffer is divided, and the model runs at the plan's
/// micro-batch sizes.
void check_plan(const Plan& plan, const Profile& profile);

/// The number of stages, if the options fix it by anything but a schedule's file.
std::optional<int> stage_count(const PlanRequest& options);

/// Per node, its stage, if the options place the cuts. Throws InputError if they do not fit the graph.
std::optional<std::vector<int>> given_stages(const PlanRequest& options, const Dag& dag);

/// What the options and the model say about the cuts that are left to the planner. Throws InputError for an unknown
/// name.
CutRules cut_rules(const PlanRequest& options, const Dag& dag);

/// The message for a model that runs only at the size it was exported with, and cannot for this reason.
[[noreturn]] void reject_fixed_size(int fixed_samples, const Diagnostic& reason);

}  // namespace stagecraft
