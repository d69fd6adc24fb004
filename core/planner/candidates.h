#pragma once

#include <vector>

#include "core/plan/plan.h"
#include "core/planner/brief.h"

namespace stagecraft {

/// A plan of this shape with the options' settings, and without cuts or a micro-batch count. Replicas that the options
/// give win over `replicas`.
Plan layout_of(const Brief& options, const Profile& profile, int devices, int stages, int replicas, int streams);

/// Plans that meet the options in all but their cuts and micro-batch count, which are left unset; the simplest first.
/// Throws InputError if there is none.
std::vector<Plan> layout_candidates(const Brief& options, const Profile& profile);

/// The micro-batch counts that the planner tries, ascending.
std::vector<int> micro_batch_candidates(const Brief& options, int fixed_samples);

/// Of one sample each, within the limit.
int most_micro_batches(const Brief& options);

/// Whether the options' schedule lets several stages take turns on a lane.
bool takes_turns(const PlanRequest& options);

/// The batch that the options ask for, else the default, made a multiple of a model's fixed size.
int batch_size(const Brief& options, int fixed_samples);

/// The devices that the options ask for or imply, else `available`.
int device_count(const PlanRequest& options, int available);

/// The same, where the profile's machine is what is available.
int device_count(const PlanRequest& options, const Machine& machine);

/// The number of stages, if the options or their schedule's file fix it.
std::optional<int> fixed_stage_count(const PlanRequest& options);

}  // namespace stagecraft
