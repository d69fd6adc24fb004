#pragma once

#include "core/estimate/rings.h"
#include "core/plan/plan.h"
#include "core/plan/profile.h"

namespace stagecraft {

/// What is left of a micro-batch's costs to the busiest rank of a tensor-parallel group, without its collectives.
/// An estimate's include the waits for the host.
Costs costs_of_rank(const Profile& profile, const Plan& plan, int samples);
/// Of the whole tensor, for that many samples.
double bytes_of(const Collective& collective, Precision precision, int samples);

/// Of one of tensor parallelism, on that many samples.
double seconds_of(const Collective& collective, const Ring& group, const Plan& plan, int samples);

}  // namespace stagecraft
